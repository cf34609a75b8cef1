"""A node's client of the shared file system. It passes each call on, unless a rule says otherwise.

    share_client.py NODE BACKING MOUNT RULES

Each file RULES/NAME.rule is one rule, and the calls that it hits are added to RULES/NAME.hits.
"""

import errno
import fnmatch
import json
import os
import signal
import sys
import time
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

import mfusepy

_STATUS = ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size", "st_blocks")
_ROOM = ("f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_files", "f_ffree", "f_namemax")
_KERNELS_OWN = 0o40 | os.O_DIRECT
"""The first marks the open of an exec."""
_HARNESS = b"# htcondor-chaos agent"


def _about(pid: int, name: str) -> bytes:
    try:
        with open("/proc/{}/{}".format(pid, name), "rb") as file:
            return file.read()
    except OSError:
        return b""


def _program(pid: int) -> Optional[str]:
    """None for the harness itself."""
    name = _about(pid, "comm").decode(errors="replace").strip()
    if name.startswith("condor_"):
        return name[len("condor_") :]
    return None if name.startswith("python") and _HARNESS in _about(pid, "cmdline") else "job"


def _is_being_killed(pid: int) -> bool:
    lines = (line.split() for line in _about(pid, "status").splitlines())
    return any(int(words[1], 16) >> signal.SIGKILL - 1 & 1 for words in lines if words[0] == b"SigPnd:")


class Rules:
    def __init__(self, node: str, folder: str) -> None:
        self._node, self._folder = node, folder
        self._noted: Set[Tuple[Any, ...]] = set()

    def _in_force(self) -> Iterator[Tuple[str, Dict[str, Any]]]:
        for name in sorted(name for name in os.listdir(self._folder) if name.endswith(".rule")):
            try:
                with open(os.path.join(self._folder, name)) as file:
                    yield file.name, json.load(file)
            except FileNotFoundError:
                continue

    def apply(self, operation: str, path: Optional[str]) -> None:
        """Paths are /TAG/WORKLOAD/FILE, and a pattern with no slash is for the last part of FILE."""
        file = "/".join((path or "").split("/")[3:])
        for place, rule in self._in_force() if file else ():
            name = file if "/" in rule["files"] else os.path.basename(file)
            if rule["operation"] not in (operation, "any") or not fnmatch.fnmatchcase(name, rule["files"]):
                continue
            pid = mfusepy.fuse_get_context()[2]
            program = _program(pid)
            if self._node not in rule["nodes"] or program is None or rule["by"] not in ("", program):
                continue
            self._note(place, pid, [self._node, program, operation, path])
            if rule["error"]:
                raise mfusepy.FuseOSError(getattr(errno, rule["error"]))
            while os.path.exists(place):
                if _is_being_killed(pid):  # as on a hard mount of NFS, only that ends the wait
                    raise mfusepy.FuseOSError(errno.EINTR)
                time.sleep(0.5)

    def _note(self, rule: str, pid: int, hit: List[Any]) -> None:
        if (rule, pid, *hit) not in self._noted:
            self._noted.add((rule, pid, *hit))
            with open(rule[: -len("rule")] + "hits", "a") as hits:
                hits.write(json.dumps(hit) + "\n")


class Client(mfusepy.Operations):  # type: ignore[misc]
    """It runs as root, and the kernel checks the caller's permissions."""

    use_ns = True

    def __init__(self, backing: str, rules: Rules) -> None:
        self._backing, self._rules = backing, rules

    def _real(self, path: str, operation: str = "") -> str:
        if operation:
            self._rules.apply(operation, path)
        return self._backing + path

    def _give(self, path: str) -> None:
        os.lchown(self._real(path), *mfusepy.fuse_get_context()[:2])

    def getattr(self, path: Optional[str], fh: Optional[int] = None) -> Dict[str, int]:
        self._rules.apply("stat", path)
        status = os.fstat(fh) if fh else os.lstat(self._real(path or ""))
        times = {name: getattr(status, name + "_ns") for name in ("st_atime", "st_mtime", "st_ctime")}
        return dict(times, **{name: getattr(status, name) for name in _STATUS})

    def statfs(self, path: str) -> Dict[str, int]:
        room = os.statvfs(self._backing)
        return {name: getattr(room, name) for name in _ROOM}

    def readdir(self, path: str, fh: int) -> List[str]:
        return [".", "..", *os.listdir(self._real(path))]

    def readlink(self, path: str) -> str:
        return os.readlink(self._real(path))

    def open(self, path: str, flags: int) -> int:
        return os.open(self._real(path, "open"), flags & ~_KERNELS_OWN | os.O_NOFOLLOW)

    def create(self, path: str, mode: int, flags: int) -> int:
        real, flags = self._real(path, "open"), flags & ~_KERNELS_OWN | os.O_NOFOLLOW
        try:
            file = os.open(real, flags | os.O_CREAT | os.O_EXCL, mode)
        except FileExistsError:  # another client was quicker
            return os.open(real, flags, mode)
        self._give(path)
        return file

    def read(self, path: Optional[str], size: int, offset: int, fh: int) -> bytes:
        self._rules.apply("read", path)
        return os.pread(fh, size, offset)

    def write(self, path: Optional[str], data: bytes, offset: int, fh: int) -> int:
        """Under O_APPEND, Linux ignores the offset."""
        self._rules.apply("write", path)
        return os.pwrite(fh, data, offset)

    def fsync(self, path: Optional[str], datasync: int, fh: int) -> None:
        """The server never loses its power, so its own disk is spared the work."""
        self._rules.apply("fsync", path)

    def release(self, path: Optional[str], fh: int) -> None:
        os.close(fh)

    def truncate(self, path: Optional[str], length: int, fh: Optional[int] = None) -> None:
        self._rules.apply("write", path)
        os.truncate(fh or self._real(path or ""), length)

    def mkdir(self, path: str, mode: int) -> None:
        os.mkdir(self._real(path), mode)
        self._give(path)

    def mknod(self, path: str, mode: int, dev: int) -> None:
        os.mknod(self._real(path), mode, dev)
        self._give(path)

    def symlink(self, path: str, target: str) -> None:
        os.symlink(target, self._real(path))
        self._give(path)

    def link(self, path: str, target: str) -> None:
        os.link(self._real(target), self._real(path), follow_symlinks=False)

    def rename(self, old: str, new: str) -> None:
        os.rename(self._real(old, "rename"), self._real(new, "rename"))

    def unlink(self, path: str) -> None:
        os.unlink(self._real(path, "remove"))

    def rmdir(self, path: str) -> None:
        os.rmdir(self._real(path, "remove"))

    def chmod(self, path: str, mode: int) -> None:
        os.chmod(self._real(path), mode)

    def chown(self, path: str, uid: int, gid: int) -> None:
        os.lchown(self._real(path), uid, gid)

    def utimens(self, path: str, times: Optional[Tuple[int, int]] = None) -> None:
        if times:
            os.utime(self._real(path), ns=times, follow_symlinks=False)
        else:
            os.utime(self._real(path), follow_symlinks=False)


def main() -> None:
    node, backing, mount, rules = sys.argv[1:]
    os.umask(0)
    # Nothing is cached, so that each call meets the rules. Each hung call takes a thread.
    uncached = dict.fromkeys(("attr_timeout", "entry_timeout", "negative_timeout"), 0)
    rights = dict.fromkeys(("allow_other", "default_permissions"), True)
    client = Client(backing, Rules(node, rules))
    mfusepy.FUSE(client, mount, use_ino=True, direct_io=True, max_threads=10_000, **uncached, **rights)


if __name__ == "__main__":
    main()
