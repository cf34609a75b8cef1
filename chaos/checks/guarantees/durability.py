"""The output of a job that was reported finished is whole, and an acknowledged submission survives."""

from collections.abc import Iterator

from chaos.checks import codes
from chaos.checks.account import Account, Job
from chaos.checks.rules.proofs import folded, shown
from chaos.logs.job_life import Logged
from chaos.model.case import Ending, Submission
from chaos.model.events import Code
from chaos.model.evidence import Evidence
from chaos.model.excuses import LOG_RESOLUTION
from chaos.model.findings import Finding
from chaos.model.snapshot import Ad
from chaos.model.storage import LostWrites, Use

_TOKEN = 66
"""The bytes of a token and of the line breaks around it."""


def check(evidence: Evidence) -> Iterator[Finding]:
    account = Account.of(evidence)
    for submission in evidence.case.submissions:
        jobs = account.jobs_of(submission)
        yield from folded(_whole(evidence, submission))
        yield from folded(_after_cuts(evidence, submission, jobs))
        yield from folded(_survived(account, submission, jobs))


def _whole(evidence: Evidence, submission: Submission) -> Iterator[Finding]:
    """An output that lacks its token is for the check of results."""
    for task, token in submission.tasks.items() if submission.output_size else ():
        file, wanted = f"{submission.folder}/{task}.out", submission.output_size
        path, output = evidence.folder / file, evidence.case.outputs.get(file)
        if not path.is_file() or path.read_bytes().split()[-1:] != [token.encode()]:
            continue
        if output is None:
            yield codes.OUTPUT_UNMEASURED(f"Only the end of {file} was looked at.")
        elif output.padding != wanted or output.size < wanted + _TOKEN:
            yield codes.OUTPUT_NOT_WHOLE(
                f"{file} ends with its token, but has {output.size:,} bytes, of which the first "
                f"{output.padding:,} are right. The job wrote {wanted:,} before its token."
            )


def _first_report(jobs: list[Job], submission: Submission, lost: LostWrites) -> tuple[Job, Logged] | None:
    """Of a user's own jobs, any may have written the file."""
    name = lost.file.removeprefix(f"{submission.folder}/").rpartition(".")[0]
    own = [job for job in jobs if name in (job.dag_node, f"job{job.id.proc}")] if submission.tasks else []
    ends = [(job, end) for job in own or jobs if not job.is_dagman for end in job.life.of(Code.TERMINATED)]
    return min(ends, key=lambda one: one[1].time, default=None)


def _after_cuts(evidence: Evidence, submission: Submission, jobs: list[Job]) -> Iterator[Finding]:
    for cut in evidence.case.power_cuts:
        for lost in (one for one in cut.lost if one.file.startswith(f"{submission.folder}/")):
            name, kept = shown(lost.file.encode()), lost.kept or 0
            if lost.use is Use.EVENT_LOG:
                summary = f"The power cut took {lost.size - kept:,} of the {lost.size:,} bytes of {name}."
                yield codes.EVENTS_LOST_IN_CUT(summary, node=cut.node, time=cut.time)
            elif (
                lost.use is Use.OUTPUT
                and lost.lasting
                and lost.size
                and (report := _first_report(jobs, submission, lost))
            ):
                job, end = report
                yield codes.OUTPUT_LOST(
                    f"job {job.name} was reported finished, but the power cut left {kept:,} of the "
                    f"{lost.size:,} bytes of {name}, and nothing wrote it again.",
                    node=cut.node,
                    job=job.name,
                    time=cut.time,
                    proofs=[job.proof(end.event)],
                )


def _is_a_canary(evidence: Evidence, ad: Ad) -> bool:
    """A schedd that has lost its queue gives the same numbers out again."""
    return f"/{evidence.case.tag}/canary" in str(ad.get("Iwd", ""))


def _acknowledged(evidence: Evidence, submission: Submission, jobs: list[Job]) -> Iterator[str]:
    """By the last snapshot. A factory may never make its later jobs, and a parallel job goes by its first."""
    asked = (evidence.after.time if evidence.after else 0) - LOG_RESOLUTION
    yield from (job.name for job in jobs if any(one.time < asked for one in job.life.of(Code.SUBMIT)))
    all_made = evidence.case.ending is Ending.DRAINED and not any(job.removal or job.queued for job in jobs)
    for cluster, procs in submission.clusters:
        made = procs if submission.kind == "vanilla" and all_made else 1
        yield from (f"{cluster}.{proc}" for proc in range(made))


def _survived(account: Account, submission: Submission, jobs: list[Job]) -> Iterator[Finding]:
    logs, known = account.logs, {job.name: job for job in jobs}
    if logs.queue is None or not logs.history:
        return  # the check of results says that they couldn't be read
    for name in dict.fromkeys(_acknowledged(account.evidence, submission, jobs)):
        job, ad = known.get(name), logs.queue.get(name) or logs.history.get(name)
        if ad and not _is_a_canary(account.evidence, ad):
            continue
        if job and job.life.of(Code.TERMINATED, Code.ABORTED):
            continue
        submits = job.life.of(Code.SUBMIT)[:1] if job else []
        yield codes.SUBMISSION_LOST(
            f"job {name} was accepted, and has vanished: it never ended, and neither the queue nor the "
            "history has it.",
            job=name,
            proofs=[job.proof(one.event) for one in submits if job],
        )
