"""Reads in SchedLog whether the dedicated scheduler missed its only look at the claims of an ended job."""

import re

from chaos.checks.run_logs import RunLogs

CHECK_DELAY = 2
"""It looks when this many whole seconds have begun since a shadow's exit."""
_STEPS = re.compile(
    rb"(\d\d):(\d\d):(\d\d)\S* (?:\S+ )?"
    rb"(In DedicatedScheduler::reaper|DedicatedScheduler::deallocMatchRec|Resource \S+ has been unused)"
)


def missed_check(run: RunLogs) -> int:
    """How many seconds it took to free the last job's claims, if it has released none since. Otherwise 0.

    Claims that were freed in the very second of the look don't count as unused, and no other look follows.
    """
    began = took = 0
    for *stamp, what in _STEPS.findall(run.sched_log):
        time = int(stamp[0]) * 3600 + int(stamp[1]) * 60 + int(stamp[2])
        began = time if what.startswith(b"In") else began
        took = 0 if what.startswith(b"Resource") else (time - began) % 86400
    return took
