"""Reads a small text file as people really save it."""

import codecs
from pathlib import Path

from chaos.model.errors import InputError

MEBIBYTE = 1 << 20


def decode(data: bytes) -> str:
    """Undo BOMs, UTF-16, Windows code pages and foreign line ends."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif len(data) >= 2 and (data[0] == 0) != (data[1] == 0):
        text = data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", "replace")
    else:
        try:
            text = data.decode("utf-8")
        except UnicodeDecodeError:
            text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, *, limit: int = MEBIBYTE) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MEBIBYTE} MiB. Is it the right file?")
    return decode(data)
