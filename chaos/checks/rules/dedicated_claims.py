"""Reads why the dedicated scheduler kept the claims of a job whose shadow had exited."""

import math
import re

from chaos.checks.rules.run_logs import RunLogs
from chaos.logs import stamps
from chaos.model.case import NodeRecord, Role

CHECK_DELAY = 2
"""It looks when this many whole seconds have begun since a shadow's exit."""
_IN_A_ROW = 3
_LINE = rb"(?m)^(%b) (?:\S+ )?" % stamps.PATTERN
_STEPS = re.compile(
    _LINE + rb"(?:(In DedicatedScheduler::reaper)"
    rb"|DedicatedScheduler::deallocMatchRec|Resource \S+ has been unused for (\d{1,9}))"
)
_RELEASE_UNREAD = re.compile(_LINE + rb"condor_read\(\): timeout reading .*\n.*\n.* Can't read ClaimId")


def _second(run: RunLogs, stamp: bytes, node: NodeRecord) -> int:
    return int(run.time(stamps.parse(stamp), node) or 0)


def _last_freeing(run: RunLogs) -> tuple[int, int]:
    """When the last job's shadow exited, and the result of `missed_check`."""
    began = took = 0
    for stamp, reaped, unused in _STEPS.findall(run.sched_log):
        time = _second(run, stamp, run.access_point)
        if reaped:
            began, took = time, 0
        elif began and not unused:
            took = time - began
        elif began and time - began - int(unused) >= took:
            took = 0
    return began, took


def missed_check(run: RunLogs) -> int:
    """How many seconds it took to free the last job's claims, unless it has released the last of them since.

    Claims that were freed in the very second of the look don't count as unused, and no other look follows.
    """
    return _last_freeing(run)[1]


def release_failed(run: RunLogs) -> bool:
    """Whether it did look at the last job's claims, and couldn't release one."""
    return b"ERROR in releaseClaim" in run.sched_log.rpartition(b"DedicatedScheduler::deallocMatchRec")[2]


def reused_when_dead(run: RunLogs) -> bool:
    """Whether each of its last shadows couldn't start, and left a claim that couldn't be released."""
    last = run.sched_log.rsplit(b"In DedicatedScheduler::reaper", _IN_A_ROW)[1:]
    return sum(b"with status 108" in one and b"ERROR in releaseClaim" in one for one in last) == _IN_A_ROW


def deadlocked(run: RunLogs) -> bool:
    """Whether a startd spent that time waiting for the rest of a command from the schedd."""
    began, took = _last_freeing(run)
    timeouts = (
        _second(run, stamp, node)
        for node in run.evidence.nodes(Role.EXECUTE)
        for stamp in _RELEASE_UNREAD.findall(run.text(node.name, "StartLog"))
    )
    # The schedd's own timeout is as long, and may end a second sooner.
    return took > 0 and any(began <= time <= began + took + 1 for time in timeouts)


def under_a_fault(run: RunLogs) -> bool:
    """Whether a fault was in force during that time."""
    began, took = _last_freeing(run)
    faults = run.evidence.case.faults
    return any(one.start <= began + took and began <= (one.end or math.inf) for one in faults if one.start)
