"""What a long-lived daemon holds: memory, open files and children. And how large SPOOL is."""

import collections
import contextlib
import os
import re
from typing import Any, Dict, List

from chaos.hosts.remote.processes import processes
from chaos.hosts.remote.serve import operation

_OF_ONE_JOB = ("condor_shadow", "condor_starter", "condor_dagman", "condor_preen")
_BOUNDED = re.compile(r".*history.*|job_queue\.log.*|Accountantnew\.log.*")
"""HTCondor's own settings say how far these grow before they are rotated or compacted."""
_LEAST_KILOBYTES = 4


def _status(pid: Any) -> Dict[str, str]:
    with open("/proc/{}/status".format(pid), errors="replace") as file:
        return {line.partition(":")[0]: (line.partition(":")[2].split() or [""])[0] for line in file}


def _children() -> "collections.Counter[str]":
    """By parent. Those that were never reaped count too."""
    counts = collections.Counter()  # type: collections.Counter[str]
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, KeyError):
            counts[_status(name)["PPid"]] += 1
    return counts


def _kilobytes(folder: str) -> int:
    os.listdir(folder)  # walk() would take a missing folder for an empty one
    total = 0
    for parent, _, names in os.walk(folder):
        for name in (name for name in names if parent != folder or not _BOUNDED.match(name)):
            with contextlib.suppress(FileNotFoundError):
                total += max(_LEAST_KILOBYTES, os.lstat(os.path.join(parent, name)).st_size >> 10)
    return total


@operation
def gauges(spool: str) -> List[Dict[str, Any]]:
    rows, children = {row["pid"]: row for row in processes()}, _children()
    found = [{"daemon": "", "life": "", "values": {"spool": _kilobytes(spool)}}]  # type: List[Dict[str, Any]]
    for pid, row in rows.items():
        name, parent = row["name"], rows.get(row["ppid"], {}).get("name")
        if name.startswith("condor_") and name not in (*_OF_ONE_JOB, parent):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError, KeyError):  # it ended meanwhile
                status = _status(pid)
                values = {
                    "memory": int(status["RssAnon"]) + int(status["VmSwap"]),
                    "files": len(os.listdir("/proc/{}/fd".format(pid))),
                    "children": children[str(pid)],
                }
                life = "{} {}".format(pid, row["started"])
                found.append({"daemon": name[len("condor_") :], "life": life, "values": values})
    return found
