"""The trouble in each node's daemon logs that is ours, and that no fault explains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chaos.checks.account.job import Job
from chaos.checks.rules.run_logs import RunLogs
from chaos.checks.rules.tickets import Subject
from chaos.checks.rules.trouble import crash_loops
from chaos.logs.daemon import Hit
from chaos.logs.reader import Log
from chaos.model.case import NodeRecord
from chaos.model.excuses import Effect, Excuse
from chaos.model.findings import Severity
from chaos.model.job_id import cluster_of

_DEATH_BY_SIGNAL = ("crash", "daemon_killed", "shadow_killed", "starter_killed", "procd_died")
_RANK_STARTING = 60


def unexcused(logs: RunLogs, jobs: Sequence[Job]) -> dict[str, list[Hit]]:
    found = {}
    for node in logs.evidence.case.nodes:
        files = logs.daemon_logs(node) + [
            log for log in logs.dagman_logs() if logs.writer_of(log.file) == node
        ]
        hits = list(_weighed(logs, jobs, node, _remaining(logs, node, files)))
        if logs.evidence.case.shared:
            hits = list(_ours(logs, files, hits))
        found[node.name] = hits + [hit for hit in crash_loops(hits) if not _excuse(logs, node, hit)]
    return found


def _remaining(logs: RunLogs, node: NodeRecord, files: list[Log]) -> list[Hit]:
    """A process dies once, so a second report of its death in the same words and file is another death."""
    hits, used = [], set()
    for hit in (hit for log in files for hit in log.daemon.hits):
        if hit.entry.code == "unclean_restart":
            continue  # each start of a master is a line of its own in the account
        excuses = (
            one for one in _excuses(logs, node, hit) if (id(one), hit.file, hit.entry.code) not in used
        )
        if (excuse := next(excuses, None)) is None:
            hits.append(hit)
        elif excuse.effect is Effect.SIGNAL and excuse.pid and hit.entry.code != "crash":
            used.add((id(excuse), hit.file, hit.entry.code))
    return hits


def _excuse(logs: RunLogs, node: NodeRecord, hit: Hit) -> Excuse | None:
    return next(_excuses(logs, node, hit), None)


def _excuses(logs: RunLogs, node: NodeRecord, hit: Hit) -> Iterator[Excuse]:
    time = logs.time(hit.stamp, node)
    # A daemon that can't log leaves its last words in dprintf_failure.*, with no time at all.
    timeless = (time is None and hit.entry.code == "log_write_failed") or not logs.tells_time(node)
    for ticket in logs.tickets.of(Effect.SIGNAL, Effect.MESSAGE):
        excuse = ticket.excuse
        if excuse.node in (None, node.name) and (timeless or excuse.spans(time)) and _covers(excuse, hit):
            yield excuse


def _covers(excuse: Excuse, hit: Hit) -> bool:
    if excuse.effect is Effect.SIGNAL:
        return (
            hit.entry.code in _DEATH_BY_SIGNAL
            and excuse.pid in (None, hit.pid)
            and excuse.daemon in (None, hit.daemon)
            # Older versions dump the stack without naming the signal.
            and (excuse.signal in (None, hit.signal) or (hit.signal is None and hit.entry.code == "crash"))
        )
    return (
        excuse.message in (None, hit.entry.code)
        and excuse.daemon in (None, hit.daemon, hit.writer)
        and (excuse.pid is None or hit.pid is None or excuse.pid == hit.pid)
        and (excuse.job is None or hit.job is None or excuse.job == hit.job)
    )


def _weighed(logs: RunLogs, jobs: Sequence[Job], node: NodeRecord, hits: list[Hit]) -> Iterator[Hit]:
    """Where a fault took a rank away for good, this assertion costs nothing that wasn't lost already."""

    def harmless(hit: Hit) -> bool:
        time = logs.time(hit.stamp, node)
        if hit.entry.code != "parallel_shadow_assertion" or not hit.job or time is None:
            return False
        begun = [job.subject(run, lost=True) for job in jobs if job.name == hit.job for run in job.runs]
        subjects = [one for one in begun if one.first <= time <= one.last + 1]
        # Its shadow may die before any rank's start is logged.
        subjects = subjects or [Subject(time - _RANK_STARTING, time, None, hit.job)]
        return any(logs.tickets.find(Effect.RERUN, subject) for subject in subjects)

    pids = {hit.pid for hit in hits if hit.pid and harmless(hit)}  # such a shadow may crash on its way out
    for hit in hits:
        light = harmless(hit) or (hit.entry.code == "shadow_killed" and hit.pid in pids)
        yield replace(hit, entry=replace(hit.entry, severity=Severity.WARNING, death=False)) if light else hit


def _ours(logs: RunLogs, files: list[Log], hits: list[Hit]) -> Iterator[Hit]:
    """Drops lines about other people's jobs. A line about a job that can't be told is a warning at most."""
    served = {process: job for log in files for process, job in log.daemon.served.items()}
    for hit in hits:
        job = hit.job or served.get((hit.daemon or "", hit.pid or 0))
        if job is not None:
            if cluster_of(job) in logs.clusters:
                yield hit
        elif hit.entry.severity is Severity.ERROR and _of_one_job(hit):
            advice = f"It may concern someone else's job. {hit.entry.advice}"
            yield replace(hit, entry=replace(hit.entry, severity=Severity.WARNING, advice=advice))
        else:
            yield hit


def _of_one_job(hit: Hit) -> bool:
    by_schedd = hit.writer == "schedd" and hit.entry.code in ("event_not_written", "child_hung")
    return by_schedd or hit.daemon in ("shadow", "starter")
