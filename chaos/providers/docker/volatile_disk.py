"""One node's disk: what a power cut takes from it, and the record of that."""

import contextlib
import fcntl
import os
import stat
import struct
import threading
import zlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from chaos.model.errors import PoolError
from chaos.pool.disk import Cut, Loss
from chaos.providers.docker.loop import LoopFileSystem

_NOTE = struct.Struct("4Q")
"""As files/synced.c writes it."""
_GET_GENERATION = 0x80087601
_MOST_KEPT = 256 << 20
_BLOCK = 1 << 20


class _File(NamedTuple):
    place: Path
    identity: tuple[int, int]
    size: int
    changed: int
    owner: tuple[int, int]
    mode: int


def _blocks(path: Path, start: int = 0) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        yield from iter(lambda: file.read(_BLOCK), b"")


def _checksum(path: Path) -> int:
    value = 0
    for block in _blocks(path):
        value = zlib.crc32(block, value)
    return value


def _look_at(path: Path) -> _File | None:
    """Only regular files count. A job's link must not lead the harness to a file of this machine's."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return None
        file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except FileNotFoundError:
        return None
    try:
        status = os.fstat(file)
        (generation,) = struct.unpack("Q", fcntl.ioctl(file, _GET_GENERATION, bytes(8)))
    finally:
        os.close(file)
    owner, mode = (status.st_uid, status.st_gid), stat.S_IMODE(status.st_mode)
    return _File(path, (status.st_ino, generation), status.st_size, status.st_mtime_ns, owner, mode)


class VolatileDisk:
    def __init__(self, folder: Path, parts: Mapping[str, str]) -> None:
        """`parts` names a folder of the disk for each of the node's folders that it holds."""
        self.cuts: list[Cut] = []
        self.notes = folder / "synced"
        self._folder, self._system = folder, LoopFileSystem(folder)
        self.parts = {inside: self._system.root / name for inside, name in parts.items()}
        self._decoy = self._system.root / "never-synced"
        self._busy = threading.Lock()
        self._old: dict[str, _File] = {}
        self._left: dict[float, dict[str, _File]] = {}

    @contextlib.contextmanager
    def _working(self) -> Iterator[None]:
        """One thing at a time, since a crash point may cut the power during a submission."""
        try:
            with self._busy:
                yield
        except OSError as error:
            raise PoolError(f"the disk of {self._folder.name}: {error}") from None

    def make(self) -> None:
        with self._working():
            self._folder.mkdir()
            self.notes.touch()
            self.notes.chmod(0o666)
            self._system.make()
            for part in self.parts.values():
                part.mkdir()
                part.chmod(0o755)
        self.flush()

    def _files(self) -> dict[str, _File]:
        return {
            f"{inside}/{file.place.relative_to(part)}": file
            for inside, part in self.parts.items()
            for folder, _, names in os.walk(part)
            for name in names
            if (file := _look_at(Path(folder, name)))
        }

    def flush(self) -> None:
        with self._working():
            os.truncate(self.notes, 0)
            self._decoy.write_bytes(b"")
            self._old = self._files()
            self._system.sync()
            # If this outlasts a cut, something other than the node has flushed the disk.
            self._decoy.write_bytes(b"x")

    def _synced(self) -> dict[tuple[int, int], int] | None:
        """How much of each file the node has asked to be safe. None if it asked that for all at once."""
        sizes = {file.identity: file.size for file in self._old.values()}
        ours = self._system.root.stat().st_dev
        for device, inode, generation, size in _NOTE.iter_unpack(self.notes.read_bytes()):
            if not device:
                return None
            if device == ours:
                sizes[inode, generation] = size
        return sizes

    def _trim(self, synced: Mapping[tuple[int, int], int], sums: Mapping[str, int]) -> None:
        """Takes away what only chance had saved, so that the same syncs always give the same files."""
        flushed = self._decoy.stat().st_size > 0
        for path, file in self._files().items():
            safe = synced.get(file.identity, 0)
            if path not in sums or file.size <= safe:
                continue
            # The journal may hold a file's new size without its data, which then reads as zeros.
            hollow = not any(block.strip(b"\0") for block in _blocks(file.place, safe))
            if flushed or (hollow and _checksum(file.place) != sums[path]):
                os.truncate(file.place, safe)

    def lose_unsynced(self, time: float, spared: Collection[str] = ()) -> Cut:
        with self._working():
            new = {path: file for path, file in self._files().items() if file != self._old.get(path)}
            sums, synced = {path: _checksum(file.place) for path, file in new.items()}, self._synced()
            contents, room = {}, _MOST_KEPT
            for path, file in sorted(new.items(), key=lambda item: item[1].size):
                if (room := room - file.size) >= 0:
                    contents[path] = file.place.read_bytes()
            self._system.cut()
            if synced is not None:
                self._trim(synced, sums)
            for path in (path for path in contents if path.startswith(tuple(spared))):
                self._put_back(new[path], contents[path])
            now = self._files()
            losses = [
                Loss(path, file.size, now[path].size if path in now else None, contents.get(path))
                for path, file in sorted(new.items())
                if path not in now or now[path].size != file.size or _checksum(file.place) != sums[path]
            ]
        self.flush()
        self._left[time] = now
        self.cuts.append(Cut(time, losses))
        return self.cuts[-1]

    def _put_back(self, file: _File, data: bytes) -> None:
        if file.place.parent.resolve() == file.place.parent and file.place.parent.is_dir():
            file.place.unlink(missing_ok=True)
            file.place.write_bytes(data)
            os.chown(file.place, *file.owner)
            file.place.chmod(file.mode)

    def untouched(self, cut: Cut, loss: Loss) -> bool:
        inside = max((inside for inside in self.parts if loss.path.startswith(f"{inside}/")), key=len)
        with self._working():
            now = _look_at(self.parts[inside] / loss.path.removeprefix(f"{inside}/"))
        return now == self._left[cut.time].get(loss.path)
