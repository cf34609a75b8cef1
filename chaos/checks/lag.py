"""A pool that was kept from running meets timeouts that are the harness's doing, not HTCondor's."""

import re
from collections.abc import Sequence
from dataclasses import replace

from chaos.model.case import Role
from chaos.model.evidence import Evidence, log_folder
from chaos.model.findings import Finding, Severity, doubt

HARMLESS = 2.0
"""Up to this many pool seconds, a lag has never been seen to change an outcome."""
STARVED = 5.0
"""From here on, nothing that the run shows can be trusted."""


_PARALLEL_END = re.compile(
    rb"(\d\d):(\d\d):(\d\d)\S* (?:\S+ )?(In DedicatedScheduler::reaper|DedicatedScheduler::deallocMatchRec)"
)
_CLAIM_CHECK_DELAY = 2


def _outran_the_dedicated_scheduler(evidence: Evidence) -> bool:
    """It looks for unused claims 2 s after a parallel job ends, and never again if it was busy until then.

    That is HTCondor's fault if the work took as long in real time, and the accelerated clock's if not.
    """
    began = took = 0
    for node in evidence.nodes(Role.SUBMIT):
        path = log_folder(evidence.folder, node.name) / "SchedLog"
        for *stamp, what in _PARALLEL_END.findall(path.read_bytes() if path.is_file() else b""):
            time = int(stamp[0]) * 3600 + int(stamp[1]) * 60 + int(stamp[2])
            began = time if what.startswith(b"In") else began
            took = (time - began) % 86400
    return _CLAIM_CHECK_DELAY <= took < _CLAIM_CHECK_DELAY * evidence.case.clock


def allow_for_lag(findings: Sequence[Finding], evidence: Evidence) -> list[Finding]:
    case = evidence.case
    if any(f.code == "claim_held" for f in findings) and _outran_the_dedicated_scheduler(evidence):
        summary = f"At {case.clock:g}x the schedd missed its check for unused claims. Try a lower --clock."
        softened = (replace(f, severity=Severity.WARNING) if f.code == "claim_held" else f for f in findings)
        findings = [doubt("evidence", "starved", summary), *softened]
    if case.lag is None:
        unmeasured = case.clock > 1 and case.submissions
        return [
            *findings,
            *([doubt("evidence", "lag_unknown", "The lag wasn't measured.")] if unmeasured else []),
        ]
    starved = case.lag >= STARVED

    def suspect(finding: Finding) -> bool:
        return finding.severity is Severity.ERROR and (starved or finding.timing)

    if case.lag <= HARMLESS or not (starved or any(map(suspect, findings))):
        return list(findings)
    rate = max(1, int(case.clock * HARMLESS / case.lag / 1.5))
    remedy = f"Try --clock {rate}, or fewer --jobs" if case.clock > 1 else "Try again on a quieter machine"
    summary = f"The clock was starved: the pool lagged by {case.lag:.1f} s at {case.clock:g}x. {remedy}."
    softened = (replace(f, severity=Severity.WARNING) if suspect(f) else f for f in findings)
    return [doubt("evidence", "starved", summary), *softened]
