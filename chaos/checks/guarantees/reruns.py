"""The part of the `jobs` check that wants a cause for each lost run, each hold and each overlap."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from chaos.checks import codes
from chaos.checks.account import Account, Cause, Job, Run, Why
from chaos.checks.rules.proofs import shown
from chaos.logs.job_life import gist
from chaos.model.case import Attempt, Promise
from chaos.model.events import Code
from chaos.model.excuses import LOG_RESOLUTION, Effect
from chaos.model.findings import Finding

OVERLAP_SLACK = 3.0
"""A job beats every half second, and nodes' clocks differ a little."""


def findings(account: Account) -> Iterator[Finding]:
    promises = set(account.evidence.case.promises)
    for job in account.jobs:
        found = [one for run, cause in job.losses.items() if (one := _rerun(job, run, cause, promises))]
        yield from {one.code: one for one in reversed(found)}.values()
        yield from _holds(job)
    if Promise.RECONNECT in promises:
        yield from _reconnections(account)
    yield from _overlaps(account)


def _rerun(job: Job, run: Run, cause: Cause | None, promises: set[Promise]) -> Finding | None:
    why, after = cause.why if cause else None, job.runs[job.runs.index(run) + 1]
    # The promises are about work on execute nodes, and DAGMan does none.
    promises = set() if job.under_the_schedd else promises
    strict = Promise.NO_RERUN in promises
    if cause and why is Why.ASKED:
        code, rest = codes.RETRIED, "as it asks."
    elif strict or (Promise.ONLY_VICTIMS_RERUN in promises and why in (None, Why.TROUBLE)):
        because = f" It lost a run to {cause.what}." if cause and why is not Why.TROUBLE else ""
        code, rest = codes.RERUN, f"though it should have kept running.{because}"
    elif cause is None:
        code, rest = codes.UNEXPLAINED_RERUN, "and no fault explains it."
    elif why is Why.POLICY:
        code, rest = codes.PREEMPTED, f"by the site's policy: {cause.what}."
    elif why is Why.TROUBLE:
        code, rest = codes.RERUN_AFTER_TROUBLE, f"after {cause.what}."
    else:
        return None
    events = (run.closing, *(one.event for one in after.events[:1]))
    proofs = [cause.proof if cause else None, *(job.proof(event) for event in events if event)]
    who = f"DAGMan, job {job.name}," if job.is_dagman else f"job {job.name}"
    summary = f"{who} started {len(job.runs)} times, {rest}"
    return code(summary, job=job.name, proofs=dict.fromkeys(proofs), time=after.start)


def _holds(job: Job) -> Iterator[Finding]:
    for (event, time), cause in job.holds.items() if not job.queued else ():
        if cause is None or cause.why is Why.POLICY:
            reason = shown(gist(event).removeprefix("Job was held.").encode())
            code = codes.PREEMPTED if cause else codes.WAS_HELD
            yield code(
                f"job {job.name} was on hold for a while: {reason}",
                job=job.name,
                proofs=[job.proof(event)],
                time=time,
            )


def _reconnections(account: Account) -> Iterator[Finding]:
    victims = {
        job
        for recovery in account.recoveries
        for job, run in recovery.victims
        # One that only just began, or just ended, had nothing to reconnect to.
        if (job.name in recovery.fault.victims or run.start + LOG_RESOLUTION < (recovery.fault.start or 0))
        and not job.under_the_schedd
    }
    for job in (job for job in account.jobs if job in victims):
        # DAGMan's own log and a parallel job's leave reconnects out, so there a single start has to do.
        silent = job.life.file.endswith(".nodes.log") or job.life.parallel
        if not job.life.of(Code.RECONNECTED) and not (silent and len(job.runs) < 2):
            for event, time in job.life.of(Code.TERMINATED)[:1]:
                summary = f"job {job.name} never reconnected to its starter."
                yield codes.NOT_RECONNECTED(summary, job=job.name, proofs=[job.proof(event)], time=time)


def together(first: Attempt, second: Attempt) -> tuple[float, float]:
    """For how long both were alive at once, and from when."""
    return max(
        (min(a[1], b[1]) - max(a[0], b[0]), max(a[0], b[0])) for a in first.alive for b in second.alive
    )


def _overlaps(account: Account) -> Iterator[Finding]:
    """The tries of one DAG node are one task, whatever their clusters."""
    runs = {
        id(one): (job, run) for job in account.jobs for run, records in job.records.items() for one in records
    }
    tasks = defaultdict(list)
    for record in (record for record in account.evidence.case.attempts if record.alive):
        owner = runs[id(record)][0].submission.name if id(record) in runs else record.job
        tasks[owner, record.task].append(record)
    for (_, task), copies in tasks.items():
        for first, second in combinations(sorted(copies, key=lambda one: one.alive), 2):
            seconds, since = together(first, second)
            if seconds > OVERLAP_SLACK and not (
                id(first) in runs and _cut_off(account, *runs[id(first)], since)
            ):
                nodes = f"{first.node} and {second.node}"
                summary = f"job {first.job} ({task}) ran on {nodes} at once for {seconds:.0f} s."
                yield codes.RAN_TWICE_AT_ONCE(summary, job=first.job, time=since)


def _cut_off(account: Account, job: Job, run: Run, since: float) -> bool:
    """Whether a fault cut the earlier copy off, shortly before both were alive."""
    return bool(account.logs.tickets.find(Effect.OVERLAP, replace(job.subject(run), last=since, shown=since)))
