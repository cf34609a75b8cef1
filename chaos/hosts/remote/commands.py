"""Programs on the node, HTCondor's own among them."""

import os
import pwd
import re
import shutil
import signal
import subprocess
import time
from typing import Any, Dict, List, Optional

from chaos.hosts.remote.processes import note_execute_folders
from chaos.hosts.remote.serve import operation, real_seconds

_SETTING = re.compile(r"^([\w.]+) = ?(.*)$", re.MULTILINE)


@operation
def run(
    argv: List[str], seconds: float, user: Optional[str] = None, cwd: Optional[str] = None
) -> Dict[str, Any]:
    account = pwd.getpwnam(user) if user else None

    def become() -> None:
        if account and account.pw_uid != os.getuid():
            os.initgroups(account.pw_name, account.pw_gid)
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)

    deadline = real_seconds() + seconds
    child = subprocess.Popen(
        argv,
        cwd=cwd,
        env=dict(os.environ, HOME=account.pw_dir, USER=account.pw_name) if account else None,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=become if account else None,  # noqa: PLW1509 (`user=` needs Python 3.9)
        start_new_session=True,
    )
    while real_seconds() < deadline:
        try:
            out, err = child.communicate(timeout=1)
        except subprocess.TimeoutExpired:
            continue
        return {
            "status": child.returncode,
            "stdout": out.decode(errors="replace"),
            "stderr": err.decode(errors="replace"),
        }
    os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    raise RuntimeError("{} didn't end within {:g} s".format(argv[0], seconds))


@operation
def must(argv: List[str]) -> str:
    """The output of a program that has to succeed."""
    result = run(argv, 25)
    if result["status"] != 0:
        raise RuntimeError("{}: {}".format(argv[0], (result["stderr"] + result["stdout"]).strip()[-800:]))
    return str(result["stdout"])


@operation
def facts() -> Dict[str, Any]:
    config = dict(_SETTING.findall(must(["condor_config_val", "-dump", "-expand"])))
    if "LOG" not in config:
        raise RuntimeError("condor_config_val printed no LOG")
    note_execute_folders([value for name, value in config.items() if name.upper().endswith("EXECUTE")])
    version = config.get("CONDOR_VERSION") or must(["condor_version"]).split()[1]
    return {
        "version": version,
        "config": config,
        "utc_offset": time.localtime().tm_gmtoff,
        "now": time.time(),
    }


@operation
def now() -> float:
    return time.time()


@operation
def unusable_tools(trials: List[List[str]]) -> Dict[str, str]:
    """Runs each command, which changes nothing, and says by program why it fails."""
    found = {}
    for argv in trials:
        if not shutil.which(argv[0]):
            found[argv[0]] = "isn't installed"
            continue
        result = run(argv, 25)
        if result["status"] != 0:
            found[argv[0]] = "fails ({})".format(" ".join(result["stderr"].split())[:200])
    return found


@operation
def remove_firewall_table(name: str) -> None:
    if shutil.which("nft"):  # or else no table was made
        # Adding it first makes the removal idempotent.
        must(["nft", "add table inet {0}; delete table inet {0}".format(name)])


@operation
def remove_bandwidth_limit(device: str, handle: str) -> None:
    if shutil.which("tc") and " {} root".format(handle) in must(["tc", "qdisc", "show", "dev", device]):
        must(["tc", "qdisc", "del", "dev", device, "root"])
