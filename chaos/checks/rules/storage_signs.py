"""The evidence of the known bugs that a power cut or a file server brings out."""

import re

from chaos.checks.rules.run_logs import RunLogs
from chaos.model.findings import Finding
from chaos.model.storage import LostWrites, Use

_FAILED_READ = re.compile(rb"ReadUserLog: error \d+ \(not EOF\) reading event")


def _lost(run: RunLogs) -> list[LostWrites]:
    return [lost for cut in run.evidence.case.power_cuts for lost in cut.lost]


def output_never_synced(run: RunLogs, finding: Finding) -> bool:
    """The cut took the very file that the finding is about."""
    outputs = (lost for lost in _lost(run) if lost.use is Use.OUTPUT and lost.lasting)
    return any(
        f" {lost.file.split('/', 2)[-1]}" in finding.summary or lost.file in finding.summary
        for lost in outputs
    )


def nodes_log_never_synced(run: RunLogs, _: Finding) -> bool:
    """A log that is synced can lose one event at most, and with fsync off nothing is promised."""
    synced = run.evidence.config(run.access_point.name).get("CONDOR_FSYNC", "true").lower() != "false"
    logs = (lost for lost in _lost(run) if lost.file.endswith(".nodes.log") and lost.use is Use.EVENT_LOG)
    paths = ((run.evidence.folder / lost.file, lost) for lost in logs)
    gone = (path.read_bytes()[lost.kept or 0 : lost.size] for path, lost in paths if path.is_file())
    return synced and any(data.count(b"\n...\n") > 1 for data in gone)


def last_read_failed(run: RunLogs, _: Finding) -> bool:
    """DAGMan took no event from its log after that error."""
    for log in run.dagman_logs():
        path = run.evidence.folder / log.file
        *before, since = _FAILED_READ.split(path.read_bytes() if path.is_file() else b"")
        if before and b"Event: ULOG_" not in since:
            return True
    return False


def end_never_written(run: RunLogs, finding: Finding) -> bool:
    """One shadow died of the failed write of a job's end, and the next couldn't open the log."""
    said = b"".join(run.text(node.name, "ShadowLog") for node in run.evidence.case.nodes)
    lines = (line for line in said.splitlines() if f" ({finding.job}) ".encode() in line or not finding.job)
    _, failed, since = b"\n".join(lines).partition(b"Unable to log ULOG_JOB_TERMINATED")
    return bool(failed) and b"WriteUserLog::initialize: failed to open file" in since


def history_write_failed(run: RunLogs, finding: Finding) -> bool:
    """Before the job's last start, so that its own record came after the torn one."""
    earlier = run.sched_log.rpartition(f"Started shadow for job {finding.job} on ".encode())[0]
    return b"failed to write job class ad to history file" in earlier
