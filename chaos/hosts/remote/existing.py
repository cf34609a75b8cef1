"""What is asked only of machines that the harness didn't make."""

import contextlib
import os
import subprocess
from collections import defaultdict
from functools import lru_cache
from typing import Any, Dict, List

from chaos.hosts.remote.commands import facts
from chaos.hosts.remote.expiry import MARKERS
from chaos.hosts.remote.processes import processes as listed_processes
from chaos.hosts.remote.serve import operation

_SCRATCH = "_CONDOR_SCRATCH_DIR="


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
def sync() -> None:
    os.sync()


@lru_cache(maxsize=None)
def _learn_execute_folders() -> None:
    facts()


@operation
def processes() -> List[Dict[str, Any]]:
    """An agent that was restarted has yet to learn where the ads are that say whose jobs these are."""
    rows = listed_processes()
    if all(row["job"] for row in rows if row["name"] == "condor_starter"):
        return rows
    _learn_execute_folders()
    return listed_processes()


def _scratch_lines(files: List[str], uid: int, gid: int) -> bytes:
    def become() -> None:
        # Root in a container may not read other accounts' environments, but it may become them.
        if os.geteuid() == 0:
            os.setgid(gid)
            os.setuid(uid)

    argv = ["grep", "-asHz", "^" + _SCRATCH, *files]
    return subprocess.run(argv, stdout=subprocess.PIPE, preexec_fn=become, timeout=25, check=False).stdout


@operation
def scratch_of_processes() -> Dict[str, str]:
    """By pid. The starter puts it in a job's environment, so it marks children that have escaped too."""
    found, denied = {}, defaultdict(list)
    for pid in filter(str.isdigit, os.listdir("/proc")):
        path = "/proc/{}/environ".format(pid)
        with contextlib.suppress(OSError):  # it ended, or it is the kernel's
            try:
                with open(path, "rb") as file:
                    variables = file.read().decode(errors="replace").split("\0")
            except PermissionError:
                owner = os.stat(path)
                denied[owner.st_uid, owner.st_gid].append(path)
                continue
            for text in variables:
                if text.startswith(_SCRATCH):
                    found[pid] = text[len(_SCRATCH) :]
    for (uid, gid), files in denied.items():
        for line in filter(None, _scratch_lines(files, uid, gid).decode(errors="replace").split("\0")):
            found[line.split("/")[2]] = line.partition(_SCRATCH)[2]
    return found
