"""Reads whether the dedicated scheduler missed its only look at the claims of an ended job, and why."""

import re

from chaos.checks.run_logs import RunLogs

CHECK_DELAY = 2
"""It looks when this many whole seconds have begun since a shadow's exit."""
_STEPS = re.compile(
    rb"(\d\d):(\d\d):(\d\d)\S* (?:\S+ )?(?:(In DedicatedScheduler::reaper)"
    rb"|DedicatedScheduler::deallocMatchRec|Resource \S+ has been unused for (\d{1,9}))"
)
_DAY = 86400
_STARTD_TIMEOUT = 20
_RELEASE_UNREAD = re.compile(rb"condor_read\(\): timeout reading .*\n.*\n.* Can't read ClaimId")


def missed_check(run: RunLogs) -> int:
    """How many seconds it took to free the last job's claims, unless it has released the last of them since.

    Claims that were freed in the very second of the look don't count as unused, and no other look follows.
    """
    began = took = 0
    for hours, minutes, seconds, reaped, unused in _STEPS.findall(run.sched_log):
        time = int(hours) * 3600 + int(minutes) * 60 + int(seconds)
        if reaped:
            began, took = time, 0
        elif not unused:
            took = (time - began) % _DAY
        elif (time - began) % _DAY - int(unused) >= took:
            took = 0
    return took


def deadlocked(run: RunLogs, node: str) -> bool:
    """Whether the check was missed while this startd and the schedd waited for each other."""
    # Stamps are whole seconds, and the startd may have begun to wait first.
    late = missed_check(run) >= _STARTD_TIMEOUT - 1
    return late and bool(_RELEASE_UNREAD.search(run.text(node, "StartLog")))
