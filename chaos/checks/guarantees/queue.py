"""The part of the `jobs` check that looks at what is still in the queue."""

from collections.abc import Iterator

from chaos.checks import codes
from chaos.checks.account import Account
from chaos.checks.rules.proofs import shown
from chaos.checks.rules.snapshots import failure
from chaos.model.case import Ending
from chaos.model.events import Code
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import SCHEDULER_UNIVERSE, Ad, JobStatus, job_id

CHECK = "jobs"
_NEEDS_A_SHADOW = (JobStatus.RUNNING, JobStatus.SUSPENDED)


def check(evidence: Evidence) -> Iterator[Finding]:
    if evidence.after is None or evidence.after.queue is None:
        yield codes.PROBE_FAILED[CHECK](f"The queue couldn't be read: {failure(evidence, 'queue')}")
        return
    for ad in evidence.after.queue:
        # A DAGMan that doesn't end is for the `dag` check.
        dagman = ad.get("JobUniverse") == SCHEDULER_UNIVERSE and any(
            one.dag for one in evidence.case.submissions
        )
        if ad.get("JobStatus") not in list(JobStatus):
            yield codes.BROKEN_AD(f"job {job_id(ad)} is in the queue, but has no JobStatus.", job=job_id(ad))
        elif not dagman or ad["JobStatus"] == JobStatus.HELD or _ended(evidence, ad):
            yield _unfinished(evidence, ad)


def _ended(evidence: Evidence, dagman: Ad) -> bool:
    """Whether it is in the queue though its end has been logged."""
    jobs = Account.of(evidence).jobs
    return (
        evidence.case.settled
        and any(job.name == job_id(dagman) and job.life.of(Code.TERMINATED) for job in jobs)
        and evidence.case.ending is Ending.DRAINED
    )


def _no_shadow(evidence: Evidence, job: str) -> bool:
    assert evidence.after is not None
    logs = Account.of(evidence).logs
    states = [evidence.after.nodes.get(node.name) for node in logs.nodes_of_schedd(logs.schedd_of(job))]
    return all(s and s.processes and all(p.name != "condor_shadow" for p in s.processes) for s in states)


def _may_fit_no_slot(evidence: Evidence, ad: Ad) -> bool:
    own_file = not any(submission.tasks for submission in evidence.case.submissions)
    rejected = str(ad.get("LastRejMatchReason", "")).startswith("no match found")
    return not ad.get("NumShadowStarts") and (own_file or rejected)


def _unfinished(evidence: Evidence, ad: Ad) -> Finding:
    case, job, status = evidence.case, job_id(ad), JobStatus(ad["JobStatus"])
    state = status.name.lower().replace("_", " ")
    expired = case.ending is Ending.TIMERS_EXPIRED or (case.ending is Ending.DRAINED and case.settled)
    if status is JobStatus.HELD and (expired or not case.faults):
        return codes.HELD(f"job {job} is on hold: {shown(str(ad.get('HoldReason', '')).encode())}", job=job)
    if not expired:
        return codes.UNFINISHED_JOB(f"job {job} was still {state} when the harness stopped waiting.", job=job)
    if status in _NEEDS_A_SHADOW and _no_shadow(evidence, job):
        return codes.WITHOUT_SHADOW[state](f"job {job} is {state} in the queue, but has no shadow.", job=job)
    if status is JobStatus.IDLE and (case.shared or _may_fit_no_slot(evidence, ad)):
        summary = f"job {job} stayed idle. Does the pool have a free slot that meets its requirements?"
        return codes.NEVER_MATCHED(summary, job=job)
    what = "was removed, but is still in the queue" if status is JobStatus.REMOVED else f"is still {state}"
    return codes.STUCK(f"job {job} {what}, and the pool's timers have all expired.", job=job)
