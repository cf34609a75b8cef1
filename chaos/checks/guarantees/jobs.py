"""Each job completes once, with the expected result; none is stuck, held, or running twice at once."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from chaos.checks import codes
from chaos.checks.account import Account, Job
from chaos.checks.guarantees import queue, reruns
from chaos.checks.rules.proofs import folded, shown
from chaos.logs.job_life import gist
from chaos.model.case import Submission
from chaos.model.events import Code
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding

CHECK = "jobs"


def check(evidence: Evidence) -> Iterator[Finding]:
    account = Account.of(evidence)
    yield from folded(queue.check(evidence))
    if evidence.job_history is None:
        yield codes.PROBE_FAILED[CHECK]("The history couldn't be read.")
    elif not evidence.job_history:
        yield codes.PROBE_FAILED[CHECK]("The history is empty, though it must hold at least the canary.")
    yield from folded(reruns.findings(account))
    for submission in evidence.case.submissions:
        yield from folded(_submission(account, submission))


def _submission(account: Account, submission: Submission) -> Iterator[Finding]:
    jobs = account.jobs_of(submission)
    tries = defaultdict(list)
    for job in jobs:
        tries[job.dag_node if submission.dag and not job.is_root else job.name].append(job)
    cut_short = {str(name) for name, (*_, last) in tries.items() if last.stopped_by_a_fault}
    cut_short |= {
        node.name for node in account.dag_nodes if node.submission == submission and node.lost_script
    }
    # The schedd removes the nodes of a DAGMan that has left the queue, and the rest never start.
    if any(job.is_root and job.cut_short for job in jobs):
        cut_short |= submission.tasks.keys() - {job.dag_node for job in jobs if job.life.of(Code.TERMINATED)}
    for job in jobs:
        # In a user's DAG a POST script may redeem a node, so DAGMan's word decides.
        judged = not cut_short if job.is_root else bool(submission.tasks) or not submission.dag
        if judged and not job.cut_short:
            yield from _result(job)
    if account.logs.queue is not None and not any(job.queued and not job.dag_node for job in jobs):
        failed = {str(name) for name, (*_, last) in tries.items() if last.failure}
        yield from _tokens(account.evidence, submission, cut_short, failed)
        if not cut_short and not failed:
            yield from _outputs(account.evidence, submission)


def _result(job: Job) -> Iterator[Finding]:
    if failure := job.failure:
        (event, time), status = failure
        yield codes.FAILED(
            f"job {job.name} ended with {status}.", job=job.name, proofs=[job.proof(event)], time=time
        )
    elif removal := job.removal:
        reason = shown(gist(removal.event).removeprefix("Job was aborted.").encode())
        summary = f"job {job.name} was removed, and no fault removed it: {reason}"
        yield codes.REMOVED(summary, job=job.name, proofs=[job.proof(removal.event)], time=removal.time)


def _job_of(submission: Submission, task: str) -> str:
    """The name that the task's job goes by."""
    if submission.dag:
        return task
    return f"{submission.cluster}.{task.removeprefix('job') if submission.kind == 'vanilla' else 0}"


def _tokens(
    evidence: Evidence, submission: Submission, cut_short: set[str], failed: set[str]
) -> Iterator[Finding]:
    """What each of the harness's own jobs returned and recorded."""
    stopped = cut_short | failed
    for parent, child in submission.dag.edges if submission.dag else ():  # they are in order of depth
        if parent in stopped:
            stopped.add(child)
    completed = _completed(Account.of(evidence).jobs_of(submission))
    for task, token in submission.tasks.items():
        name = _job_of(submission, task)
        if name in stopped:
            continue
        file, job = f"{submission.folder}/{task}.out", None if submission.dag else name
        path = evidence.folder / file
        if not path.is_file() or path.read_bytes().split()[-1:] != [token.encode()]:
            if path.is_file() or file not in evidence.case.files:
                yield codes.WRONG_OUTPUT(
                    f"{task} left the queue, but {file} doesn't end with its token.", job=job
                )
        elif task not in completed:
            yield codes.NO_ATTEMPT_RECORD(f"{task} returned its token, but no node has its record.", job=job)


def _completed(jobs: Sequence[Job]) -> set[str]:
    """The tasks whose job recorded that it finished, in a run that was that job's last."""
    last = (record for job in jobs for run in job.runs[-1:] for record in job.records.get(run, ()))
    return {record.task for record in last if record.completed}


def _outputs(evidence: Evidence, submission: Submission) -> Iterator[Finding]:
    """What the user said that their own jobs must return."""
    for name, pattern in submission.outputs.items():
        file = f"{submission.folder}/{name}"
        if not (path := evidence.folder / file).is_file():
            if file not in evidence.case.files:
                yield codes.WRONG_OUTPUT(f"the jobs left the queue, but {name} didn't come back.")
        elif not re.search(pattern.encode(), path.read_bytes(), re.MULTILINE):
            yield codes.WRONG_OUTPUT(
                f"the jobs left the queue, but the end of {name} doesn't match {pattern!r}."
            )
