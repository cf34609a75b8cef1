"""What an event log says of each job, in little memory.

Events are written at least once, so this holds jobs to a few invariants, in file order, and not to a
strict state machine.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from chaos.logs import stamps
from chaos.logs.batch import RawEvent
from chaos.logs.lines import text_of
from chaos.model.events import DAG_NODE

SUCCESS = b"(return value 0)"
NOOP_PROC = 2147483647
CLUSTER = -1
"""The proc of the events that open and close a cluster with late materialization."""

_ROUTINE = frozenset(b"%03d" % code for code in (1, 2, 3, 6, 10, 11, 22, 28, 33, 40))
_SETBACKS = (b"004", b"007", b"012", b"024")
_ASKED_FOR = re.compile(rb"\n\s*(?:via condor_hold|submitted on hold|Spooling input data)")
_DIGITS = b"0123456789"
_OUTCOME = re.compile(rb"\((?:return value|signal) -?\d{1,10}\)")
_SUCCEEDED = re.compile(rb"(.*+)(?<= Job terminated\.)\n\t\(1\) Normal termination \(return value 0\)")
_NODE = re.compile(DAG_NODE.encode())
_MATERIALIZED = re.compile(rb"Materialized (\d{1,10}) jobs")
_GLOBAL_HEADER = re.compile(rb"Global JobLog:(?:.*? sequence=(\d{1,10}))?(?:.*? size=(\d{1,20}))?")
_OUTPUT_REFUSED = re.compile(rb"attempts to transfer output failed|Failed to receive GoAhead")
_LATE_SUBMIT = 60


def stamp_of(event: bytes) -> stamps.Stamp | None:
    return stamps.parse(event[event.find(b")") + 1 : 90].lstrip())


class Job:
    __slots__ = ("end", "held", "key", "last", "line", "outcome", "quiet", "submit")

    def __init__(self, key: bytes, submit: bytes | None, last: bytes, line: int) -> None:
        self.key = key
        self.submit = submit
        """Its submit event; empty once it has ended, and None if the log has none."""
        self.last = last
        """Its latest event, or the header of the one that ended it."""
        self.line = line
        self.end = b""
        """The numbers of its end events, such as `005 009`."""
        self.outcome = b""
        """Such as `(return value 0)` or `(signal 11)`."""
        self.held = False
        self.quiet = submit is not None
        """Submitted, not held and not ended: routine events need no second look."""

    @property
    def ids(self) -> tuple[int, int]:
        cluster, proc, _ = self.key.split(b".")
        return int(cluster), int(proc)

    @property
    def id(self) -> str:
        cluster, proc = self.ids
        return f"{cluster}.{proc}"

    @property
    def node(self) -> str | None:
        found = _NODE.search(self.submit or b"")
        return text_of(found[1]) if found else None

    @property
    def terminated(self) -> bool:
        return b"005" in self.end


class Oddity(NamedTuple):
    kind: str
    job: Job
    line: int
    event: bytes


@dataclass(slots=True)
class Setback:
    """The evictions, exceptions, holds or failed reconnections of one job for one reason, and the first."""

    job: Job
    code: bytes
    line: int
    event: bytes
    count: int = 0


class Ledger:
    def __init__(self) -> None:
        self.jobs: dict[bytes, Job] = {}
        self.replaced: list[Job] = []
        """Jobs that had not ended when their id was submitted again."""
        self.oddities: list[Oddity] = []
        self.setbacks: dict[tuple[Job, bytes, bytes], Setback] = {}
        self.parallel: set[int] = set()
        self.materialized: dict[int, int] = {}
        """How many jobs each closed cluster says that it made."""
        self.sequence: int | None = None
        """The place of a global event log in its rotation."""
        self.rotated = False
        """Its header says that a newer file continues it."""
        self.events = 0
        self.last = b""
        self._reconnected: set[bytes] = set()

    def add(self, events: list[RawEvent], lines: Iterable[int]) -> None:
        jobs, routine, succeeded = self.jobs, _ROUTINE, _SUCCEEDED.match
        find = jobs.get
        for (event, code, key), line in zip(events, lines, strict=True):
            job = find(key)
            if job is None:
                if code == b"000":
                    jobs[key] = Job(key, event, event, line)
                    continue
            elif job.quiet and code in routine:
                job.last = event
                job.line = line
                continue
            elif job.quiet and code == b"005" and (title := succeeded(event)):
                job.end, job.outcome, job.last, job.line = b"005", SUCCESS, title[1], line
                job.submit, job.quiet = b"", False
                continue
            self._unusual(event, code, key, line)
        if events:
            self.events += len(events)
            self.last = events[-1][0]

    def unended(self) -> Iterator[Job]:
        """Jobs with no end event. A parallel job ends as a whole, under one of its procs."""
        unended = [job for job in self.jobs.values() if not job.end] + self.replaced
        done = set()
        if self.parallel and unended:
            done = {job.ids[0] for job in self.jobs.values() if job.end} & self.parallel
        return (job for job in unended if job.ids[0] not in done or job in self.replaced)

    def unmaterialized(self) -> Iterator[tuple[Job, int]]:
        """Closed clusters that made more jobs than the log knows of, and how many more."""
        if self.materialized:
            seen = Counter(job.ids[0] for job in self.jobs.values() if job.ids[1] != CLUSTER)
            for cluster, made in self.materialized.items():
                job = self.jobs.get(_key(cluster, CLUSTER))
                if job and job.submit is not None and seen[cluster] < made:
                    yield job, made - seen[cluster]

    def resume(self, older: "Ledger") -> None:
        """Takes over the jobs that began in the file before this one of a rotated log."""
        self.parallel |= older.parallel
        older.materialized.clear()
        first = {odd.job.key: odd for odd in self.oddities if odd.kind == "no_submit"}
        ran = {odd.job.key: odd for odd in self.oddities if odd.kind == "execute_unsubmitted"}
        resumed = first.keys() & older.jobs.keys()
        self.oddities = [
            odd for odd in self.oddities if not (odd.kind == "no_submit" and odd.job.key in resumed)
        ]
        for key in resumed:
            before, job = older.jobs[key], first[key].job
            if before.end and key in ran:
                self.oddities.append(ran[key]._replace(kind="ran_after_end"))
            job.end = b" ".join(filter(None, (before.end, job.end)))
            if not before.end:
                del older.jobs[key]

    def _odd(self, kind: str, job: Job, line: int, event: bytes) -> None:
        self.oddities.append(Oddity(kind, job, line, event[: event.find(b"\n")]))

    def _unusual(self, event: bytes, code: bytes, key: bytes, line: int) -> None:
        cluster, proc, subproc = map(int, key.split(b"."))
        if code == b"008" and (header := _GLOBAL_HEADER.search(event)):
            self.sequence = int(header[1] or 0)
            self.rotated = int(header[2] or 0) > 0
            return
        title = event[: event.find(b"\n")]
        if (code in (b"008", b"016", b"034") or code[:1] == b"1" or cluster < 0) and b" Job sub" not in title:
            return
        if code in (b"014", b"015"):
            self.parallel.add(cluster)
        if proc == CLUSTER or (subproc and cluster in self.parallel):
            key = _key(cluster, proc)
        job = self.jobs.get(key)
        if code in (b"000", b"035"):
            self._submit(job, key, event, line)
            return
        if job is None:
            job = self.jobs[key] = Job(key, None, event, line)
            self._odd("no_submit", job, line, event)
        if code in (b"005", b"009", b"036"):
            self._end(job, event, code, line)
        else:
            self._step(job, event, code, line)

    def _submit(self, job: Job | None, key: bytes, event: bytes, line: int) -> None:
        if job and job.submit is None:
            submitted, latest = stamp_of(event), stamp_of(job.last)
            if not job.end or (submitted and latest and submitted.since(latest) <= _LATE_SUBMIT):
                job.submit = b"" if job.end else event
                return
        # A schedd that dies just after materializing a job makes it again.
        remade = job and job.last == job.submit and _key(job.ids[0], CLUSTER) in self.jobs
        if job and (job.submit == event or remade):
            self._odd("repeated_submit", job, line, event)
            return
        self.jobs[key] = Job(key, event, event, line)
        if job:
            self._odd("id_reused", job, line, event)
            if not job.end:
                self.replaced.append(job)

    def _step(self, job: Job, event: bytes, code: bytes, line: int) -> None:
        runs = code in (b"001", b"014")
        if job.end:
            if runs:
                self._odd("ran_after_end", job, line, event)
            elif code == b"012":
                self._odd("held_after_end", job, line, event)
            return
        if code in _SETBACKS and not _ASKED_FOR.search(event):
            self._set_back(job, event, code, line)
        if runs and job.submit is None:
            self._odd("execute_unsubmitted", job, line, event)
        if runs and job.held:
            self._odd("ran_while_held", job, line, event)
        elif code == b"013" and not job.held and job.submit is not None:
            self._odd("released_unheld", job, line, event)
        elif code == b"023":
            self._reconnected.add(job.key)
        elif code == b"021" and job.key in self._reconnected and _OUTPUT_REFUSED.search(event):
            self._odd("output_refused", job, line, event)
        if runs or code in (b"012", b"013"):
            job.held = code == b"012"
        job.last, job.line, job.quiet = event, line, job.submit is not None and not job.held

    def _set_back(self, job: Job, event: bytes, code: bytes, line: int) -> None:
        title, reason, *_ = *event.split(b"\n", 2), b""
        kind = job, code, reason.translate(None, _DIGITS)
        if kind not in self.setbacks:
            self.setbacks[kind] = Setback(job, code, line, b"%b\n%b" % (title, reason))
        self.setbacks[kind].count += 1

    def _end(self, job: Job, event: bytes, code: bytes, line: int) -> None:
        title = event[: event.find(b"\n")]
        outcome = b""
        if code == b"005" and b" Job terminated" in title:
            if found := _OUTCOME.search(event):
                outcome = found[0]
        elif code == b"036" and job.ids[1] == CLUSTER:
            if made := _MATERIALIZED.search(event):
                self.materialized[job.ids[0]] = int(made[1])
        elif code != b"009" or b" Job was aborted" not in title:
            self._odd("wrong_title", job, line, event)
            return
        if job.end:
            differ = outcome and job.outcome and outcome != job.outcome
            self._odd("ends_differ" if differ else "repeated_end", job, line, event)
            job.outcome = job.outcome or outcome
            job.end += b"" if code in job.end else b" " + code
            return
        job.end, job.outcome, job.last, job.line, job.quiet = code, outcome, title, line, False
        if job.submit:
            job.submit = b""


def _key(cluster: int, proc: int) -> bytes:
    return b"%03d.%03d.000" % (cluster, proc)


def key_of(job: str) -> bytes:
    """The key of `cluster.proc` in `Ledger.jobs`."""
    cluster, proc = job.split(".")
    return _key(int(cluster), int(proc))
