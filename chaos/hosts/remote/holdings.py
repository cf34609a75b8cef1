"""The cgroups and mounts that starters have made for jobs."""

import os
import re
from typing import Any, Dict, Iterator, List

from chaos.hosts.remote.serve import operation

TOP = "/sys/fs/cgroup"
_SYS_ADMIN = 1 << 21
_SANDBOX = re.compile(r"/dir_\d+(/|$)")


def read_words(folder: str, name: str) -> List[str]:
    """A cgroup may go at any moment, and each version has files that the other lacks."""
    try:
        with open(os.path.join(folder, name)) as file:
            return file.read().split()
    except OSError:
        return []


def _is_frozen(folder: str) -> bool:
    asked = read_words(folder, "freezer.state") + read_words(folder, "cgroup.freeze")
    return asked not in ([], ["THAWED"], ["0"])


def _cgroups(base: str) -> Iterator[Dict[str, Any]]:
    """Under v1 `base` lies at the top of each hierarchy. Under v2 it lies beside the master's cgroup."""
    root = TOP if os.path.exists(TOP + "/cgroup.procs") else TOP + "/freezer"
    if os.path.isdir(root):
        os.listdir(root)  # walk() would take one that can't be read for an empty one
    for folder, inner, _ in os.walk(root):
        if not folder.endswith("/" + base.strip("/")):
            continue
        for job in (os.path.join(folder, name) for name in inner):
            parts = [part for part, _, _ in os.walk(job)]
            pids = sorted(int(pid) for part in parts for pid in read_words(part, "cgroup.procs"))
            yield {"kind": "cgroup", "path": job, "pids": pids, "frozen": any(map(_is_frozen, parts))}
        inner.clear()


def _mounts(execute: List[str]) -> Iterator[Dict[str, Any]]:
    """Those that the whole node sees. A starter's private ones end with its last process."""
    with open("/proc/self/mountinfo", errors="replace") as table:
        rows = [line.split()[3:5] for line in table]
    for source, point in rows:
        path = re.sub(r"\\(\d{3})", lambda code: chr(int(code.group(1), 8)), point)
        if _SANDBOX.search(source) or any(path.startswith(one.rstrip("/") + "/") for one in execute):
            yield {"kind": "mount", "path": path, "pids": [], "frozen": False}


@operation
def holdings(base_cgroup: str, execute: List[str]) -> Dict[str, Any]:
    status = read_words("/proc/self", "status")
    return {
        "held": [*(_cgroups(base_cgroup) if base_cgroup else ()), *_mounts(execute)],
        "can_mount": bool(int(status[status.index("CapEff:") + 1], 16) & _SYS_ADMIN),
    }
