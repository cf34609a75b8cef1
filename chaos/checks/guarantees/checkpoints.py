"""A job that has saved a checkpoint starts again from there."""

import re
from collections.abc import Iterator

from chaos.checks import codes
from chaos.checks.account import Account, Job, Run
from chaos.checks.rules.proofs import folded
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding

_UPLOAD = "Started transferring output files"


def check(evidence: Evidence) -> Iterator[Finding]:
    account = Account.of(evidence)
    jobs = (job for job in account.jobs if job.submission.checkpoints)
    yield from folded(found for job in jobs for found in _job(account, job))


def _job(account: Account, job: Job) -> Iterator[Finding]:
    saved, wanted = 0, job.submission.checkpoints
    for run in job.runs:
        records = job.records.get(run, ())
        for record in records:
            if record.resumed is None:
                summary = f"job {job.name} didn't record which checkpoint it began from."
                yield codes.NO_ATTEMPT_RECORD(summary, node=record.node, job=job.name)
            elif record.resumed < saved:
                start = f"checkpoint {record.resumed}" if record.resumed else "nothing"
                summary = f"job {job.name} had saved {saved} checkpoints, and started again from {start}."
                yield codes.CHECKPOINT_LOST(summary, node=record.node, job=job.name, time=run.start)
        # The starter restarts the job only after an upload, so all but the run's last one are over.
        reached = wanted if records else min(wanted, saved + max(0, _uploads(account, job, run) - 1))
        if not _uploads_upset(account, job, run):
            saved = max(saved, reached)


def _uploads(account: Account, job: Job, run: Run) -> int:
    later = min(
        (other.events[0].event.line for other in job.runs if other.events and other.start > run.start),
        default=float("inf"),
    )
    first = run.events[0].event.line if run.events else later
    events = (one.event for one in account.logs.events(job.life.file))
    return sum(one.job == job.name and first < one.line < later and _UPLOAD in one.text for one in events)


def _uploads_upset(account: Account, job: Job, run: Run) -> bool:
    """A fault was on, and the job's starter says that an upload failed. HTCondor then lets the job go on."""
    during = (
        fault.start is not None and fault.start <= job.until(run) and run.start <= (fault.end or float("inf"))
        for fault in account.evidence.case.faults
    )
    if not any(during):
        return False
    failed = re.compile(
        rb"universe job with ID: %b\s(?:(?!STARTING UP).)*?Failed to transfer checkpoint"
        % re.escape(job.name.encode()),
        re.DOTALL,
    )
    logs = ((stay.node, f"StarterLog.{stay.slot}") for stay in run.stays.values())
    return any(failed.search(account.logs.text(node, name)) for node, name in logs)
