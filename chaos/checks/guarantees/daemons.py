"""All daemons are back, and a canary runs. daemon_logs.py reads their logs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from chaos.checks.rules.snapshots import node_probes
from chaos.model.case import Ending
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity, doubt
from chaos.model.snapshot import Process

CHECK = "daemons"
_LASTING = ("master", "collector", "negotiator", "schedd", "startd", "shared_port", "procd")


def _running(processes: Sequence[Process]) -> Counter[str]:
    """Without the workers that a daemon forks."""
    names = {process.pid: process.name for process in processes}
    own = (process.name for process in processes if names.get(process.ppid) != process.name)
    return Counter(name.removeprefix("condor_") for name in own if name.removeprefix("condor_") in _LASTING)


def all_back(evidence: Evidence) -> Iterator[Finding]:
    for probe in node_probes(evidence, CHECK, "processes"):
        if isinstance(probe, Finding):
            continue  # `processes` reports it
        node, before, after = probe
        had, has = _running(before), _running(after)
        if not had:
            yield doubt(CHECK, "probe_failed", "no daemon was seen, even before the faults.", node=node.name)
        for daemon in had - has:
            advice = "MasterLog says whether it was started, and its own log why it ended."
            summary = f"the {daemon} isn't running."
            yield Finding(
                CHECK, Severity.ERROR, "daemon_down", summary, node.name, advice=advice, daemon=daemon
            )


def closing_canary(evidence: Evidence) -> Iterator[Finding]:
    canary = evidence.case.closing_canary
    if canary is None:
        if evidence.case.ending is Ending.DRAINED and evidence.case.settled:
            yield doubt(CHECK, "no_closing_canary", "No closing canary was run.")
    elif not canary.finished:
        summary = f"The pool no longer runs a simple job: {canary.detail}"
        if evidence.case.shared:  # other people may have taken the slots
            yield doubt(CHECK, "canary_failed", summary)
        else:
            advice = "Read SchedLog and NegotiatorLog from the end."
            yield Finding(CHECK, Severity.ERROR, "canary_failed", summary, advice=advice)
