"""Undoes a fault from the node itself when its time is up, whatever became of the harness."""

import contextlib
import os
import time
from typing import Any, Callable, Dict, List

from chaos.hosts.remote.serve import OPERATIONS, operation, real_seconds

MARKERS = "/run/htcondor-chaos" if os.geteuid() == 0 else "/var/lib/htcondor-chaos/expiries"


def detach(work: Callable[[], None]) -> None:
    """Run `work` in a process that outlives the agent and holds none of its files."""
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if os.fork() == 0:
            null = os.open(os.devnull, os.O_RDWR)
            for number in (0, 1, 2):
                os.dup2(null, number)
            os.closerange(3, 1024)
            work()
    finally:
        os._exit(0)


def marker(name: str) -> str:
    os.makedirs(MARKERS, exist_ok=True)
    return os.path.join(MARKERS, name)


@operation
def expire(name: str, actions: List[Dict[str, Any]], seconds: float) -> None:
    """`seconds` count from the last renewal."""
    armed = marker(name)
    open(armed, "w").close()

    def watch() -> None:
        renewed, deadline = None, float("inf")
        while real_seconds() < deadline:
            stamp = os.stat(armed).st_mtime_ns  # cancelled, if this raises
            if stamp != renewed:
                renewed, deadline = stamp, real_seconds() + seconds
            time.sleep(0.5)
        os.unlink(armed)  # first, so that no later renewal can succeed
        for action in actions:
            with contextlib.suppress(Exception):  # the other actions are still due
                OPERATIONS[action["op"]](**action["args"])

    detach(watch)


@operation
def renew_expiry(name: str) -> bool:
    """False if it is too late."""
    try:
        os.utime(marker(name))
    except FileNotFoundError:
        return False
    return True


@operation
def cancel_expiry(name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(marker(name))
