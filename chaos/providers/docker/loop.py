"""An ext4 file system in a file on this machine, whose power can be cut."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
from pathlib import Path

from chaos.model.errors import PoolError
from chaos.pool.forming import holds_within
from chaos.transports.docker import endpoint, engine

_BYTES = 16 << 30
"""The file is sparse."""
_LAYOUT = ("-m", "0", "-N", "262144", "-J", "size=64", "-E", "lazy_itable_init=1,lazy_journal_init=1")
# No timer commits the journal, and ext4 makes no guess at what a program should have synced.
_OPTIONS = "loop,nosuid,nodev,noatime,noinit_itable,noauto_da_alloc,commit=3600"
_SHUT_DOWN, _WITHOUT_FLUSH = 0x8004587D, struct.pack("I", 2)
"""EXT4_IOC_SHUTDOWN and EXT4_GOING_FLAGS_NOLOGFLUSH: nothing more reaches the disk."""
_PROGRAMS = {"mkfs.ext4": "e2fsprogs", "mount": "mount", "umount": "mount", "sync": "coreutils"}
_SECONDS = 60


def lacking() -> str | None:
    """What this machine would need."""
    if not os.path.exists("/dev/loop-control"):
        return "loop devices, and this machine has no /dev/loop-control"
    if os.geteuid() != 0:
        return "root on this machine, to mount a loop device"
    for program in (program for program in _PROGRAMS if not shutil.which(program)):
        return f"{program} on this machine. Install the package {_PROGRAMS[program]}"
    if not endpoint(engine()).startswith("unix:") or engine().info()["Name"] != socket.gethostname():
        return "a Docker engine that runs on this machine itself, since it has to see a mount made here"
    return None


def _run(*argv: str | Path) -> None:
    try:
        done = subprocess.run(argv, capture_output=True, text=True, timeout=_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise PoolError(f"{argv[0]} of {argv[-1]} didn't end within {_SECONDS} s") from None
    if done.returncode != 0:
        raise PoolError(f"{argv[0]} failed: {' '.join(done.stderr.split())}")


class LoopFileSystem:
    def __init__(self, folder: Path) -> None:
        self.image, self.root = folder.resolve() / "image", folder.resolve() / "root"

    def make(self) -> None:
        with self.image.open("xb") as image:
            image.truncate(_BYTES)
        _run("mkfs.ext4", "-q", *_LAYOUT, self.image)
        self._mount()

    def _mount(self) -> None:
        self.root.mkdir()
        _run("mount", "-t", "ext4", "-o", _OPTIONS, self.image, self.root)

    def sync(self) -> None:
        """This one alone. A plain sync would flush the disks of other pools."""
        _run("sync", "--file-system", self.root)

    def devices(self) -> list[str]:
        found = []
        for path in Path("/sys/block").glob("loop*/loop/backing_file"):
            try:
                if path.read_text().strip() == str(self.image):
                    found.append(f"/dev/{path.parts[3]}")
            except OSError:  # it was given up meanwhile
                continue
        return found

    def unmount(self) -> None:
        """Without writing anything back. The loop device goes with the last use of the file system."""
        if os.path.ismount(self.root):
            root = os.open(self.root, os.O_RDONLY)
            try:
                # If a `heal` has just unmounted it, this is a folder on the machine's own disk.
                if os.fstat(root).st_dev in {os.stat(device).st_rdev for device in self.devices()}:
                    fcntl.ioctl(root, _SHUT_DOWN, _WITHOUT_FLUSH)
            finally:
                os.close(root)
        if self._mounted():
            _run("umount", "--lazy", self.root)
        if self.root.exists():
            self.root.rmdir()  # which also ends its copies in other mount namespaces
        if not holds_within(_SECONDS, lambda: not self.devices(), step=0.02):
            raise PoolError(f"{', '.join(self.devices())} still holds {self.image}")

    def _mounted(self) -> bool:
        """One that has been shut down may refuse even a stat."""
        mounts = Path("/proc/self/mounts").read_text(errors="replace").splitlines()
        return any(line.split()[1] == str(self.root) for line in mounts)

    def cut(self) -> None:
        """Drops what is only in memory, and replays the journal as a boot would."""
        self.unmount()
        self._mount()
