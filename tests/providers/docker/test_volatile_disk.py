"""A disk on a real loop device loses the same writes, whether or not the machine has flushed it."""

import fcntl
import os
import shutil
import struct
import subprocess

import pytest

from chaos.providers.docker import loop
from chaos.providers.docker.volatile_disk import VolatileDisk

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not os.path.exists("/dev/loop-control") or not shutil.which("mkfs.ext4"),
    reason="needs root, loop devices and mkfs.ext4",
)


@pytest.fixture
def disk(tmp_path):
    disk, system = VolatileDisk(tmp_path / "ap", {"/spool": "spool"}), loop.LoopFileSystem(tmp_path / "ap")
    try:
        disk.make()
        yield disk
    finally:
        system.unmount()
    assert (system.devices(), system.root.exists()) == ([], False)


def append(disk, name, data, *, sync=False):
    """With `sync`, it leaves the note that a node's library would."""
    with (disk.parts["/spool"] / name).open("ab", buffering=0) as file:
        file.write(data)
        if sync:
            os.fsync(file.fileno())
            status = os.fstat(file.fileno())
            generation = fcntl.ioctl(file, 0x80087601, bytes(8))
            with disk.notes.open("ab") as notes:
                notes.write(struct.pack("2Q8sQ", status.st_dev, status.st_ino, generation, status.st_size))


def contents(disk):
    return {path.name: path.read_bytes() for path in disk.parts["/spool"].iterdir() if not path.is_symlink()}


@pytest.mark.parametrize("flushed", [False, True], ids=["quiet_machine", "flushed_from_outside"])
def test_only_what_was_synced_outlasts_a_cut(disk, flushed):
    append(disk, "old", b"old")
    disk.flush()
    append(disk, "old", b" and new")
    append(disk, "output", b"x" * 10_000)
    append(disk, "history", b"a job")
    append(disk, "queue", b"committed", sync=True)
    append(disk, "queue", b" and not")
    if flushed:
        subprocess.run(["sync", "--file-system", disk.parts["/spool"]], check=True)
    cut = disk.lose_unsynced(1, ["/spool/history"])
    assert contents(disk) == {"old": b"old", "output": b"", "history": b"a job", "queue": b"committed"}
    assert [(loss.path, loss.size, loss.kept, loss.before[:20]) for loss in cut.losses] == [
        ("/spool/old", 11, 3, b"old and new"),
        ("/spool/output", 10_000, 0, b"x" * 20),
        ("/spool/queue", 17, 9, b"committed and not"),
    ]
    append(disk, "output", b"again")
    assert [disk.untouched(cut, loss) for loss in cut.losses] == [True, False, True]
    assert [loss.path for loss in disk.lose_unsynced(2).losses] == ["/spool/output"]


def test_nothing_is_lost_where_all_was_synced(disk):
    append(disk, "queue", b"committed", sync=True)
    assert disk.lose_unsynced(1).losses == []
    assert contents(disk) == {"queue": b"committed"}


def test_a_link_never_leads_off_the_disk(disk, tmp_path):
    (outside := tmp_path / "outside").write_bytes(b"the machine's own")
    (disk.parts["/spool"] / "link").symlink_to(outside)
    (disk.parts["/spool"] / "folder").symlink_to(tmp_path)
    os.mkfifo(disk.parts["/spool"] / "pipe")
    subprocess.run(["sync", "--file-system", disk.parts["/spool"]], check=True)
    assert disk.lose_unsynced(1).losses == []
    assert outside.read_bytes() == b"the machine's own"


def test_the_machine_s_own_disk_is_never_shut_down(tmp_path, monkeypatch):
    """The folder was a mount when it was looked at, and another process has unmounted it since."""
    system, asked = loop.LoopFileSystem(tmp_path), []
    system.root.mkdir()
    monkeypatch.setattr(os.path, "ismount", lambda path: True)
    monkeypatch.setattr(fcntl, "ioctl", lambda *arguments: asked.append(arguments))
    system.unmount()
    assert (asked, system.root.exists()) == ([], False)
