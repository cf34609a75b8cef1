"""The evidence of the known bugs that leave a slot unusable."""

import re

from chaos.checks.rules.run_logs import RunLogs
from chaos.model.findings import Finding
from chaos.model.snapshot import NodeState

_CHANGE_OF_STATE = re.compile(rb" slot\d+(_\d+)?: (?:Changing state.* -> (\w+)(?:/\w+)?|Slot .*, deleting)\n")


def _nodes(run: RunLogs, finding: Finding) -> list[str]:
    """A job that waits, or a canary, names no execute node."""
    executing = [node.name for node in run.evidence.case.nodes if "execute" in node.roles]
    return [finding.node] if finding.node in executing else executing


def frozen_without_starter(run: RunLogs, finding: Finding) -> bool:
    """A cgroup of v1 is still frozen, and holds a process whose starter has died."""
    after = run.evidence.after
    for state in (after.nodes.get(name, NodeState()) for name in _nodes(run, finding)) if after else ():
        frozen = (one for one in state.holdings or () if one.frozen and "/freezer/" in one.path)
        orphans = {process.pid for process in state.processes or () if process.ppid == 1}
        if any(orphans.intersection(one.pids) for one in frozen):
            return True
    return False


def matched_for_ever(run: RunLogs, finding: Finding) -> bool:
    """A partitionable slot is Matched, and the negotiator's notice was its last change of state."""
    slots = (run.evidence.after.slots if run.evidence.after else None) or ()
    machines = {node.machine.lower(): node.name for node in run.evidence.case.nodes}
    for ad in (ad for ad in slots if ad.get("PartitionableSlot") and ad.get("State") == "Matched"):
        node, slot = machines.get(ad["Machine"].lower(), ""), re.escape(ad["Name"].partition("@")[0])
        changes = re.findall(rf" {slot}: State change: (.*)".encode(), run.text(node, "StartLog"))
        if node in _nodes(run, finding) and b"match notification protocol successful" in changes[-1:]:
            return True
    return False


def log_ended_in_a_slots_removal(run: RunLogs, finding: Finding) -> bool:
    """The startd died of SIGSEGV, and its last lines gave up a dynamic slot that it never deleted."""
    lives = run.text(finding.node or "", "StartLog").split(b"(CONDOR_STARTD) STARTING UP")
    last = (change for life in lives for change in _CHANGE_OF_STATE.findall(life)[-1:])
    left = any(dynamic and state in (b"Owner", b"Unclaimed", b"Delete") for dynamic, state in last)
    return left and finding.daemon == "startd" and "(signal 11)" in finding.summary
