"""The logs of an evidence folder, and who in that folder says that a job is gone."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from chaos.checks.rules.witnesses import Witnesses
from chaos.logs.history import witness_of
from chaos.logs.ledger import Ledger
from chaos.logs.reader import Log, read_file
from chaos.logs.stamps import Stamp
from chaos.logs.witness import Witness
from chaos.model.case import NodeRecord, Role, Submission
from chaos.model.evidence import Evidence, log_folder
from chaos.model.excuses import LOG_RESOLUTION, Effect
from chaos.model.snapshot import Ad, job_id


@lru_cache(maxsize=64)
def _read(path: Path, name: str, _version: tuple[int, int, int]) -> Log:
    """Three checks read the same files."""
    return read_file(path, name)


class RunLogs:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.access_point = next(iter(evidence.nodes(Role.SUBMIT)), NodeRecord("", ()))
        queue = evidence.after.queue if evidence.after else None
        self.queue = None if queue is None else {job_id(ad): ad for ad in queue}
        self.history: dict[str, Ad] = {job_id(ad): ad for ad in evidence.job_history or ()}

    def read(self, name: str) -> Log:
        path = self.evidence.folder / name
        try:
            status = path.stat()
        except OSError:
            return read_file(path, name)
        return _read(path, name, (status.st_ino, status.st_size, status.st_mtime_ns))

    def daemon_logs(self, node: NodeRecord) -> list[Log]:
        files = self._find(log_folder(self.evidence.folder, node.name), "*")
        return [self.read(name) for name in files if not Path(name).name.startswith("core")]

    def text(self, node: str, log: str) -> bytes:
        path = log_folder(self.evidence.folder, node) / log
        return path.read_bytes() if path.is_file() else b""

    @cached_property
    def sched_log(self) -> bytes:
        return self.text(self.access_point.name, "SchedLog")

    def event_logs(self, submission: Submission) -> list[str]:
        if submission.dag is None:
            return [submission.event_log]
        nested = self._find(self.evidence.folder / submission.folder, "*.nodes.log")
        return list(dict.fromkeys([submission.event_log, submission.dag.nodes_log, *nested]))

    def dagman_outs(self, submission: Submission) -> list[str]:
        if submission.dag is None:
            return []
        nested = self._find(self.evidence.folder / submission.folder, "*.dagman.out")
        return list(dict.fromkeys([submission.dag.dagman_out, *nested]))

    def dagman_logs(self) -> list[Log]:
        return [self.read(name) for one in self.evidence.case.submissions for name in self.dagman_outs(one)]

    @cached_property
    def clusters(self) -> set[int]:
        """Those of all our jobs."""
        submissions = self.evidence.case.submissions
        ledgers: list[Ledger] = [
            self.read(name).ledger for one in submissions for name in self.event_logs(one)
        ]
        return (
            {submission.cluster for submission in submissions}
            | {int(job.partition(".")[0]) for job in (*(self.queue or ()), *self.history)}
            | {job.ids[0] for ledger in ledgers for job in ledger.jobs.values()}
        )

    def before_rescue(self, submission: Submission) -> dict[str, Ad]:
        """The history of node jobs whose events DAGMan has erased since.

        One that exits while its schedd is down is started again, from its rescue file.
        """
        truncation = self.read(submission.dag.dagman_out).dagman.truncation if submission.dag else None
        time = self.time(truncation.stamp) if truncation else None
        nodes = ((job, ad) for job, ad in self.history.items() if ad.get("DAGManJobId") == submission.cluster)
        return {job: ad for job, ad in nodes if time is not None and ad.get("QDate", time) < time}

    def queued(self, job: str) -> bool:
        return job in (self.queue or ())

    def gone(self, submission: Submission, job: str, last_seen: Stamp | None) -> Witness | None:
        """Who says that `job` has left the queue."""
        # The logs are collected after the snapshot, so they may hold nodes that it is too old to know.
        snapshot, seen = self.evidence.after.time if self.evidence.after else 0, self.time(last_seen)
        newer = seen is not None and seen >= snapshot - LOG_RESOLUTION
        if self.queued(job) or (submission.dag and newer and self.queued(f"{submission.cluster}.0")):
            return None
        if witness := self._witnesses.of(job, last_seen):
            return witness
        if job in self.history and (witness := witness_of(self.history[job], "", 0)):
            return witness
        return None if self.queue is None else Witness(job, "the queue")

    def time(self, stamp: Stamp | None, node: NodeRecord | None = None) -> float | None:
        """The pool time of a timestamp that `node`, or else the access point, wrote."""
        utc_offset = (node or self.access_point).utc_offset
        return stamp.universal(utc_offset, near=self.evidence.case.started) if stamp else None

    def may_lose_events(self, job: str | None, start: Stamp | None, end: Stamp | None) -> bool:
        """Whether a fault could lose an event of `job`, or of any, that was due between these times."""
        first, last = self.time(start), self.time(end)
        return any(
            (job is None or excuse.job in (None, job))
            and (first is None or excuse.end is None or first <= excuse.end + LOG_RESOLUTION)
            and (last is None or excuse.start is None or last >= excuse.start - LOG_RESOLUTION)
            for excuse in self.evidence.excuses(Effect.LOST_EVENT)
        )

    def may_lose_end(self, witness: Witness, last_seen: Stamp | None) -> bool:
        return self.may_lose_events(witness.job, witness.stamp or last_seen, witness.stamp)

    @cached_property
    def _witnesses(self) -> Witnesses:
        logs = [log for node in self.evidence.nodes(Role.SUBMIT) for log in self.daemon_logs(node)]
        return Witnesses(witness for log in logs for witness in log.daemon.gone)

    def _find(self, folder: Path, pattern: str) -> Iterator[str]:
        for path in sorted(folder.rglob(pattern)):
            if path.is_file():
                yield path.relative_to(self.evidence.folder).as_posix()
