"""The witnesses of each run agree, and none of them is missing."""

from collections.abc import Iterator
from dataclasses import replace

from chaos.checks import codes
from chaos.checks.account import Account, Job, Run
from chaos.checks.account.job import NOTICING
from chaos.checks.rules.proofs import folded
from chaos.checks.rules.tickets import Subject
from chaos.logs.daemon import daemon_of_file
from chaos.model.case import Attempt
from chaos.model.events import Code
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect
from chaos.model.findings import Finding
from chaos.model.job_id import JobId

_CLOCKS_APART = 5
_UPSETS = (
    Effect.RERUN,
    Effect.DISCONNECT,
    Effect.RESTART,
    Effect.LOST_EVENT,
    Effect.LOST_RECORD,
    Effect.REMOVAL,
)
"""Any of them may keep a daemon from writing down what it had just seen."""
_BYSTANDERS = ("dagman", "collector", "negotiator")


def check(evidence: Evidence) -> Iterator[Finding]:
    account = Account.of(evidence)
    served = _served(account)
    yield from folded(found for job in account.jobs for found in _job(account, job, served))
    yield from folded(_strangers(account))


def _upset(account: Account, subject: Subject) -> bool:
    tickets = (one for one in account.logs.tickets.of(*_UPSETS) if one.excuse.daemon not in _BYSTANDERS)
    return any(ticket.fits(replace(subject, daemon=ticket.excuse.daemon)) for ticket in tickets)


def _job(account: Account, job: Job, served: dict[tuple[str, str], set[str]]) -> Iterator[Finding]:
    for run in job.runs:
        around = replace(job.subject(run), first=run.start - NOTICING, last=run.start + NOTICING)
        if job.life.events and not run.events and not _upset(account, around):
            nodes = ", ".join(sorted(run.nodes))
            summary = f"job {job.name} ran on {nodes}, and {job.life.file} doesn't show that run."
            yield codes.RUN_NOT_LOGGED(summary, job=job.name, time=run.start)
        for record in job.records.get(run, ()):
            if what := _odd_record(account, job, run, record):
                yield codes.RECORD_DISAGREES(
                    f"by its own record, job {job.name} {what}.", node=record.node, job=job.name
                )
        if not job.under_the_schedd and run.outcome in ("completed", "failed"):
            yield from _silent_logs(account, job, run, served)
    if job.life.events and job.ad and not job.queued:
        yield from _starts(account, job)
    elif not job.life.events and job.ad.get("DAGManJobId", job.submission.cluster) != job.submission.cluster:
        yield from _node_of_a_sub_dag(account, job)


def _node_of_a_sub_dag(account: Account, job: Job) -> Iterator[Finding]:
    """A DAGMan that begins anew, as one that is retried does, empties its log."""
    logs, queued = account.logs, job.ad.get("QDate", 0)
    emptied = (logs.time(log.dagman.truncation.stamp) for log in logs.dagman_logs() if log.dagman.truncation)
    erased = any(time is None or queued <= time for time in emptied)
    if not (job.queued or erased or logs.may_lose_events(job.name, None, None)):
        summary = (
            f"Job {job.name} of a sub-DAG has no events in any log, and the history says that it is gone."
        )
        yield codes.NO_EVENTS(summary, job=job.name)


def _starts(account: Account, job: Job) -> Iterator[Finding]:
    counted, whole = job.ad.get("NumJobStarts", 0), job.life.of(Code.EXECUTE)
    life = Subject(job.life.events[0].time, job.life.events[-1].time, None, job.name)
    if (job.life.of(Code.TERMINATED) and not job.runs) or counted > max(len(job.runs), len(whole)):
        odd = not account.logs.tickets.find(Effect.LOST_EVENT, life)
    else:
        # The schedd hears of a start a little later, so a run that was lost may go uncounted.
        odd = not counted and bool(job.life.of(Code.TERMINATED)) and not _upset(account, life)
    if odd:
        summary = (
            f"job {job.name} started {counted} times by the history, and {len(job.runs)} times by the logs."
        )
        yield codes.STARTS_DISAGREE(summary, job=job.name, proofs=[job.proof(one.event) for one in whole[:2]])


def _odd_record(account: Account, job: Job, run: Run, record: Attempt) -> str | None:
    first, last, gate = record.alive[0][0], record.alive[-1][1], account.gate_opened
    if record.completed and job.ad.get("ChaosGated") and gate is not None and last < gate - _CLOCKS_APART:
        return f"finished {gate - last:.0f} s before it was let through the gate"
    if run.outcome == "completed" and run.events and run.end is not None and last > run.end + _CLOCKS_APART:
        return f"was still running {last - run.end:.0f} s after its end was logged"
    early = run.events and first < run.start - 2 * _CLOCKS_APART
    if early and not _upset(account, replace(job.subject(run), first=first, last=run.start)):
        return f"began {run.start - first:.0f} s before its start was logged"
    return None


def _served(account: Account) -> dict[tuple[str, str], set[str]]:
    """By node and daemon, the jobs that its logs say anything of."""
    found: dict[tuple[str, str], set[str]] = {}
    for node in account.evidence.case.nodes:
        name = account.evidence.case.topology.primary_of(node.name)
        for log in account.logs.daemon_logs(node):
            jobs = log.activity.jobs if log.activity else ()
            found.setdefault((name, daemon_of_file(log.file) or ""), set()).update(jobs)
    return found


def _silent_logs(
    account: Account, job: Job, run: Run, served: dict[tuple[str, str], set[str]]
) -> Iterator[Finding]:
    nodes = run.nodes & {node.name for node in account.evidence.case.nodes}
    places = [(job.id.schedd, "schedd"), (job.id.schedd, "shadow")]
    places += [(node, daemon) for node in sorted(nodes) for daemon in ("startd", "starter")]
    for node, daemon in places:
        jobs = served.get((node, daemon), set())
        said = job.name in jobs or (
            job.life.parallel and any(one.startswith(f"{job.id.cluster}.") for one in jobs)
        )
        group = account.evidence.case.topology.group_of(node)
        if not said and not account.logs.tickets.log_was_full(group, run.start - NOTICING, job.until(run)):
            summary = (
                f"no log of the {daemon} says anything of job {job.name}, so its trouble could go unseen."
            )
            yield codes.LOG_SILENT(summary, node=node, job=job.name, daemon=daemon)


def _strangers(account: Account) -> Iterator[Finding]:
    """Records that carry the case's tag, of jobs that no other witness knows."""
    known = {job.id.cluster if job.life.parallel else job.name for job in account.jobs}
    for record in account.evidence.case.attempts:
        cluster = JobId.parse(record.job).cluster
        if not record.task.startswith("canary") and not known & {record.job, cluster}:
            summary = (
                f"job {record.job} ({record.task}) ran, and neither the history nor an event log has it."
            )
            if not account.logs.may_lose_events_between(None, record.alive[0][0], record.alive[-1][1]):
                yield codes.RUN_NOT_LOGGED(summary, node=record.node, job=record.job)
