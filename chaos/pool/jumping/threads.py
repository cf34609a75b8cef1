"""Whether every thread in some cgroups waits for nothing but the pool's clock, or another thread.

Whatever isn't known to be such a wait counts as work: a disk, a FUSE request, the kernel's timeouts.
"""

import contextlib
import os
import re

from chaos.hosts.remote.freezer import is_frozen

_MARK = b"0x6a756d70"
"""MARK in jump_page.h."""
# By machine: ppoll, read, the calls that have no timeout, and the position of the timeout in those that may.
_CALLS = {
    "x86_64": (271, 0, {34, 61, 130, 247}, {7: 3, 23: 5, 128: 3, 202: 4, 232: 4, 270: 5, 271: 3, 281: 4}),
    "aarch64": (73, 63, {95, 133, 260}, {22: 4, 72: 5, 73: 3, 98: 4, 137: 3}),
}
MACHINES = tuple(_CALLS)
_IN_MILLISECONDS = {7, 22, 232, 281}
_IDLE_CHANNELS = re.compile(
    rb"pipe_(read|write|wait)|fuse_dev|unix_stream|wait_for_more_packets|csk_accept|tun_|lock_inode_wait|setlk"
    rb"|wait_for_partner|fifo_open|eventfd_read|signalfd"
)
_IDLE_FILES = ("anon_inode:inotify", "/dev/pts/")
_ALWAYS = b"always"
_GONE = (FileNotFoundError, ProcessLookupError)


def _read(path: str) -> bytes:
    file = os.open(path, os.O_RDONLY)
    try:
        return b"".join(iter(lambda: os.read(file, 1 << 16), b""))
    finally:
        os.close(file)


class _Cgroup:
    """A container's, with those inside it. It is gone while the container is off."""

    def __init__(self, folder: str) -> None:
        self._folder, self._file = folder, -1
        legacy = "cpuacct" in folder
        self._counter, self._members = (
            ("cpuacct.usage", "tasks") if legacy else ("cpu.stat", "cgroup.threads")
        )
        self._listed: tuple[bytes, list[bytes]] = b"", []

    def usage(self) -> bytes:
        """It changes whenever one of its threads has run."""
        for _ in range(2):
            with contextlib.suppress(OSError):
                return os.pread(self._file, 48, 0).partition(b"\n")[0]
            self.close()
            with contextlib.suppress(OSError):
                self._file = os.open(f"{self._folder}/{self._counter}", os.O_RDONLY)
        return b""

    def threads(self, usage: bytes) -> list[bytes]:
        if usage != self._listed[0]:
            self._listed = usage, self._list(self._folder)
        return self._listed[1]

    def _list(self, folder: str) -> list[bytes]:
        try:
            found = _read(f"{folder}/{self._members}").split()
            inner = (
                [one.path for one in os.scandir(folder) if one.is_dir()]
                if os.stat(folder).st_nlink > 2
                else []
            )
        except OSError:  # it has just been removed, by a thread whose work the counter shows
            return []
        return found + [thread for path in inner for thread in self._list(path)]

    def close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
            self._file = -1


class Threads:
    def __init__(self) -> None:
        ppoll, self._read_call, self._untimed, self._timeouts = _CALLS[os.uname().machine]
        self._ppoll = b"%d" % ppoll
        self._cgroups: list[_Cgroup] = []
        self._files: dict[bytes, int] = {}
        self._known: dict[bytes, tuple[bytes, bytes | None]] = {}
        """The call in which a thread was found to wait, and the usage of its cgroup for which that holds."""
        self._usages: list[bytes] = []
        self._busy = b""

    def watch(self, folders: list[str]) -> None:
        for cgroup in self._cgroups:
            cgroup.close()
        self._cgroups = [_Cgroup(folder) for folder in folders]
        self._known.clear()

    def all_wait(self) -> bool:
        """A scan is no snapshot, so it counts only if `stood_still` afterwards."""
        if self._busy and not self._waits(self._busy, None):
            return False
        self._usages, count = [cgroup.usage() for cgroup in self._cgroups], 0
        for cgroup, usage in zip(self._cgroups, self._usages, strict=True):
            for thread in cgroup.threads(usage):
                count += 1
                if not self._waits(thread, usage):
                    self._busy = thread
                    return False
        if len(self._files) > count + 64:  # most are of threads that have ended
            self._forget(*self._files)
        self._busy = b""
        return True

    def _forget(self, *threads: bytes) -> None:
        for thread in threads:
            os.close(self._files.pop(thread))
            self._known.pop(thread, None)

    def stood_still(self) -> bool:
        return self._usages == [cgroup.usage() for cgroup in self._cgroups]

    def busy_program(self) -> str:
        """What kept the last scan from finding the pool at rest, and where in the kernel it waited."""
        with contextlib.suppress(OSError):
            name, channel = (
                _read(f"/proc/{int(self._busy or 0)}/{part}").strip() for part in ("comm", "wchan")
            )
            return (name if channel == b"0" else name + b" in " + channel).decode(errors="replace")
        return ""

    def _waits(self, thread: bytes, usage: bytes | None) -> bool:
        try:
            if (file := self._files.get(thread)) is None:
                file = self._files[thread] = os.open(b"/proc/%b/syscall" % thread, os.O_RDONLY)
            line = os.pread(file, 256, 0)
            known, since = self._known.get(thread, (b"", None))
            if line == known and since in (_ALWAYS, usage):
                return True
            call = line.split()
            if call[0] == b"running":
                return False
            plain = self._has_no_timeout(call) or (call[6:7] == [_MARK] and call[0] == self._ppoll)
            if not plain and not self._is_idle(f"/proc/{int(thread)}", call):
                return False
            if plain or usage:
                self._known[thread] = line, _ALWAYS if plain else usage
        except _GONE:
            if thread in self._files:  # its number may be a new thread's by now, which the next scan opens
                self._forget(thread)
                return False
        except OSError:
            return False
        return True

    def _has_no_timeout(self, call: list[bytes]) -> bool:
        number = int(call[0])
        if number not in self._timeouts:
            return number in self._untimed
        timeout = int(call[self._timeouts[number]], 16)
        return bool(timeout & 0x80000000) if number in _IN_MILLISECONDS else not timeout

    def _is_idle(self, folder: str, call: list[bytes]) -> bool:
        """It waits for another process, or has been stopped."""
        if _IDLE_CHANNELS.search(_read(f"{folder}/wchan")):
            return True
        reads = int(call[0]) == self._read_call
        if reads and os.readlink(f"{folder}/fd/{int(call[1], 16)}").startswith(_IDLE_FILES):
            return True
        state = _read(f"{folder}/stat").rpartition(b")")[2].split()[0]
        return state in b"TZ" or is_frozen(_read(f"{folder}/cgroup").decode())
