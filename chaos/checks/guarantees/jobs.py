"""Each job completes once with the expected result; none is stuck, held, or running twice at once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, pairwise

from chaos.checks.guarantees import queue
from chaos.checks.job_stories import Story, stories
from chaos.checks.rules.proofs import folded
from chaos.checks.rules.run_logs import RunLogs
from chaos.model.case import Attempt, Promise, Submission
from chaos.model.events import Code, Event
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect
from chaos.model.findings import Finding, Severity, doubt

CHECK = "jobs"
_OVERLAP_SLACK = 3.0
"""A job beats every half second, and nodes' clocks differ a little."""


def check(evidence: Evidence) -> Iterator[Finding]:
    run = RunLogs(evidence)
    yield from folded(queue.check(evidence))
    if evidence.job_history is None:
        yield doubt(CHECK, "probe_failed", "The history couldn't be read.")
    elif not evidence.job_history:
        yield doubt(CHECK, "probe_failed", "The history is empty, though it must hold at least the canary.")
    for submission in evidence.case.submissions:
        yield from folded(_submission(run, submission))
    yield from folded(_overlaps(evidence))


def _error(code: str, summary: str, story: Story, event: Event, advice: str) -> Finding:
    proofs = (story.proof(event),)
    return Finding(
        CHECK, Severity.ERROR, code, summary, job=story.job, proofs=proofs, advice=advice, time=event.time
    )


def _submission(run: RunLogs, submission: Submission) -> Iterator[Finding]:
    told = list(stories(run, submission))
    dagman = f"{submission.cluster}.0" if submission.dag else None
    tries = defaultdict(list)
    for story in told:
        tries[story.file, story.dag_node or story.job].append(story)
    # The schedd removes the nodes of a DAGMan that has left the queue, and the rest never start.
    abandoned = any(story.job == dagman and _ended_by_a_fault(run, story) for story in told)
    ended = {story.dag_node for story in told if story.of(Code.TERMINATED)}
    cut_short = {task for task in submission.tasks if abandoned and task not in ended}
    for *earlier, last in tries.values():
        for story in (*earlier, last):
            if story.job != dagman:
                yield from _starts(run.evidence, story)
            yield from _holds(run, story)
        if _excused_end(run, last) or (abandoned and last.of(Code.ABORTED)):
            cut_short.add(last.dag_node or last.job)
        # In a user's DAG a POST script may redeem a node, so DAGMan's status decides.
        elif last.job != dagman and (submission.tasks or not submission.dag):
            yield from _result(last)
    for story in told:
        if story.job == dagman and not cut_short:
            yield from _result(story)
    if submission.tasks and not any(job.startswith(f"{submission.cluster}.") for job in run.queue or ()):
        yield from _tokens(run, submission, cut_short, {s.dag_node or s.job for s in told if s.failure})


def _ended_by_a_fault(run: RunLogs, story: Story) -> bool:
    """One that was aimed at this very job."""
    excuses = run.evidence.excuses(Effect.JOB_FAILURE)
    return bool(story.failure) and any(excuse.job == story.job for excuse in excuses)


def _excused_end(run: RunLogs, story: Story) -> bool:
    if story.of(Code.ABORTED) and run.evidence.excused(Effect.REMOVAL, story.job):
        return True
    ends = story.of(Code.TERMINATED)
    # A parallel job reports the status of rank 0 alone, so another rank's failure shows only in its token.
    suspect = story.failure or (ends and story.parallel)
    return bool(suspect) and _met_a_fault(run, story, Effect.JOB_FAILURE, ends[-1])


def _met_a_fault(run: RunLogs, story: Story, effect: Effect, event: Event) -> bool:
    """Whether the run that led to `event` met a fault that excuses it. The event itself may come later."""
    starts = [start for start in story.of(Code.EXECUTE) if start.line < event.line] or [event]
    first, last = _time(run, starts[-1]), _time(run, event)
    return any(
        excuse.job in (None, story.job)
        and (excuse.spans(None) if first is None or last is None else excuse.overlaps(first, last))
        for excuse in run.evidence.excuses(effect)
    )


def _time(run: RunLogs, event: Event) -> float | None:
    return None if event.time is None else event.time - run.access_point.utc_offset


def _result(story: Story) -> Iterator[Finding]:
    if failure := story.failure:
        event, status = failure
        yield _error(
            "failed", f"job {story.job} ended with {status}.", story, event, "Its error file may say why."
        )
    elif story.of(Code.ABORTED) and not story.of(Code.TERMINATED):
        summary = f"job {story.job} was removed, and no fault removed it."
        yield _error("removed", summary, story, story.of(Code.ABORTED)[0], "The event gives the reason.")


def _holds(run: RunLogs, story: Story) -> Iterator[Finding]:
    for event in story.of(Code.HELD):
        if not _met_a_fault(run, story, Effect.HOLD, event) and not run.queued(story.job):
            summary = f"job {story.job} was on hold for a while."
            yield Finding(
                CHECK, Severity.WARNING, "was_held", summary, job=story.job, proofs=(story.proof(event),)
            )


def _starts(evidence: Evidence, story: Story) -> Iterator[Finding]:
    promises, starts = evidence.case.promises, story.of(Code.EXECUTE)
    victim = any(story.job in fault.victims for fault in evidence.case.faults if fault.confirmed)
    if victim and Promise.RECONNECT in promises and story.of(Code.TERMINATED) and not _reconnected(story):
        summary = f"job {story.job} never reconnected to its starter."
        yield _error(
            "not_reconnected", summary, story, story.of(Code.TERMINATED)[0], "Read its lines in ShadowLog."
        )
    if (runs := _runs(evidence, story)) < 2:
        return
    summary = f"job {story.job} started {runs} times"
    advice = "Its work so far was lost. ShadowLog says why the earlier run ended."
    excused = evidence.excused(Effect.RERUN, story.job)
    found = _error("rerun", f"{summary}, though it should have kept running.", story, starts[-1], advice)
    if Promise.NO_RERUN in promises or (Promise.ONLY_VICTIMS_RERUN in promises and not excused):
        yield found
    elif not excused:
        summary = f"{summary}, and no fault explains it."
        yield replace(found, severity=Severity.WARNING, code="unexplained_rerun", summary=summary)


def _runs(evidence: Evidence, story: Story) -> int:
    """A shadow may repeat the execute event after a reconnect, so the job's own record has the last word."""
    if len(starts := story.of(Code.EXECUTE)) < 2:
        return len(starts)
    own = [attempt.task for attempt in evidence.case.attempts if attempt.job == story.job]
    if own:
        return max(map(own.count, own))
    codes = [event.code for event in story.events]
    return len(starts) - sum(pair == (Code.RECONNECTED, Code.EXECUTE) for pair in pairwise(codes))


def _reconnected(story: Story) -> bool:
    """DAGMan's own log and a parallel job's leave reconnects out, so there a single start has to do."""
    silent = story.file.endswith(".nodes.log") or story.parallel
    return bool(story.of(Code.RECONNECTED)) or (silent and len(story.of(Code.EXECUTE)) < 2)


def _job_of(submission: Submission, task: str) -> str:
    """The name that the task's story goes by."""
    if submission.dag:
        return task
    return f"{submission.cluster}.{task.removeprefix('job') if submission.kind == 'vanilla' else 0}"


def _tokens(run: RunLogs, submission: Submission, cut_short: set[str], failed: set[str]) -> Iterator[Finding]:
    """The second witness: what each job itself returned and recorded."""
    evidence = run.evidence
    if run.queue is None:
        return
    stopped = cut_short | failed
    for parent, child in submission.dag.edges if submission.dag else ():  # they are in order of depth
        if parent in stopped:
            stopped.add(child)
    completed = {attempt.task for attempt in evidence.case.attempts if attempt.completed}
    for task, token in submission.tasks.items():
        name = _job_of(submission, task)
        if name in cut_short or (name in stopped and name not in failed):
            continue
        file, job = f"{submission.folder}/{task}.out", None if submission.dag else name
        path = evidence.folder / file
        if not path.is_file() or path.read_bytes().split()[-1:] != [token.encode()]:
            if name not in failed and (path.is_file() or file not in evidence.case.files):
                summary = f"{task} left the queue, but {file} doesn't end with its token."
                advice = "The job didn't finish, or its input or output was damaged on the way."
                bug = "known_bugs/parallel_evicted_rank" if submission.kind == "parallel" else None
                yield Finding(
                    CHECK, Severity.ERROR, "wrong_output", summary, job=job, advice=advice, known_bug=bug
                )
        elif task not in completed and name not in failed:
            yield doubt(
                CHECK, "no_attempt_record", f"{task} returned its token, but no node has its record.", job=job
            )


def _overlap(first: Attempt, second: Attempt) -> float:
    return max(min(a[1], b[1]) - max(a[0], b[0]) for a in first.alive for b in second.alive)


def _overlaps(evidence: Evidence) -> Iterator[Finding]:
    tasks = defaultdict(list)
    for attempt in evidence.case.attempts:
        tasks[attempt.job, attempt.task].append(attempt)
    for (job, task), attempts in tasks.items():
        for first, second in combinations(attempts, 2):
            seconds = _overlap(first, second)
            if seconds > _OVERLAP_SLACK and not evidence.excused(Effect.OVERLAP, job):
                summary = (
                    f"job {job} ({task}) ran on {first.node} and {second.node} at once for {seconds:.0f} s."
                )
                advice = (
                    "Both copies may write the same files. Check that the nodes agree on the job's lease."
                )
                yield Finding(CHECK, Severity.ERROR, "ran_twice_at_once", summary, job=job, advice=advice)
