"""The part of the `jobs` check that looks at what is still in the queue."""

from collections.abc import Iterator

from chaos.checks.rules.proofs import shown
from chaos.checks.rules.snapshots import failure
from chaos.model.case import Ending, Role
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity, doubt
from chaos.model.snapshot import SCHEDULER_UNIVERSE, Ad, JobStatus, job_id

CHECK = "jobs"
_NEEDS_A_SHADOW = (JobStatus.RUNNING, JobStatus.SUSPENDED)


def check(evidence: Evidence) -> Iterator[Finding]:
    if evidence.after is None or evidence.after.queue is None:
        yield doubt(CHECK, "probe_failed", f"The queue couldn't be read: {failure(evidence, 'queue')}")
        return
    for ad in evidence.after.queue:
        # A DAGMan that doesn't end is for the `dag` check.
        if ad["JobUniverse"] != SCHEDULER_UNIVERSE or ad["JobStatus"] == JobStatus.HELD:
            yield _unfinished(evidence, ad)


def _no_shadow(evidence: Evidence) -> bool:
    assert evidence.after is not None
    states = [evidence.after.nodes.get(node.name) for node in evidence.nodes(Role.SUBMIT)]
    return all(s and s.processes and all(p.name != "condor_shadow" for p in s.processes) for s in states)


def _may_fit_no_slot(evidence: Evidence, ad: Ad) -> bool:
    own_file = not any(submission.tasks for submission in evidence.case.submissions)
    rejected = str(ad.get("LastRejMatchReason", "")).startswith("no match found")
    return not ad.get("NumShadowStarts") and (own_file or rejected)


def _unfinished(evidence: Evidence, ad: Ad) -> Finding:
    case, job, status = evidence.case, job_id(ad), JobStatus(ad["JobStatus"])
    state = status.name.lower().replace("_", " ")

    def error(code: str, summary: str, advice: str, bug: str | None = None) -> Finding:
        timing = not code.endswith("without_shadow")
        return Finding(
            CHECK, Severity.ERROR, code, summary, job=job, advice=advice, known_bug=bug, timing=timing
        )

    expired = case.ending is Ending.TIMERS_EXPIRED or (case.ending is Ending.DRAINED and case.settled)
    if status is JobStatus.HELD and (expired or not case.faults):
        reason = shown(str(ad.get("HoldReason", "")).encode())
        return error("held", f"job {job} is on hold: {reason}", "Mend the cause, then run condor_release.")
    if not expired:
        return doubt(
            CHECK, "unfinished", f"job {job} was still {state} when the harness stopped waiting.", job=job
        )
    if status in _NEEDS_A_SHADOW and _no_shadow(evidence):
        bug = "known_bugs/suspended_without_shadow" if status is JobStatus.SUSPENDED else None
        advice = "Nothing will ever move it on. condor_hold and condor_release make it idle again."
        return error(
            f"{state}_without_shadow", f"job {job} is {state} in the queue, but has no shadow.", advice, bug
        )
    if status is JobStatus.IDLE and (case.shared or _may_fit_no_slot(evidence, ad)):
        summary = f"job {job} stayed idle. Does the pool have a free slot that meets its requirements?"
        return doubt(CHECK, "never_matched", summary, job=job)
    what = "was removed, but is still in the queue" if status is JobStatus.REMOVED else f"is still {state}"
    summary = f"job {job} {what}, and the pool's timers have all expired."
    return error("stuck", summary, "condor_q -better-analyze, SchedLog and ShadowLog show what it waits for.")
