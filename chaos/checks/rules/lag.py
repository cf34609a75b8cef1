"""A pool that was kept from running meets timeouts that are the harness's doing, not HTCondor's."""

from collections.abc import Sequence
from dataclasses import replace

from chaos.checks import codes
from chaos.checks.rules import kept_claims
from chaos.checks.rules.dedicated_claims import (
    CHECK_DELAY,
    deadlocked,
    missed_check,
    release_failed,
    under_a_fault,
)
from chaos.checks.rules.run_logs import RunLogs
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity

HARMLESS = 2.0
"""Up to this many pool seconds, a lag has never been seen to change an outcome."""
STARVED = 5.0
"""From here on, nothing that the run shows can be trusted."""


def _outran_the_dedicated_scheduler(evidence: Evidence) -> bool:
    """A missed check is HTCondor's fault only if its cause would have held on a real clock too.

    A long delay is no proof of that, since a fast clock also multiplies the work of a startd's timers.
    """
    clock, run = evidence.case.clock, RunLogs(evidence)
    # One second is enough: a line is stamped before the claim's own time is taken.
    if clock == 1 or release_failed(run) or not (took := missed_check(run)):
        return False
    return not (deadlocked(run) or (took >= CHECK_DELAY * clock and under_a_fault(run)))


def allow_for_lag(findings: Sequence[Finding], evidence: Evidence) -> list[Finding]:
    case = evidence.case
    kept = [f for f in findings if f.code == "claim_held"] + kept_claims.consequences(findings, evidence)
    if kept and _outran_the_dedicated_scheduler(evidence):
        summary = f"At {case.clock:g}x the schedd missed its check for unused claims. Try a lower --clock."
        softened = (replace(f, severity=Severity.WARNING) if f in kept else f for f in findings)
        findings = [codes.STARVED(summary), *softened]
    if case.lag is None:
        unmeasured = case.clock > 1 and case.submissions
        return [
            *findings,
            *([codes.LAG_UNKNOWN("The lag wasn't measured.")] if unmeasured else []),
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
    return [codes.STARVED(summary), *softened]
