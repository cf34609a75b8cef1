"""Starts and stops HTCondor, through its systemd unit where it has one."""

import contextlib
import os
import signal
import sys
import time
from typing import Dict, List, Optional, Set

from chaos.hosts.remote.commands import must
from chaos.hosts.remote.processes import processes
from chaos.hosts.remote.serve import operation, real_seconds

SERVICE_SECONDS = 180
"""The packaged unit gives a master 150 s to stop."""
_STAND_IN = "/etc/htcondor-chaos/unit.py"
"""In a container with `packaged_unit`, unit.py answers for systemd."""


def _masters() -> Set[int]:
    """A job may be a master too, as a glidein is."""
    return {row["pid"] for row in processes() if row["name"] == "condor_master" and not row["job"]}


def _systemctl() -> List[str]:
    if os.path.exists(_STAND_IN):
        return [sys.executable, "-I", "-S", _STAND_IN]
    return ["systemctl"] if os.path.isdir("/run/systemd/system") else []


def _unit() -> Optional[Dict[str, str]]:
    if not _systemctl():
        return None
    told = must([*_systemctl(), "show", "--property=LoadState,ActiveState,SubState,Result", "condor"])
    unit = dict(line.split("=", 1) for line in told.splitlines())
    return unit if unit["LoadState"] == "loaded" else None


def _ask_systemd(verb: str) -> None:
    must([*_systemctl(), "--no-block", verb, "condor"])


@operation
def start_condor() -> None:
    if _masters():
        return
    if _unit() is None:
        # The shell ends at once, which leaves the master to init and not to this agent.
        must(["/bin/sh", "-c", "condor_master -f </dev/null >/var/tmp/condor_master.out 2>&1 &"])
        return
    deadline, asked = real_seconds() + SERVICE_SECONDS, False
    while not _masters():
        unit = _unit() or {}
        waits = unit["SubState"] == "auto-restart"
        if real_seconds() > deadline or (asked and (waits or unit["ActiveState"] == "failed")):
            raise RuntimeError("the master didn't start ({Result}). See: journalctl -u condor".format(**unit))
        if not asked and unit["ActiveState"] not in ("active", "deactivating"):
            if unit["ActiveState"] == "failed":  # perhaps of too many starts
                must([*_systemctl(), "reset-failed", "condor"])
            # Up to systemd 256, `start` waits out the rest of RestartSec.
            _ask_systemd("restart" if waits else "start")
            asked = True
        time.sleep(0.5)


@operation
def keep_condor_down() -> None:
    """Calls off the restart that systemd plans for a master that has died."""
    if _unit():
        _ask_systemd("stop")


@operation
def stop_condor() -> None:
    """A fast shutdown."""
    deadline = real_seconds() + SERVICE_SECONDS
    keep_condor_down()
    told: Set[int] = set()
    while True:
        masters = _masters()
        stopped = (_unit() or {}).get("ActiveState", "inactive") in ("inactive", "failed")
        if stopped and not masters:
            return
        if real_seconds() > deadline:
            raise RuntimeError("condor_master didn't exit within {} s".format(SERVICE_SECONDS))
        if stopped:  # these are none of systemd's
            for pid in masters - told:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGQUIT)
            told |= masters
        time.sleep(0.5)
