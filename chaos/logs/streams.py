"""A file's bytes in pieces, with UTF-16 turned into UTF-8 and carriage returns into line feeds."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Protocol

import webencodings

PIECE = 1 << 18
BROKEN_UTF16 = "it begins as UTF-16, and is then cut short or goes on as something else"


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def pieces(file: Readable) -> Iterator[bytes]:
    """Bytes that aren't UTF-8 stay as they are. Raises UnicodeError where UTF-16 breaks off."""
    texts, _ = webencodings.iter_decode(iter(partial(file.read, PIECE), b""), "utf-8", "surrogateescape")
    stream = (text.encode(errors="surrogateescape") for text in texts)
    head = next(stream, b"")
    old_mac = b"\r" in head and b"\n" not in head
    for piece in chain([head], stream):
        yield piece.replace(b"\r", b"\n") if old_mac else piece
