"""What is asked only of machines that the harness didn't make."""

import contextlib
import os
import signal
import time
from typing import Dict, Set

from chaos.hosts.remote.commands import must
from chaos.hosts.remote.expiry import MARKERS
from chaos.hosts.remote.processes import processes
from chaos.hosts.remote.serve import operation, real_seconds

_SCRATCH = b"_CONDOR_SCRATCH_DIR="


@operation
def create_once(path: str, text: str) -> str:
    """Makes the file unless it is there, in one step. Returns what it holds."""
    folder = os.path.dirname(path)
    with contextlib.suppress(PermissionError):
        os.makedirs(folder, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise RuntimeError(
            "this account can't write to {}. Turn sudo on, or give it that folder.".format(folder)
        )
    draft = "{}.{}".format(path, os.urandom(6).hex())
    with open(draft, "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    try:
        os.link(draft, path)
    except FileExistsError:
        pass
    finally:
        os.unlink(draft)
    with open(path) as file:
        return file.read()


@operation
def remove_own_folders(state_root: str) -> None:
    for folder in (MARKERS, state_root):
        with contextlib.suppress(OSError):  # it isn't empty, or was made for an account without sudo
            os.rmdir(folder)


@operation
def stop_condor() -> None:
    """A fast shutdown."""
    if os.path.isdir("/run/systemd/system"):
        must(["systemctl", "stop", "condor"])
    deadline = real_seconds() + 25
    told: Set[int] = set()
    while True:
        masters = {row["pid"] for row in processes() if row["name"] == "condor_master" and not row["job"]}
        if not masters:
            return
        if real_seconds() > deadline:
            raise RuntimeError("condor_master didn't exit within 25 s")
        for pid in masters - told:
            os.kill(pid, signal.SIGQUIT)
        told |= masters
        time.sleep(0.1)


@operation
def scratch_of_processes() -> Dict[str, str]:
    """By pid. The starter puts it in a job's environment, so it marks children that have escaped too."""
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open("/proc/{}/environ".format(pid), "rb") as file:
                variables = file.read().split(b"\0")
        except OSError:
            continue  # it ended, or it is the kernel's
        for variable in variables:
            if variable.startswith(_SCRATCH):
                found[pid] = variable[len(_SCRATCH) :].decode(errors="replace")
    return found
