"""Each job's events are legal and end, and agree with the queue, the history and the daemon logs."""

from collections.abc import Iterator
from dataclasses import replace

from chaos.checks.rules import event_rules
from chaos.checks.rules.event_rules import CHECK
from chaos.checks.rules.proofs import folded, proof
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.ledger import CLUSTER, NOOP_PROC, Job, key_of, stamp_of
from chaos.logs.reader import Log
from chaos.model.case import Submission
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity, doubt
from chaos.model.snapshot import PARALLEL_UNIVERSE, Ad, JobStatus

_FROM_A_LOST_EVENT = ("no_submit", "ran_while_held", "released_unheld", "wrong_title")


def check(evidence: Evidence) -> Iterator[Finding]:
    run = RunLogs(evidence)
    yield from folded(found for one in evidence.case.submissions for found in _submission(run, one))


def _submission(run: RunLogs, submission: Submission) -> Iterator[Finding]:
    for name in run.event_logs(submission):
        log = run.read(name)
        if log.unread or not log.ledger.events:
            why = f"can't be read ({log.unread})" if log.unread else "holds no events"
            yield doubt(CHECK, "no_event_log", f"The event log {name} {why}.")
            continue
        yield from _legal(run, log)
        yield from _ended(run, submission, log)
        yield from _all_there(run, submission, log)
        for job in log.ledger.jobs.values():
            if job.end and job.ids[1] not in (CLUSTER, NOOP_PROC) and not run.queued(job.id):
                yield from _agrees(run, submission, log, job)


def _legal(run: RunLogs, log: Log) -> Iterator[Finding]:
    for damage in log.damage:
        if not run.may_lose_events(None, stamp_of(damage.before), stamp_of(damage.after)):
            yield event_rules.damaged(log, damage)
    oddities = (
        odd
        for odd in log.ledger.oddities
        if not (odd.kind in _FROM_A_LOST_EVENT and run.may_lose_events(odd.job.id, None, stamp_of(odd.event)))
    )
    yield from event_rules.oddities(log, oddities)
    if not run.may_lose_events(None, None, None):
        yield from event_rules.unmaterialized(log)


def _parallel(run: RunLogs, submission: Submission, log: Log, cluster: int) -> bool:
    return (
        cluster in log.ledger.parallel
        or (submission.kind == "parallel" and cluster == submission.cluster)
        or run.history.get(f"{cluster}.0", {}).get("JobUniverse") == PARALLEL_UNIVERSE
    )


def _ended(run: RunLogs, submission: Submission, log: Log) -> Iterator[Finding]:
    for job in log.ledger.unended():
        cluster, proc = job.ids
        seen = stamp_of(job.last)
        if proc == CLUSTER:
            if run.queue is not None and not any(other.startswith(f"{cluster}.") for other in run.queue):
                found = event_rules.still_open(log, job, "condor_q -factory shows whether it is still there.")
                if not run.may_lose_events(None, seen, None):
                    yield replace(found, code="cluster_no_end", inconclusive=False)
        elif run.queued(job.id) or (proc > 0 and _parallel(run, submission, log, cluster)):
            continue
        elif witness := run.gone(submission, job.id, seen):
            if not run.may_lose_end(witness, seen):
                yield replace(event_rules.lost(log, job, witness), time=run.time(witness.stamp))
        elif run.queue is None:
            yield event_rules.still_open(log, job, "The queue couldn't be read; run the case again.")


def _all_there(run: RunLogs, submission: Submission, log: Log) -> Iterator[Finding]:
    """Jobs that are known from elsewhere have events here."""
    if log.file == submission.event_log:
        first = f"{submission.cluster}."
        expected = {f"{first}0"} | {job for job in run.history if job.startswith(first)}
        # A cluster that was removed early never made its later jobs.
        if not log.ledger.materialized and key_of(f"{first}{CLUSTER}") not in log.ledger.jobs:
            expected |= {f"{first}{proc}" for proc in range(1 if submission.dag else submission.procs)}
    elif submission.dag and log.file == submission.dag.nodes_log:
        expected = {job for job, ad in run.history.items() if ad.get("DAGManJobId") == submission.cluster}
        expected -= run.before_rescue(submission).keys()
    else:
        return
    for job in sorted(expected, key=key_of):
        cluster, proc = map(int, job.split("."))
        if key_of(job) in log.ledger.jobs or (proc > 0 and _parallel(run, submission, log, cluster)):
            continue
        witness = run.gone(submission, job, None)
        if witness and not run.may_lose_end(witness, None):
            summary = f"Job {job} has no events in {log.file}, and {witness.source} says that it is gone."
            advice = "Look in SchedLog and ShadowLog for a failed write."
            yield Finding(CHECK, Severity.ERROR, "no_events", summary, job=job, advice=advice, timing=False)


def _agrees(run: RunLogs, submission: Submission, log: Log, job: Job) -> Iterator[Finding]:
    ad = run.history.get(job.id)
    logged = job.outcome.decode().strip("()") or ("terminated" if job.terminated else "aborted")
    severity, code = Severity.ERROR, "history_disagrees"
    if ad is None:
        known = run.evidence.job_history is not None and run.queue is not None
        if not known or run.queued(f"{submission.cluster}.0") or run.may_lose_events(job.id, None, None):
            return
        severity, code, recorded = Severity.WARNING, "not_in_history", "no record of it"
    elif ad.get("JobStatus") == JobStatus.REMOVED:
        if b"009" in job.end:
            return
        # A removal that races the exit may leave only the terminate event.
        severity, recorded = Severity.WARNING, "it as removed"
    elif ad.get("JobStatus") != JobStatus.COMPLETED:
        return
    elif not job.terminated:
        recorded = "it as completed"
    elif (result := _result(ad)) and job.outcome and result not in (logged, logged.split()[0]):
        recorded = result
    else:
        return
    yield Finding(
        CHECK,
        severity,
        code,
        f"Job {job.id} ends with '{logged}' in its event log, but the history has {recorded}.",
        job=job.id,
        proofs=(proof(log.file, job.line, job.last),),
        advice="Tools will differ on this job's result. SchedLog shows how it really ended.",
        timing=False,
    )


def _result(ad: Ad) -> str | None:
    """How the job ended, in the words of a terminate event."""
    if ad.get("ExitBySignal"):
        return f"signal {ad['ExitSignal']}" if "ExitSignal" in ad else "signal"
    return f"return value {ad['ExitCode']}" if "ExitCode" in ad else None
