"""The node's processes, from /proc."""

import glob
import os
import pwd
import re
import signal as signals
from functools import lru_cache
from typing import Any, Dict, List, Optional, Tuple

from chaos.hosts.remote.freezer import is_frozen
from chaos.hosts.remote.serve import operation

Owner = Tuple[Optional[str], Optional[str]]
UNKNOWN: Owner = (None, None)
_ATTRIBUTE = re.compile(r'^(ClusterId|ProcId|ChaosTag|JobBatchName) = "?([^"\n]*)', re.MULTILINE)
_JOB_ID = re.compile(r"\d+\.\d+$")
_SANDBOX = re.compile(r"/dir_(\d+)$")
_EXECUTE_FOLDERS = set()  # type: set[str]
# The kernel keeps 15 characters of a name.
_LONG_NAMES = {
    name[:15]: name
    for name in ("condor_collector", "condor_negotiator", "condor_shared_port", "condor_replication")
}
_KERNEL_THREAD = 0x200000
_BOOT_ID = "/proc/sys/kernel/random/boot_id"


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return file.read().decode(errors="replace")


@lru_cache(maxsize=None)
def _boot() -> str:
    return _text(_BOOT_ID)[:8]


def account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def note_execute_folders(folders: List[str]) -> None:
    _EXECUTE_FOLDERS.update(folders)


def job_in(scratch: str) -> Owner:
    """The job id and run tag of a scratch folder, from the ad that the starter put there."""
    views = [scratch]
    starter = _SANDBOX.search(scratch)
    if starter:  # under a disk limit, the sandbox is mounted for the starter alone
        views.append("/proc/{}/root{}".format(starter.group(1), scratch))
    patterns = (glob.escape(view) + ad for view in views for ad in ("/.job.ad", "/*/.job.ad"))
    for path in (path for pattern in patterns for path in glob.glob(pattern)):
        try:
            ad = dict(_ATTRIBUTE.findall(_text(path)))
        except OSError:
            continue
        if "ClusterId" in ad and "ProcId" in ad:
            batch = ad.get("JobBatchName", "")
            tag = ad.get("ChaosTag") or (batch[len("chaos-") :] if batch.startswith("chaos-") else "")
            return ad["ClusterId"] + "." + ad["ProcId"], tag
    return UNKNOWN


def _stat(pid: int) -> Tuple[str, str, int, str]:
    """Name, state, parent and start time. A thread of the kernel's counts as no process."""
    head, _, tail = _text("/proc/{}/stat".format(pid)).rpartition(")")
    fields = tail.split()
    state = "X" if int(fields[6]) & _KERNEL_THREAD else fields[0]
    return head.partition("(")[2], state, int(fields[1]), _boot() + "-" + fields[19]


def _describe(pid: int) -> Optional[Dict[str, Any]]:
    name, state, ppid, started = _stat(pid)
    if state in "ZX":
        return None
    argv = _text("/proc/{}/cmdline".format(pid)).split("\0")
    uid = int(_text("/proc/{}/status".format(pid)).partition("\nUid:")[2].split()[0])
    job, tag = UNKNOWN
    if name in _LONG_NAMES:
        name = _LONG_NAMES[name]
    elif name == "condor_starter" and "-classad" in argv:
        name = "starter_classad"  # a new startd asks it what it can do, and it has no job
    elif name == "condor_starter":
        owners = (job_in("{}/dir_{}".format(folder, pid)) for folder in list(_EXECUTE_FOLDERS))
        job, tag = next((owner for owner in owners if owner != UNKNOWN), UNKNOWN)
    elif name == "condor_shadow":
        job = next((word for word in argv if _JOB_ID.match(word)), None)
    elif any(word.startswith("# htcondor-chaos agent") for word in argv):
        name = "chaos_agent"
    else:
        # Our jobs name their run's folder, and so do the children that they fork.
        for index, word in enumerate(argv[:-3]):
            if os.path.basename(os.path.dirname(word)) == "htcondor-chaos" and _JOB_ID.match(argv[index + 2]):
                job, tag = argv[index + 2], os.path.basename(word)
    row = {"pid": pid, "ppid": ppid, "started": started, "user": account_name(uid), "name": name}
    stopped = state in "Tt" or is_frozen(_text("/proc/{}/cgroup".format(pid)))
    return dict(row, stopped=stopped, job=job, tag=tag)


@operation
def processes() -> List[Dict[str, Any]]:
    rows = {}
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        try:
            row = _describe(pid)
        except (FileNotFoundError, ProcessLookupError, IndexError):
            continue  # it ended meanwhile
        if row:
            rows[pid] = row
    if os.getpid() not in rows or 1 not in rows:
        raise RuntimeError("/proc hides processes from this account")
    for row in rows.values():
        ancestor = row
        for _ in range(64):
            if ancestor["tag"] is not None or ancestor["ppid"] not in rows:
                break
            ancestor = rows[ancestor["ppid"]]
        if row["tag"] is None and ancestor["tag"] is not None:
            row.update(job=ancestor["job"], tag=ancestor["tag"])
    return list(rows.values())


@operation
def signal(pid: int, started: str, signal: str) -> bool:
    try:
        if _stat(pid)[3] != started:
            return False
        os.kill(pid, getattr(signals, "SIG" + signal))
    except (FileNotFoundError, ProcessLookupError):
        return False
    return True
