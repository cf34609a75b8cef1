"""Each job's events are legal and end, and agree with the queue, the history and the daemon logs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from chaos.checks import codes
from chaos.checks.account import Account
from chaos.checks.rules import event_rules
from chaos.checks.rules.event_rules import CHECK as CHECK
from chaos.checks.rules.proofs import folded, proof
from chaos.checks.rules.run_logs import RunLogs
from chaos.checks.rules.tickets import Subject
from chaos.logs.ledger import CLUSTER, NOOP_PROC, Job, key_of, stamp_of
from chaos.logs.reader import Log
from chaos.model.case import Submission
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect
from chaos.model.findings import Finding, Severity
from chaos.model.snapshot import PARALLEL_UNIVERSE, Ad, JobStatus

_FROM_A_LOST_EVENT = ("no_submit", "ran_while_held", "released_unheld", "wrong_title")


def check(evidence: Evidence) -> Iterator[Finding]:
    account = Account.of(evidence)
    yield from folded(found for one in evidence.case.submissions for found in _submission(account, one))


def _ended_before_its_first_job(account: Account, submission: Submission) -> bool:
    nodes = [node for node in account.dag_nodes if node.submission == submission]
    return any(node.lost_script for node in nodes) and not any(node.tries for node in nodes)


def _submission(account: Account, submission: Submission) -> Iterator[Finding]:
    run, no_jobs = account.logs, _ended_before_its_first_job(account, submission)
    jobs_log = [submission.dag.jobs_log] if submission.dag and submission.dag.jobs_log else []
    for name in (*run.event_logs(submission), *jobs_log):
        log = run.read(name)
        if no_jobs and name != submission.event_log and not log.ledger.events:
            continue
        if log.unread or not log.ledger.events:
            why = f"can't be read ({log.unread})" if log.unread else "holds no events"
            yield codes.NO_EVENT_LOG(f"The event log {name} {why}.")
            continue
        yield from _legal(run, log)
        yield from _submitted(run, submission, log)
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
    if not any(run.may_lose_events(None, None, stamp_of(one.last)) for one, _ in log.ledger.unmaterialized()):
        yield from event_rules.unmaterialized(log)


def _submitted(run: RunLogs, submission: Submission, log: Log) -> Iterator[Finding]:
    erased = run.before_rescue(submission) if log.file.endswith(".nodes.log") else {}
    for job in (job for job in log.ledger.jobs.values() if job.submit is None and job.id not in erased):
        cluster, proc = job.ids
        if proc in (CLUSTER, NOOP_PROC) or (proc and _parallel(run, submission, log, cluster)):
            continue
        # A schedd that is killed just after it has taken a job never logs that.
        queued = run.history.get(job.id, {}).get("QDate", 0)
        killed = Subject(queued, queued, access_point=run.schedd_of(job.id), daemon="schedd")
        if not (
            run.may_lose_events(job.id, None, stamp_of(job.last)) or run.tickets.find(Effect.RESTART, killed)
        ):
            summary = f"Job {job.id} has no submit event in {log.file}."
            yield codes.SUBMIT_LOST(summary, job=job.id, proofs=[proof(log.file, job.line, job.last)])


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
                found = event_rules.still_open(log, job, "")
                if not run.may_lose_events(None, seen, None):
                    yield codes.CLUSTER_NO_END(found.summary, job=found.job, proofs=found.proofs)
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
        expected = set()
        for cluster, procs in _clusters(submission, log):
            expected |= {f"{cluster}.0"} | {job for job in run.history if job.startswith(f"{cluster}.")}
            # A cluster that was removed early never made its later jobs.
            if not log.ledger.materialized and key_of(f"{cluster}.{CLUSTER}") not in log.ledger.jobs:
                expected |= {f"{cluster}.{proc}" for proc in range(procs)}
    elif submission.dag and log.file in (submission.dag.nodes_log, submission.dag.jobs_log):
        expected = {job for job, ad in run.history.items() if ad.get("DAGManJobId") == submission.cluster}
        if log.file == submission.dag.nodes_log:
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
            yield codes.NO_EVENTS(summary, job=job)


def _clusters(submission: Submission, log: Log) -> Sequence[tuple[int, int]]:
    """Format 1 has only the first cluster of a submit file, and the number of jobs in all of them."""
    if submission.clusters or submission.dag:
        return submission.clusters or [(submission.cluster, 1)]
    later = sum(job.ids[0] > submission.cluster and job.ids[1] >= 0 for job in log.ledger.jobs.values())
    return [(submission.cluster, submission.procs - (0 if submission.tasks else later))]


def _agrees(run: RunLogs, submission: Submission, log: Log, job: Job) -> Iterator[Finding]:
    ad = run.history.get(job.id)
    logged = job.outcome.decode().strip("()") or ("terminated" if job.terminated else "aborted")
    code, severity = codes.HISTORY_DISAGREES, Severity.ERROR
    if ad is None:
        known = run.evidence.job_history is not None and run.queue is not None
        ended = run.time(stamp_of(job.last)) or 0
        excused = run.tickets.find(
            Effect.LOST_RECORD, Subject(ended, ended, job=job.id, access_point=run.schedd_of(job.id))
        )
        if not known or run.queued(f"{submission.cluster}.0") or excused:
            return
        code, severity, recorded = codes.NOT_IN_HISTORY, Severity.WARNING, "no record of it"
    elif ad.get("JobStatus") == JobStatus.REMOVED:
        if b"009" in job.end:
            return
        # A removal that races the exit may leave only the terminate event.
        raced = run.tickets.find(Effect.REMOVAL, Subject(-math.inf, math.inf, None, job.id)) or ad.get(
            "DAGManJobId"
        )
        severity, recorded = (
            Severity.WARNING if raced and ad.get("RemoveReason") else severity,
            "it as removed",
        )
    elif ad.get("JobStatus") != JobStatus.COMPLETED:
        recorded = f"it with JobStatus {ad.get('JobStatus')}"
    elif not job.terminated:
        recorded = "it as completed"
    elif (result := _result(ad)) and job.outcome and result not in (logged, logged.split()[0]):
        recorded = result
    else:
        return
    summary = f"Job {job.id} ends with '{logged}' in its event log, but the history has {recorded}."
    yield code(summary, job=job.id, proofs=[proof(log.file, job.line, job.last)], severity=severity)


def _result(ad: Ad) -> str | None:
    """How the job ended, in the words of a terminate event."""
    if ad.get("ExitBySignal"):
        return f"signal {ad['ExitSignal']}" if "ExitSignal" in ad else "signal"
    return f"return value {ad['ExitCode']}" if "ExitCode" in ad else None
