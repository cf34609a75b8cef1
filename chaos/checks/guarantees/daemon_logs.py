"""The daemons' logs hold no crash, assertion, crash loop or procd error beyond what was injected."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from chaos.checks.rules import trouble
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.daemon import Hit
from chaos.logs.reader import Log
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence, log_folder
from chaos.model.excuses import Effect, Excuse
from chaos.model.findings import Finding, Severity, doubt

CHECK = "daemons"
_DEATH_BY_SIGNAL = ("crash", "daemon_killed", "shadow_killed", "starter_killed", "procd_died")


def check(evidence: Evidence) -> Iterator[Finding]:
    run = RunLogs(evidence)
    for node in evidence.case.nodes:
        logs = run.daemon_logs(node)
        yield from _complete(evidence, node, logs)
        if node == run.access_point:
            logs += run.dagman_logs()
        hits = [hit for log in logs for hit in log.daemon.hits if not _excused(run, node, hit)]
        hits = list(_weighed(evidence, hits))
        if evidence.case.shared:
            hits = list(_ours(run, logs, hits))
        hits += [hit for hit in trouble.crash_loops(hits) if not _excused(run, node, hit)]
        yield from trouble.findings(hits, node.name, partial(run.time, node=node))


def _complete(evidence: Evidence, node: NodeRecord, logs: list[Log]) -> Iterator[Finding]:
    folder = log_folder(evidence.folder, node.name)
    master = [log for log in logs if (evidence.folder / log.file).name.startswith("MasterLog")]
    # On a shared pool only new lines are collected, and a quiet master writes none.
    if not any(log.recognised or (evidence.case.shared and not log.size) for log in master):
        where = (folder / "MasterLog").relative_to(evidence.folder).as_posix()
        summary = f"{where} is missing or holds no log, so a crash on {node.name} could go unseen."
        yield doubt(CHECK, "no_daemon_log", summary, node=node.name)
    for log in logs:
        if log.unread:
            yield doubt(CHECK, "no_daemon_log", f"{log.file} can't be read: {log.unread}.", node=node.name)


def _excused(run: RunLogs, node: NodeRecord, hit: Hit) -> bool:
    evidence = run.evidence
    if hit.entry.code == "unclean_restart":
        return any(fault.node == node.name and fault.start is not None for fault in evidence.case.faults)
    time = run.time(hit.stamp, node)
    # A daemon that can't log leaves its last words in dprintf_failure.*, with no time at all.
    timeless = time is None and hit.entry.code == "log_write_failed"
    return any(
        excuse.node in (None, node.name) and (timeless or excuse.spans(time)) and _covers(excuse, hit)
        for fault in evidence.case.faults
        for excuse in fault.excuses
    )


def _weighed(evidence: Evidence, hits: list[Hit]) -> Iterator[Hit]:
    """Where a fault took a rank away for good, this assertion costs nothing that wasn't lost already."""

    def harmless(hit: Hit) -> bool:
        asserted = hit.entry.code == "parallel_shadow_assertion"
        return bool(asserted and hit.job and evidence.excused(Effect.RERUN, hit.job))

    pids = {hit.pid for hit in hits if hit.pid and harmless(hit)}  # such a shadow may crash on its way out
    for hit in hits:
        light = harmless(hit) or (hit.entry.code == "shadow_killed" and hit.pid in pids)
        yield replace(hit, entry=replace(hit.entry, severity=Severity.WARNING, death=False)) if light else hit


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
        excuse.effect is Effect.MESSAGE
        and excuse.message in (None, hit.entry.code)
        and excuse.daemon in (None, hit.daemon, hit.writer)
        and (excuse.pid is None or hit.pid is None or excuse.pid == hit.pid)
        and (excuse.job is None or hit.job is None or excuse.job == hit.job)
    )


def _ours(run: RunLogs, logs: list[Log], hits: list[Hit]) -> Iterator[Hit]:
    """Drops lines about other people's jobs. A line about a job that can't be told is a warning at most."""
    served = {process: job for log in logs for process, job in log.daemon.served.items()}
    for hit in hits:
        job = hit.job or served.get((hit.daemon or "", hit.pid or 0))
        if job is not None:
            if int(job.partition(".")[0]) in run.clusters:
                yield hit
        elif hit.entry.severity is Severity.ERROR and _of_one_job(hit):
            advice = f"It may concern someone else's job. {hit.entry.advice}"
            yield replace(hit, entry=replace(hit.entry, severity=Severity.WARNING, advice=advice))
        else:
            yield hit


def _of_one_job(hit: Hit) -> bool:
    by_schedd = hit.writer == "schedd" and hit.entry.code in ("event_not_written", "child_hung")
    return by_schedd or hit.daemon in ("shadow", "starter")
