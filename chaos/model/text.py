"""Reads a text file as people really save it."""

import codecs
import errno
import io
import os
import re
import stat
from pathlib import Path

import webencodings

from chaos.model.errors import InputError

MEBIBYTE = 1 << 20
NOT_TEXT = "holds NUL bytes, so it is UTF-16 with no byte order mark, UTF-32, or not text. Save it as UTF-8"
_STRAY_BYTES = "chaos.windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def characters(data: bytes) -> str:
    """UTF-8, or UTF-16 after a byte order mark. A byte that isn't valid there is Windows-1252."""
    return str(webencodings.decode(data, "utf-8", _STRAY_BYTES)[0])


def decode(data: bytes) -> str:
    """With line feeds, and without the marks that editors leave at either end."""
    return re.sub(r"\r\r?\n|\r", "\n", characters(data).lstrip("\ufeff").rstrip("\x1a"))


def open_input(path: str | Path) -> io.BufferedReader:
    """Raises OSError for what might never end: a device, or a pipe that nobody writes to."""
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # noqa: SIM115
    os.set_blocking(file.fileno(), True)
    found = os.fstat(file.fileno())
    if stat.S_ISFIFO(found.st_mode):
        problem = "" if file.peek(1) else "it is a pipe that nothing was written to"
    else:
        ends = stat.S_ISREG(found.st_mode) or file.isatty() or os.path.samestat(found, os.stat(os.devnull))
        problem = "" if ends else "it is a device, not a file"
    if problem:
        file.close()
        raise OSError(errno.EINVAL, problem, str(path))
    return file


def read_text(path: Path, *, limit: int = MEBIBYTE) -> str:
    try:
        with open_input(path) as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MEBIBYTE} MiB. Is it the right file?")
    text = decode(data)
    if "\0" in text.rstrip("\0"):  # a power cut leaves NULs at the end of a journal
        raise InputError(f"{path}: {NOT_TEXT}.")
    return text
