"""Finds the cause of each lost run, hold, failure and removal."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from chaos.checks.account.job import NOTICING, STARTING, Cause, Job, Why
from chaos.checks.rules.proofs import proof, shown
from chaos.checks.rules.run_logs import RunLogs
from chaos.checks.rules.tickets import Subject, Ticket
from chaos.logs.daemon import Hit
from chaos.logs.job_life import Logged, Run, gist
from chaos.model.events import Code, Event
from chaos.model.excuses import LOG_RESOLUTION, Effect
from chaos.model.findings import Severity

PLANNED_FAILURE = "return value 75"
"""What the first try of a node returns in a built-in DAG with retries."""
_HOLD_CODE = re.compile(r"\bCode (\d+) Subcode")
_HOLDS = {
    # The job's own expressions, `hold = true`, spooling, and its limits of time.
    **dict.fromkeys((3, 15, 16, 46, 47), Why.ASKED),
    # The startd's WANT_HOLD, SYSTEM_PERIODIC_HOLD, and a limit of memory or disk.
    **dict.fromkeys((21, 26, 34), Why.POLICY),
}
_EXPRESSION = re.compile(r"The (job attribute|system macro) \w+ expression")


def explain(logs: RunLogs, jobs: Sequence[Job], trouble: Mapping[str, Sequence[Hit]]) -> None:
    for job in jobs:
        for run in job.runs[:-1]:
            restart = _restart(logs, job, run) if job.under_the_schedd else None
            job.losses[run] = restart or (None if job.is_dagman else _loss(logs, job, run))
            if job.losses[run] is None:
                job.losses[run] = _outage(logs, job, run) or _trouble(logs, job, run, trouble)
        states = job.life.of(Code.HELD, Code.RELEASED, Code.EXECUTE)
        for before, hold in zip([None, *states], states, strict=False):
            # Each proc of a parallel job may log the same hold.
            if hold.event.code == Code.HELD and not (before and before.event.code == Code.HELD):
                ticket = logs.tickets.use(Effect.HOLD, _exposure(logs, job, hold))
                job.holds[hold] = _by(ticket) or _by_expression(job, hold.event)
        job.cut_short = _cut_short(logs, job)
    _follow_dagmans(jobs)


def _by(ticket: Ticket | None, why: Why = Why.FAULT) -> Cause | None:
    fault = ticket.fault if ticket else None
    return Cause(why, f"step {fault.step}, {fault.kind} on {fault.node}", fault) if fault else None


def _by_expression(job: Job, event: Event) -> Cause | None:
    code, expression = _HOLD_CODE.search(event.text), _EXPRESSION.search(event.text)
    if event.code == Code.HELD:
        why = _HOLDS.get(int(code[1])) if code else None
    elif event.code == Code.EVICTED and (expression or "and was requeued" in event.text):
        why = Why.POLICY if expression and expression[1] == "system macro" else Why.ASKED
    else:
        why = None
    return Cause(why, shown(gist(event).encode()), proof=job.proof(event)) if why else None


def _loss(logs: RunLogs, job: Job, run: Run) -> Cause | None:
    ends = (
        one.event for one in run.events if one.event is run.closing or one.time <= job.until(run) + STARTING
    )
    stated = next(filter(None, (_by_expression(job, event) for event in ends)), None)
    if stated and stated.why is Why.ASKED:
        return stated
    ticket = logs.tickets.use(Effect.RERUN, job.subject(run, lost=True))
    return _by(ticket) or stated or _preemption(logs, job, run)


def _restart(logs: RunLogs, job: Job, run: Run) -> Cause | None:
    """DAGMan's own expression has it started again after a crash, so that isn't taken for its wish."""
    subject = replace(
        job.subject(run, lost=True), daemon="dagman" if job.is_dagman else "schedd", delay=NOTICING
    )
    return _by(logs.tickets.use(Effect.RESTART, subject) or logs.tickets.use(Effect.RERUN, subject))


def _preemption(logs: RunLogs, job: Job, run: Run) -> Cause | None:
    for node in (node for node in logs.evidence.case.nodes if node.name in run.nodes):
        slots = {stay.slot for stay in run.stays.values() if stay.node == node.name}
        for log in logs.daemon_logs(node):
            for slot, what, message in log.activity.decisions if log.activity else ():
                time = logs.time(message.stamp, node)
                during = time is not None and run.start - LOG_RESOLUTION <= time <= job.until(run)
                if during and (not slot or slots & {slot, ""}):
                    return Cause(
                        Why.POLICY,
                        f"{what} on {node.name}",
                        proof=proof(log.file, message.line, message.text),
                    )
    return None


def _outage(logs: RunLogs, job: Job, run: Run) -> Cause | None:
    return _by(logs.tickets.use(Effect.DISCONNECT, job.subject(run, lost=True)), Why.TROUBLE)


def _trouble(logs: RunLogs, job: Job, run: Run, trouble: Mapping[str, Sequence[Hit]]) -> Cause | None:
    """That error is a finding of its own, so the run that it cost needn't be a second one."""
    names = (*logs.evidence.case.topology.group_of(job.id.schedd), *run.nodes)
    for node in (node for node in logs.evidence.case.nodes if node.name in names):
        for hit in trouble[node.name]:
            time = logs.time(hit.stamp, node)
            during = time is not None and run.start - STARTING <= time <= job.until(run) + STARTING
            if during and hit.entry.severity is Severity.ERROR and hit.job in (None, job.name):
                what = f"the {hit.daemon or 'daemon'} on {node.name} {hit.entry.what}"
                return Cause(Why.TROUBLE, what, proof=proof(hit.file, hit.line, hit.text))
    return None


def _exposure(logs: RunLogs, job: Job, event: Logged) -> Subject:
    """The run that led to the event, or else the wait since the event before it."""
    run = next((run for run in job.runs if event in run.events), None)
    if run and event.time <= job.until(run) + STARTING:
        return replace(job.subject(run), last=event.time)
    others = (Code.SUBMIT, Code.RELEASED, Code.EXECUTE)
    since = max((one.time for one in job.life.of(*others) if one.time <= event.time), default=event.time)
    said = " ".join(one.event.text.lower() for one in job.life.events if since <= one.time <= event.time)
    named = [node.name for node in logs.evidence.case.nodes if f"@{node.machine.lower()}" in said]
    return Subject(since, event.time, named or None, job.name, access_point=job.id.schedd)


def _cut_short(logs: RunLogs, job: Job) -> Cause | None:
    if aborted := next(iter(job.life.of(Code.ABORTED)), None):
        subject = replace(_exposure(logs, job, aborted), first=job.life.events[0].time, nodes=None)
        if cause := _by(logs.tickets.use(Effect.REMOVAL, subject)):
            return cause
    ends, failure = job.life.of(Code.TERMINATED), job.failure
    # A parallel job reports the status of rank 0 alone, so another rank's failure shows only in its token.
    if not failure and not (ends and job.life.parallel):
        return None
    records = job.records.get(job.runs[-1], []) if job.runs else []
    status = failure[1] if failure else ""
    if status == PLANNED_FAILURE and job.submission.tasks and job.dag_node and not records:
        return Cause(Why.ASKED, "its first try fails on purpose")
    if records and all(record.completed for record in records) and status.startswith("return"):
        return None  # it did all of its work, so the status is its own
    return _by(logs.tickets.use(Effect.JOB_FAILURE, _exposure(logs, job, ends[-1])))


def _follow_dagmans(jobs: Sequence[Job]) -> None:
    """The schedd removes the nodes of a DAGMan that has left the queue."""
    gone = {job.id.cluster: job for job in jobs if job.under_the_schedd}
    for job in jobs:
        root = job.submission.cluster if job.submission.dag and not job.is_root else None
        dagman = gone.get(job.ad.get("DAGManJobId", root))
        if job.removal and not job.cut_short and dagman and dagman.cut_short:
            job.cut_short = dagman.cut_short
