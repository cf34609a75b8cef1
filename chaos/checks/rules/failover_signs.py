"""The evidence of the known bugs of failover."""

import math
import re

from chaos.checks.rules.run_logs import RunLogs
from chaos.logs import stamps
from chaos.model.case import Role
from chaos.model.duties import Standing
from chaos.model.findings import Finding

_UNANSWERED = re.compile(
    rb"(?m)^(%b) .*timeout reading .*\n(?:.*\n){1,4}.*cannot start command HAD_" % stamps.PATTERN
)
_AT_ONCE = 10
_BEFORE = 60


def lock_taken_from_a_live_master(run: RunLogs, finding: Finding) -> bool:
    """One master found the lock on the spool expired, and the other's schedd lived on beside its own."""
    case = run.evidence.case
    for group in (group for group in case.topology.groups if group.daemon == "schedd"):
        expired = any(b"Expired lock found" in run.text(node, "MasterLog") for node in group.nodes)
        turns = [turn for turn in case.turns if turn.node in group.nodes and turn.standing is Standing.ACTIVE]
        both = any(a.node != b.node and a.first <= b.first < a.last for a in turns for b in turns)
        if expired and both and finding.daemon not in ("negotiator", "collector", "had", "replication"):
            return True
    return False


def hads_blocked_each_other(run: RunLogs, finding: Finding) -> bool:
    """Just before, with both managers up and in reach, each HAD waited in vain for the other's answer."""
    if finding.time is None or finding.daemon not in ("negotiator", None):
        return False
    managers = run.evidence.nodes(Role.MANAGER)
    names = {node.name for node in managers}
    faults = [fault for fault in run.evidence.case.faults if fault.node in names and fault.start]
    waits = [
        (node.name, time)
        for node in managers
        for stamp in _UNANSWERED.findall(run.text(node.name, "HADLog"))
        if (time := run.time(stamps.parse(stamp), node)) is not None
        and finding.time - _BEFORE <= time <= finding.time + _BEFORE
        and not any((one.start or 0) <= time <= (one.end or math.inf) + _AT_ONCE for one in faults)
    ]
    return any(
        one != other and abs(first - second) <= _AT_ONCE for one, first in waits for other, second in waits
    )
