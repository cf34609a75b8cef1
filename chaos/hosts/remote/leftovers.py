"""What jobs leave on the node's disks and in its kernel."""

import contextlib
import filecmp
import glob
import os
import pwd
import re
from typing import Any, Dict, Iterator, List, Set

from chaos.hosts.remote.processes import UNKNOWN, account_name, job_in
from chaos.hosts.remote.serve import operation

_WRITABLE = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock", "/var/spool/cron")
_SKELETON = "/etc/skel"
_IPC = {"shm": "shm", "sem": "semaphore", "msg": "message_queue"}
_SPOOLED = re.compile(r"cluster(\d+)\.(?:proc(\d+))?|condor_submit\.(\d+)\.")


@operation
def scratch(execute: List[str], spool: List[str]) -> List[Dict[str, Any]]:
    rows = []
    for folder in execute:
        for path in (os.path.join(folder, name) for name in sorted(os.listdir(folder))):
            job, tag = job_in(path) if os.path.isdir(path) else UNKNOWN
            rows.append({"path": path, "job": job, "tag": tag})
    for folder in spool:
        os.listdir(folder)  # glob() would take a missing folder for an empty one
        # Jobs' files lie under CLUSTER % 10000 and PROC % 10000. Those folders may stay.
        hashed = glob.escape(folder) + "/[0-9]*/"
        for path in sorted(glob.glob(hashed + "c*") + glob.glob(hashed + "[0-9]*/c*")):
            match = _SPOOLED.match(os.path.basename(path))
            if match:
                job = "{}.{}".format(match.group(1) or match.group(3), match.group(2) or 0)
                rows.append({"path": path, "job": job, "tag": None})
    return rows


def _came_with_home(path: str, model: str) -> bool:
    """Whether useradd copied it from `model`, which an upgrade may have changed since."""
    try:
        if os.path.islink(path):
            return os.readlink(path) == os.readlink(model)
        if os.path.isdir(path):
            inner = ((os.path.join(path, name), os.path.join(model, name)) for name in os.listdir(path))
            return os.path.isdir(model) and all(_came_with_home(*pair) for pair in inner)
        return filecmp.cmp(path, model, shallow=False) or os.stat(path).st_mtime < os.stat(model).st_mtime
    except OSError:
        return False


def _owned(folder: str, uids: Set[int]) -> Iterator[Dict[str, Any]]:
    try:
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        try:
            uid = entry.stat(follow_symlinks=False).st_uid
        except FileNotFoundError:
            continue
        if uid in uids:
            yield {"kind": "file", "name": entry.path, "account": account_name(uid)}
        elif entry.is_dir(follow_symlinks=False) and not os.path.ismount(entry.path):
            yield from _owned(entry.path, uids)


def _accounts(pattern: str) -> List[pwd.struct_passwd]:
    """A directory service may list none of its accounts, and still answer for one by name."""
    found = pwd.getpwall()
    for name in pattern.replace("\\", "").split("|"):
        with contextlib.suppress(KeyError):
            found.append(pwd.getpwnam(name))
    return [account for account in found if re.fullmatch(pattern, account.pw_name)]


@operation
def belongings(accounts: str) -> List[Dict[str, Any]]:
    matching = _accounts(accounts)
    if not matching:
        raise RuntimeError("no account matches " + accounts)
    os.listdir("/tmp")
    uids = {account.pw_uid for account in matching}
    homes = {account.pw_dir for account in matching if account.pw_dir != "/"}.difference(_WRITABLE)
    rows = [row for folder in _WRITABLE for row in _owned(folder, uids)]
    for home in sorted(homes):
        for row in _owned(home, uids):
            if not _came_with_home(row["name"], os.path.join(_SKELETON, os.path.relpath(row["name"], home))):
                rows.append(row)
    for name, kind in _IPC.items():
        with open("/proc/sysvipc/" + name) as table:
            header, *objects = (line.split() for line in table)
        for fields in objects:
            uid = int(fields[header.index("uid")])
            if uid in uids:
                rows.append({"kind": kind, "name": fields[1], "account": account_name(uid)})
    return rows
