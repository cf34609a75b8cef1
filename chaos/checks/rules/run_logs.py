"""The logs of an evidence folder, and who in that folder says that a job is gone."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from chaos.checks.rules.tickets import Subject, Tickets
from chaos.checks.rules.true_times import TrueTimes
from chaos.checks.rules.witnesses import Witnesses
from chaos.logs.daemon import WINDOWS_STACK, daemon_of_file
from chaos.logs.events import read_events
from chaos.logs.history import witness_of
from chaos.logs.job_life import Logged
from chaos.logs.ledger import Ledger
from chaos.logs.reader import Log, read_file
from chaos.logs.stamps import Stamp
from chaos.logs.time_format import changed, own_format, restamped
from chaos.logs.witness import Witness
from chaos.model.case import NodeRecord, Role, Submission
from chaos.model.evidence import Evidence, log_folder
from chaos.model.excuses import LOG_RESOLUTION, Effect
from chaos.model.job_id import SCHEDD, JobId, cluster_of
from chaos.model.snapshot import Ad, job_id

_TIMED = ("master", "collector", "negotiator", "schedd", "shadow", "startd", "shared_port")
_BRING_UP = 3600
_LEAVING = 10
"""A job's end is logged within so many seconds of the time that the history gives."""


@lru_cache(maxsize=64)
def _read(
    path: Path, name: str, time_format: str | None, windows: bool, _version: tuple[int, int, int]
) -> Log:
    """Several checks read the same files."""
    return read_file(path, name, time_format, windows=windows)


def _is_binary_core(name: str) -> bool:
    return name.startswith("core") and not WINDOWS_STACK.fullmatch(name)


class RunLogs:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._tells_time: dict[str, bool] = {}
        self._daemon_logs: dict[str, list[Log]] = {}
        self._true_times = TrueTimes(evidence)
        self.tickets = Tickets(evidence.case.faults, evidence.case)
        self.schedds = list(dict.fromkeys(one.schedd for one in evidence.case.submissions if one.schedd))
        """Those that got a workload."""
        self.access_point = self.nodes_of_schedd(next(iter(self.schedds), ""))[0]
        queue = evidence.after.queue if evidence.after else None
        self.queue = None if queue is None else {job_id(ad): ad for ad in queue}
        self.history: dict[str, Ad] = {job_id(ad): ad for ad in evidence.job_history or ()}

    def nodes_of_schedd(self, schedd: str) -> list[NodeRecord]:
        """Those that may have run it. The first access point stands in for one that isn't known."""
        nodes, names = self.evidence.nodes(Role.SUBMIT), self.evidence.case.topology.group_of(schedd)
        return [node for node in nodes if node.name in names] or nodes[:1] or [NodeRecord("", ())]

    def schedd_of(self, job: str | None) -> str:
        ad = self.history.get(job or "") or (self.queue or {}).get(job or "", {})
        own = (one.schedd for one in self.evidence.case.submissions if one.cluster == cluster_of(job))
        return ad.get(SCHEDD) or next(own, "") or self.access_point.name

    def writer_of(self, name: str) -> NodeRecord:
        """The access point of a workload's file."""
        own = (one.schedd for one in self.evidence.case.submissions if name.startswith(f"{one.folder}/"))
        return self.nodes_of_schedd(next(own, self.access_point.name))[0]

    def read(self, name: str) -> Log:
        path = self._true_times.path(name, self._time_format(name))
        try:
            status = path.stat()
        except OSError:
            return read_file(path, name)
        windows = any(
            n.os == "windows" and name.startswith(f"nodes/{n.name}/") for n in self.evidence.case.nodes
        )
        version = (status.st_ino, status.st_size, status.st_mtime_ns)
        return _read(path, name, self._time_format(name), windows, version)

    @cached_property
    def _time_formats(self) -> dict[tuple[str, str], str]:
        """By node, and by the daemon that a setting is for, if it names one."""
        return {
            (node.name, name.rpartition(".")[0].lower()): value
            for node in self.evidence.case.nodes
            for name, value in self.evidence.config(node.name).items()
            if name.rpartition(".")[2] == "DEBUG_TIME_FORMAT"
        }

    def _time_format(self, name: str) -> str | None:
        """Of a daemon's log. Event logs and the procd's have formats of their own."""
        daemon = daemon_of_file(name)
        if daemon in (None, "procd"):
            return None
        node = name.split("/")[1] if name.startswith("nodes/") else self.writer_of(name).name
        formats = self._time_formats
        return own_format(formats.get((node, daemon or ""), formats.get((node, ""), "")))

    def daemon_logs(self, node: NodeRecord) -> list[Log]:
        if node.name not in self._daemon_logs:
            files = self._find(log_folder(self.evidence.folder, node.name), "*")
            kept = (name for name in files if not _is_binary_core(Path(name).name))
            self._daemon_logs[node.name] = list(map(self.read, kept))
        return list(self._daemon_logs[node.name])

    def text(self, node: str, log: str) -> bytes:
        form = self._time_format(name := f"nodes/{node}/log/{log}")
        path = self._true_times.path(name, form)
        data = path.read_bytes() if path.is_file() else b""
        return b"".join(restamped([data], form)) if form else data

    @cached_property
    def sched_log(self) -> bytes:
        return self.submit_log("SchedLog")

    def submit_log(self, log: str) -> bytes:
        """Of all the nodes that served a workload, one after the other."""
        nodes = (node for schedd in self.schedds or [""] for node in self.nodes_of_schedd(schedd))
        return b"".join(self.text(node.name, log) for node in nodes)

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

    def dagman_job(self, dagman_out: str) -> str | None:
        """The job that last wrote this file. 25 doesn't say, but the job's own event log lies beside it."""
        if job := self.read(dagman_out).dagman.job:
            return job
        beside = dagman_out.removesuffix(".out") + ".log"
        jobs = self.read(beside).ledger.jobs.values() if (self.evidence.folder / beside).is_file() else ()
        return max(jobs, key=lambda job: job.ids).id if jobs else None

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
            | {JobId.parse(job).cluster for job in (*(self.queue or ()), *self.history)}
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
        if stamp is None:
            return None
        logged = stamp.universal(0, near=self.evidence.case.started)
        return logged if stamp.utc else (node or self.access_point).pool_time(logged)

    def in_case(self, time: float) -> bool:
        case = self.evidence.case
        return case.started - _BRING_UP <= time <= (case.ended or math.inf) + _BRING_UP

    def tells_time(self, node: NodeRecord) -> bool:
        """Whether the times in its daemons' logs can be read."""
        if node.name not in self._tells_time:
            logs = [log for log in self.daemon_logs(node) if log.lines and daemon_of_file(log.file) in _TIMED]
            # A rotated file may be from long before the case.
            last = (log.activity.last if log.activity else None for log in logs if log.file.endswith("Log"))
            times = [self.time(message.stamp, node) if message else None for message in last]
            stock = not any(
                changed(value) for (name, _), value in self._time_formats.items() if name == node.name
            )
            self._tells_time[node.name] = stock or all(time and self.in_case(time) for time in times)
        return self._tells_time[node.name]

    def events(self, name: str) -> Iterator[Logged]:
        """With their pool times. An event whose time can't be read gets that of the one before."""
        path, time = self._true_times.path(name), self.evidence.case.started
        writer = self.writer_of(name)
        for event in read_events(path) if path.is_file() and not self.read(name).unread else ():
            if event.time is not None:
                stamp = Stamp.of_epoch(event.time)
                time = self.time(stamp and stamp._replace(year=None, utc=event.utc), writer) or time
            yield Logged(event, time)

    def may_lose_events(self, job: str | None, start: Stamp | None, end: Stamp | None) -> bool:
        """Whether a fault could lose an event of `job`, or of any, that was due between these times."""
        return self.may_lose_events_between(job, self.time(start), self.time(end))

    def may_lose_events_between(
        self, job: str | None, first: float | None, last: float | None, *, end: bool = False
    ) -> bool:
        """A job can't have lost an event before it was submitted, or after it had left the queue."""
        ad = self.history.get(job or "", {})
        first = ad.get("QDate", -math.inf) if first is None else first
        last = ad.get("EnteredCurrentStatus", math.inf) + _LEAVING if last is None else last
        schedds = [self.schedd_of(job)] if job else self.schedds or [self.access_point.name]
        subjects = (Subject(first, last, job=job, access_point=schedd) for schedd in schedds)
        tickets = [one for one in self.tickets.of(Effect.LOST_EVENT) if not (end and one.excuse.spares_end)]
        return any(ticket.fits(subject) for subject in subjects for ticket in tickets)

    def may_lose_end(self, witness: Witness, last_seen: Stamp | None) -> bool:
        first, last = self.time(witness.stamp or last_seen), self.time(witness.stamp)
        return self.may_lose_events_between(witness.job, first, last, end=True)

    @cached_property
    def _witnesses(self) -> Witnesses:
        logs = [log for node in self.evidence.nodes(Role.SUBMIT) for log in self.daemon_logs(node)]
        return Witnesses(witness for log in logs for witness in log.daemon.gone)

    def _find(self, folder: Path, pattern: str) -> Iterator[str]:
        for path in sorted(folder.rglob(pattern)):
            if path.is_file():
                yield path.relative_to(self.evidence.folder).as_posix()
