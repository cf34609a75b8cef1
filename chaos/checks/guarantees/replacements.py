"""Replacing a node in a rolling upgrade costs no job its run, unless the job ran there."""

from collections.abc import Iterator

from chaos.checks import codes
from chaos.checks.account import Account
from chaos.checks.rules.tickets import Subject, Tickets
from chaos.model.case import Attempt
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect
from chaos.model.findings import Finding

REPLACE_NODE = "replace_node"
_SILENCE = 30.0


def _is_lost(evidence: Evidence, attempt: Attempt) -> bool:
    """One that is still running when a case is cut short hasn't completed either."""
    if attempt.completed or not attempt.alive:
        return False
    starts = (
        other.alive[0][0] for other in evidence.case.attempts if other.job == attempt.job and other.alive
    )
    silent = evidence.after is not None and attempt.alive[-1][1] < evidence.after.time - _SILENCE
    return silent or max(starts) > attempt.alive[0][0]


def check(evidence: Evidence) -> Iterator[Finding]:
    """Step by step, since in the end every job has been excused one new start or another."""
    steps = [(fault.start, fault) for fault in evidence.case.faults if fault.start is not None]
    for attempt in evidence.case.attempts:
        if not _is_lost(evidence, attempt):
            continue
        # A job beats twice a second, so its last beat may come just before the step that ends it.
        fault = next((fault for start, fault in reversed(steps) if start <= attempt.alive[-1][1] + 1), None)
        if fault is None or fault.kind != REPLACE_NODE:
            continue
        first, last = attempt.alive[0][0], attempt.alive[-1][1] + 1
        schedd = attempt.schedd or Account.of(evidence).logs.schedd_of(attempt.job)
        subject = Subject(first, last, [attempt.node], attempt.job, access_point=schedd)
        if not Tickets([fault], evidence.case).find(Effect.RERUN, subject):
            summary = f"job {attempt.job} lost its run on {attempt.node} when {fault.node} was replaced."
            yield codes.LOST_TO_UPGRADE(summary, job=attempt.job, time=attempt.alive[-1][1])
