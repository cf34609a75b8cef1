"""A pool that was kept from running meets timeouts that are the harness's doing, not HTCondor's."""

from collections.abc import Sequence
from dataclasses import replace

from chaos.model.case import CaseRecord
from chaos.model.findings import Finding, Severity, doubt

HARMLESS = 2.0
"""Up to this many pool seconds, a lag has never been seen to change an outcome."""
STARVED = 5.0
"""From here on, nothing that the run shows can be trusted."""


def allow_for_lag(findings: Sequence[Finding], case: CaseRecord) -> list[Finding]:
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
