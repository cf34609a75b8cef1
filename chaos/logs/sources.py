"""The files behind paths: in folders, in archives, compressed, or on standard input. Nothing is written."""

import bz2
import gzip
import io
import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from chaos.logs.streams import PIECE, Readable
from chaos.model.errors import InputError
from chaos.model.text import MEBIBYTE, open_input

UNPACKED_LIMIT = 16 << 30
RATIO_LIMIT = 500
"""How many times its own size a file may unpack to, once that is more than RATIO_FLOOR."""
RATIO_FLOOR = 32 * MEBIBYTE
NESTING_LIMIT = 4
ZIP_IN_MEMORY_LIMIT = 256 * MEBIBYTE
"""A zip file's index is at its end, so one that arrives as a stream has to be held whole."""

_UNPACKERS: dict[bytes, Callable[[Any], io.BufferedIOBase]] = {
    b"\x1f\x8b\x08": lambda file: gzip.GzipFile(fileobj=file),
    b"\xfd7zXZ\0": lzma.LZMAFile,
    **{b"BZh%d1AY&SY" % level: bz2.BZ2File for level in range(1, 10)},
}
_UNREADABLE = {
    b"\x28\xb5\x2f\xfd": "zstd",
    b"7z\xbc\xaf": "7-Zip",
    b"Rar!\x1a": "RAR",
    b"\x04\x22\x4d\x18": "LZ4",
}
_SIP = 2048
_ZIP = b"PK\x03\x04"
_BROKEN = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
    # zipfile raises these for passwords, unknown methods and impossible offsets.
    *(RuntimeError, ValueError, OverflowError),
)


class _Meter:
    """Weighs what one input has unpacked to against how much of it has been read."""

    def __init__(self, name: str, as_it_is: Callable[[str], bool]) -> None:
        self.name, self.as_it_is = name, as_it_is
        self.packed = 0
        self.unpacked = [0] * (NESTING_LIMIT + 2)

    @property
    def swollen(self) -> bool:
        return max(self.unpacked) > RATIO_LIMIT * self.packed

    def suspect(self, depth: int) -> bool:
        """Whether to unpack on, so that a bomb is refused before the parsers spend time on it."""
        return depth > 0 and (self.swollen or self.unpacked[depth] < RATIO_FLOOR // 2)

    def add(self, depth: int, size: int) -> None:
        if depth == 0:
            self.packed += size
            return
        self.unpacked[depth] += size
        self.allow(self.unpacked[depth])

    def allow(self, size: int) -> None:
        if size > min(UNPACKED_LIMIT, max(RATIO_FLOOR, RATIO_LIMIT * self.packed)):
            raise InputError(
                f"{self.name}: unpacks past the limit of {RATIO_LIMIT} times its size, or of "
                f"{UNPACKED_LIMIT >> 30} GiB. If it really holds logs, unpack it and check those."
            )


class Source:
    """One stream of bytes. Where it is broken it just ends, and `problem` says why."""

    def __init__(self, name: str, file: Readable | None, meter: _Meter, depth: int, *, named: bool) -> None:
        self.name = name
        self.named = named
        """The user gave this very file, not a folder or archive that holds it."""
        self.problem = ""
        self._file, self._meter, self._depth = file, meter, depth
        self._ahead = memoryview(b"")

    def peek(self, size: int) -> bytes:
        parts: list[bytes | memoryview] = [self._ahead] if self._ahead else []
        have = len(self._ahead)
        while self._file and (have < size or (self._meter.suspect(self._depth))):
            try:
                data = getattr(self._file, "read1", self._file.read)(size - have if have < size else PIECE)
            except _BROKEN as error:
                data, self.problem = b"", _reason(error)
            if not data:
                self._file = None
            self._meter.add(self._depth, len(data))
            parts.append(data)
            have += len(data)
        if len(parts) > 1 or not self._ahead:
            self._ahead = memoryview(b"".join(parts))
        whole = self._ahead.obj
        return whole if isinstance(whole, bytes) and len(whole) == have <= size else bytes(self._ahead[:size])

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._ahead = self._ahead[size:]
        return data


@dataclass
class _Sips:
    """Keeps a decompressor from reading far ahead, which would hide how much its input swells."""

    source: Source

    def read(self, size: int) -> bytes:
        return self.source.read(min(size, _SIP))


@dataclass(frozen=True)
class Unread:
    """Something that may hold logs, and couldn't be read to its end."""

    name: str
    problem: str


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def sources(
    paths: Sequence[str], as_it_is: Callable[[str], bool] = lambda name: False
) -> Iterator[Source | Unread]:
    """Each is valid until the next is asked for. `as_it_is` names the files not to unpack."""
    for path in paths:
        if path != "-" and not os.path.exists(path):
            raise InputError(f"{path}: no such file or folder. Check the path.")
    seen: set[object] = set()
    for path in dict.fromkeys(paths):
        if path == "-":
            meter = _Meter("standard input", as_it_is)
            yield from _unpack(Source(meter.name, sys.stdin.buffer, meter, 0, named=True), meter, 0)
        elif os.path.isdir(path):
            yield from _folder(path, seen, as_it_is)
        else:
            yield from _file(path, seen, as_it_is, named=True)


def _first_visit(path: str, seen: set[object]) -> bool:
    real = os.path.realpath(path)
    first = real not in seen
    seen.add(real)
    return first


def _folder(top: str, seen: set[object], as_it_is: Callable[[str], bool]) -> Iterator[Source | Unread]:
    errors: list[OSError] = []
    for folder, folders, files in os.walk(top, onerror=errors.append, followlinks=True):
        if not _first_visit(folder, seen):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name not in (".git", "__MACOSX"))
        for name in sorted(files):
            path = str(Path(folder, name))
            # A log folder also holds the procd's pipes, and reading one would block.
            if os.path.isfile(path):
                yield from _file(path, seen, as_it_is, named=False)
            elif not os.path.exists(path):
                yield Unread(path, "it links to nothing")
    yield from (Unread(str(error.filename), _reason(error)) for error in errors)


def _file(
    path: str, seen: set[object], as_it_is: Callable[[str], bool], *, named: bool
) -> Iterator[Source | Unread]:
    if not _first_visit(path, seen):
        return
    # A shell's `log/*` names the procd's pipes too.
    if os.path.basename(path).startswith("procd_") and not os.path.isfile(path):
        return
    try:
        file = open_input(path)
    except OSError as error:
        if named:
            raise InputError(
                f"{path}: can't be read: {_reason(error)}. Check the path and its permissions."
            ) from None
        yield Unread(path, _reason(error))
        return
    with file:
        meter = _Meter(path, as_it_is)
        yield from _unpack(
            Source(path, file, meter, 0, named=named), meter, 0, file if file.seekable() else None
        )


def _unpack(
    source: Source, meter: _Meter, depth: int, whole: IO[bytes] | None = None
) -> Iterator[Source | Unread]:
    head = b"" if meter.as_it_is(source.name) else source.peek(512)
    unpacker = next((unpack for magic, unpack in _UNPACKERS.items() if head.startswith(magic)), None)
    is_tar = head[257:262] == b"ustar" and b"\0" in head[:257]
    if form := next((form for magic, form in _UNREADABLE.items() if head.startswith(magic)), None):
        source.problem = f"it is packed with {form}; unpack it first"
    elif not (unpacker or is_tar or head.startswith(_ZIP)):
        yield source
    elif depth >= NESTING_LIMIT:
        raise InputError(
            f"{source.name}: is packed more than the limit of {NESTING_LIMIT} deep. Unpack it first."
        )
    elif unpacker:
        inner = Source(source.name, unpacker(_Sips(source)), meter, depth + 1, named=source.named)
        yield from _unpack(inner, meter, depth + 1)
    else:
        try:
            for name, member in _tar(source) if is_tar else _zip(source, meter, whole):
                if "__MACOSX/" not in name and not name.rpartition("/")[2].startswith("._"):
                    inner = Source(
                        f"{source.name}/{name.removeprefix('./')}", member, meter, depth + 1, named=False
                    )
                    yield from _unpack(inner, meter, depth + 1)
        except _BROKEN as error:
            source.problem = source.problem or _reason(error)
    if source.problem:
        yield Unread(source.name, source.problem)


class _Header(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_Header":
        # tarfile takes a missing or damaged header for the end of the archive.
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError("the archive is cut short or damaged") from None


def _tar(source: Source) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=cast(IO[bytes], source), mode="r|", tarinfo=_Header) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file
    # A compressed archive's checksum comes after its end.
    while source.read(PIECE):
        pass


def _zip(source: Source, meter: _Meter, whole: IO[bytes] | None) -> Iterator[tuple[str, IO[bytes]]]:
    if whole is None:
        whole = io.BytesIO(source.read(ZIP_IN_MEMORY_LIMIT))
        if source.peek(1):
            raise InputError(
                f"{source.name}: a zip file in a pipe or an archive is limited to "
                f"{ZIP_IN_MEMORY_LIMIT >> 20} MiB. Give it as a file of its own."
            )
    else:
        meter.packed = whole.seek(0, io.SEEK_END)
    with zipfile.ZipFile(whole) as archive:
        meter.allow(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            name = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
            if not name.endswith("/"):
                with archive.open(member) as file:
                    yield name, file
