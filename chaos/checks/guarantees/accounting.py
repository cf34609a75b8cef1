"""Durations and counters in the history are possible. These are warnings: the jobs themselves were fine."""

from collections.abc import Iterator
from dataclasses import replace

from chaos.checks import codes
from chaos.checks.rules.proofs import folded
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import PARALLEL_UNIVERSE, Ad, JobStatus, job_id

CHECK = "accounting"
_DURATIONS = (
    "RemoteWallClockTime",
    "CommittedTime",
    "CumulativeSuspensionTime",
    "CommittedSuspensionTime",
    "ActivationDuration",
    "ActivationSetupDuration",
    "ActivationExecutionDuration",
    "ActivationTeardownDuration",
)
_COUNTERS = ("NumJobStarts", "NumShadowStarts", "NumJobReconnects", "NumJobCompletions", "TotalSuspensions")
_SLACK = 60
"""The times come from the clocks of several machines."""


def check(evidence: Evidence) -> Iterator[Finding]:
    yield from folded(
        replace(codes.IMPOSSIBLE, name=f"impossible_{name}")(f"job {job_id(ad)} {what}.", job=job_id(ad))
        for ad in evidence.job_history or ()
        for name, what in _impossible(ad, evidence.case.ended)
    )


def _number(ad: Ad, name: str) -> float:
    value = ad.get(name, 0)
    return value if isinstance(value, int | float) else 0


def _impossible(ad: Ad, ended: float) -> Iterator[tuple[str, str]]:
    queued, completed = _number(ad, "QDate"), _number(ad, "CompletionDate")
    life = max(completed, _number(ad, "EnteredCurrentStatus")) - queued
    for name in _DURATIONS:
        # A parallel job may count a suspension once for each rank.
        per_rank = ad.get("JobUniverse") == PARALLEL_UNIVERSE and "Suspension" in name
        if _number(ad, name) < -_SLACK or _number(ad, name) > (life + _SLACK) * (1000 if per_rank else 1):
            yield name, f"was in the queue for {life:.0f} s, but its {name} is {_number(ad, name):.0f} s"
    for name in _COUNTERS:
        if _number(ad, name) < 0:
            yield name, f"has a {name} of {ad[name]}"
    if (
        ad.get("JobStatus") == JobStatus.COMPLETED
        and completed
        and not queued - _SLACK <= completed <= ended + _SLACK
    ):
        yield "CompletionDate", f"has a CompletionDate of {completed:.0f}, outside the case"
