"""Tells the harness that a log has grown, as soon as the kernel says so."""

import contextlib
import fcntl
import os
import struct
import threading
from typing import Any, Dict, List, Optional, Set

from chaos.hosts.remote.files import direct
from chaos.hosts.remote.serve import operation, real_seconds

_HOLDS = "/dev/htcondor-chaos-clock/holds"
_OFD_SETLK = 37
_LONGEST_HOLD = 5
_WRITTEN_OR_MOVED_IN = 0x2 | 0x80
_EVENT = struct.Struct("iIII")


class _Watcher:
    """From a change until the harness has read it, a clock that jumps is held. See jump_timers.h."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.changes = 0
        self.paths: Set[str] = set()
        self.announced: Set[str] = set()
        """Since a wait last looked."""
        self.blind: Set[str] = set()
        """Those that have to be polled."""
        self._names: Set[bytes] = set()
        self._libc: Any = None
        self._inotify = -1
        self._holds = os.open(_HOLDS, os.O_RDONLY) if os.path.exists(_HOLDS) else -1

    def _start(self) -> None:
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            self._libc = ctypes.CDLL(None)
            self._inotify = self._libc.inotify_init1(os.O_CLOEXEC)
        if self._inotify >= 0:
            threading.Thread(target=self._listen, daemon=True).start()

    def add(self, paths: List[str]) -> None:
        with self.changed:
            if paths and not self.paths:
                self._start()
            new = set(paths) - (self.paths - self.blind)
            self.paths |= new
            self.blind |= new
            self._names |= {os.fsencode(os.path.basename(path)) for path in new}
        for path in new if self._inotify >= 0 else ():
            folder = os.fsencode(os.path.dirname(direct(path)))
            if self._libc.inotify_add_watch(self._inotify, folder, _WRITTEN_OR_MOVED_IN) >= 0:
                self.blind.discard(path)

    def _listen(self) -> None:
        while True:
            data, names = os.read(self._inotify, 1 << 16), set()
            while data:
                end = _EVENT.size + _EVENT.unpack_from(data)[3]
                names.add(data[_EVENT.size : end].rstrip(b"\0"))
                data = data[end:]
            if b"" in names or names & self._names:  # an overflow has no name
                self.note_change()

    def note_change(self) -> None:
        with self.changed:
            self.changes += 1
            self.hold(fcntl.F_RDLCK)
            self.changed.notify_all()

    def hold(self, kind: int) -> None:
        if self._holds >= 0:
            lapses = 0 if kind == fcntl.F_UNLCK else int((real_seconds() + _LONGEST_HOLD) * 1000)
            fcntl.fcntl(self._holds, _OFD_SETLK, struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, lapses, 0))


_watcher = _Watcher()


@operation
def watch(paths: List[str]) -> None:
    """Also ends an `await_change` that doesn't know of them."""
    _watcher.add(paths)
    with _watcher.changed:
        _watcher.announced.update(paths)
        _watcher.note_change()


@operation
def await_change(sizes: Dict[str, int], seconds: Optional[float], step: float) -> List[str]:
    """The files that are longer than `sizes` says, as soon as there is one. The times are the node's."""
    _watcher.add(list(sizes))
    places = {path: direct(path) for path in sizes}
    while True:
        with _watcher.changed:
            changes, announced, _watcher.announced = _watcher.changes, _watcher.announced, set()
        grown = [
            path for path, at in places.items() if os.path.exists(at) and os.path.getsize(at) > sizes[path]
        ]
        if grown or announced - set(sizes):
            return grown
        with _watcher.changed:
            if changes == _watcher.changes:
                _watcher.hold(fcntl.F_UNLCK)
                if not _watcher.changed.wait(step if _watcher.blind else seconds):
                    return []
