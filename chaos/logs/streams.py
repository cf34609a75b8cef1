"""A file's bytes in pieces, as UTF-8 or Latin-1 with line feeds, however it was saved."""

import codecs
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Protocol

PIECE = 1 << 18


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def pieces(file: Readable) -> Iterator[bytes]:
    head = file.read(PIECE)
    stream: Iterator[bytes] = chain([head], iter(partial(file.read, PIECE), b""))
    if encoding := _wide_encoding(head):
        stream = (text.encode() for text in codecs.iterdecode(stream, encoding, "replace"))
        head = next(stream, b"")
        stream = chain([head], stream)
    if b"\r" in head and b"\n" not in head:
        stream = (piece.replace(b"\r", b"\n") for piece in stream)
    return stream


def _wide_encoding(head: bytes) -> str | None:
    marks = {
        codecs.BOM_UTF32_LE: "utf-32-le",
        codecs.BOM_UTF32_BE: "utf-32-be",
        codecs.BOM_UTF16_LE: "utf-16-le",
        codecs.BOM_UTF16_BE: "utf-16-be",
    }
    for mark, encoding in marks.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[0:400:2], head[1:400:2]
    for letters, zeros, encoding in ((even, odd, "utf-16-le"), (odd, even, "utf-16-be")):
        if zeros and 0 not in letters and zeros.count(0) > 0.8 * len(zeros):
            return encoding
    return None
