"""Has the kernel end a process for lack of memory in its cgroup.

Helpers join that cgroup and fill it. The victim is marked as the kernel's first choice.
"""

import contextlib
import os
import subprocess
import sys
import time
from typing import Dict, List, Optional

from chaos.hosts.remote.holdings import TOP, read_words
from chaos.hosts.remote.processes import processes
from chaos.hosts.remote.serve import operation, real_seconds

_OWN_LIMIT = 32 << 20
_SECONDS = 20
_HELPERS = 4
# Each takes half of the limit and holds it. One that took all would outweigh a small victim, mark and all.
_HELPER = """# htcondor-chaos agent
import os, sys
folder, victim, limit = sys.argv[1:]
with open(folder + "/cgroup.procs", "w") as file:
    file.write(str(os.getpid()))
taken = []
while len(taken) << 20 < int(limit) / 2:
    with open("/proc/" + victim + "/stat") as file:
        if file.read().rpartition(")")[2].split()[0] == "Z":
            sys.exit()
    taken.append(b"x" * (1 << 20))
print(flush=True)
sys.stdin.read()
"""


def _is_v2() -> bool:
    return os.path.exists(TOP + "/cgroup.procs")


def _write(folder: str, name: str, value: object) -> None:
    with open(os.path.join(folder, name), "w") as file:
        file.write(str(value))


def _cgroup_of(pid: int) -> str:
    with open("/proc/{}/cgroup".format(pid)) as file:
        paths = dict(line.rstrip("\n").split(":", 2)[1:] for line in file)
    return os.path.normpath(TOP + (paths[""] if _is_v2() else "/memory" + paths["memory"]))


def _own(name: str) -> str:
    return os.path.join(TOP if _is_v2() else TOP + "/memory", "htcondor-chaos-" + name)


def _limit(folder: str) -> Optional[int]:
    """Under v2 the starter limits the parent of the job's cgroup."""
    files = [(folder, "memory.limit_in_bytes"), (folder, "memory.max"), (folder + "/..", "memory.max")]
    numbers = [int(word) for file in files for word in read_words(*file) if word.isdigit()]
    return min((number for number in numbers if number < 1 << 60), default=None)


def _kills(folder: str) -> int:
    words = read_words(folder, "memory.events" if _is_v2() else "memory.oom_control")
    return int(words[words.index("oom_kill") + 1]) if "oom_kill" in words else 0


def _machine_kills() -> int:
    """The starter may remove a job's cgroup, and its count with it, before that can be read."""
    words = read_words("/proc", "vmstat")
    return int(words[words.index("oom_kill") + 1])


def _is_there(pid: int, started: str) -> bool:
    return any((row["pid"], row["started"]) == (pid, started) for row in processes())


def _fill(folder: str, pid: int, limit: int) -> bool:
    before, anywhere = _kills(folder), _machine_kills()
    _write("/proc/{}".format(pid), "oom_score_adj", 1000)
    argv, pipe = [sys.executable, "-I", "-S", "-c", _HELPER, folder, str(pid), str(limit)], subprocess.PIPE
    with contextlib.ExitStack() as helpers:
        for _ in range(_HELPERS):
            helper = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            helpers.enter_context(helper)
            if not (helper.stdout and helper.stdout.readline()):
                break
    return _kills(folder) > before or (not os.path.isdir(folder) and _machine_kills() > anywhere)


@operation
def memory_limit(pid: int) -> Optional[int]:
    """In bytes. None if the process has ended, or its cgroup has no limit."""
    try:
        return _limit(_cgroup_of(pid))
    except (FileNotFoundError, ProcessLookupError):
        return None


@operation
def exhaust_job(pid: int, started: str) -> bool:
    """Returns whether the kernel killed in the job's cgroup."""
    limit = memory_limit(pid)
    return bool(limit and _is_there(pid, started) and _fill(_cgroup_of(pid), pid, limit))


@operation
def exhaust_daemon(name: str, pid: int, started: str) -> bool:
    """In a cgroup made for the purpose. Returns whether the kernel counted a kill there."""
    folder = _own(name)
    if not _is_there(pid, started):
        return False
    os.mkdir(folder)
    try:
        limits: Dict[str, int] = {"memory.max": _OWN_LIMIT, "memory.swap.max": 0}
        if not _is_v2():
            limits = {"memory.limit_in_bytes": _OWN_LIMIT, "memory.swappiness": 0}
        for file, value in limits.items():
            if os.path.exists(os.path.join(folder, file)):
                _write(folder, file, value)
        _write(folder, "cgroup.procs", pid)
        return _fill(folder, pid, _OWN_LIMIT)
    except (FileNotFoundError, ProcessLookupError):
        return False  # it had ended by itself
    finally:
        remove_memory_cgroup(name)


@operation
def remove_memory_cgroup(name: str) -> None:
    """What the daemon started in it goes back to the other daemons, and is no longer marked."""
    folder, deadline = _own(name), real_seconds() + _SECONDS
    while os.path.isdir(folder):
        pids: List[str] = read_words(folder, "cgroup.procs")
        for pid in pids:
            with contextlib.suppress(OSError):
                _write("/proc/" + pid, "oom_score_adj", 0)
                _write(_cgroup_of(1), "cgroup.procs", pid)
        try:
            os.rmdir(folder)
        except OSError:
            if real_seconds() > deadline:
                raise
            time.sleep(0.1)
