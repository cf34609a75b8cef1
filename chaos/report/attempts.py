"""Where and when each job ran, from the event logs of a case."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.events import read_events
from chaos.model.case import Submission
from chaos.model.events import Code, Event
from chaos.model.findings import Proof
from chaos.scenario.situation import STATE_EVENTS

_OUTCOMES: dict[int, str] = {
    Code.TERMINATED: "completed",
    Code.NODE_TERMINATED: "completed",
    Code.EVICTED: "lost",
    Code.SHADOW_EXCEPTION: "lost",
    Code.RECONNECT_FAILED: "lost",
    Code.HELD: "held",
    Code.ABORTED: "removed",
}
_PAUSES: dict[int, str] = {Code.SUSPENDED: "suspended", Code.DISCONNECTED: "disconnected"}
_RESUMPTIONS = (Code.UNSUSPENDED, Code.RECONNECTED)
_SLOT = re.compile(r'SlotName\W+(?:([^@\s"]+)@)?([^\s"]+)')
_ALIAS = re.compile(r"alias=([^&>\s]+)")
_FAILURE = re.compile(r"\((?:return value (?!0\))|signal )-?\d+\)")
_SAID = 300
_HOLD_DELAY = 10
"""condor_hold logs an eviction first, and the hold within so many seconds."""


@dataclass
class Pause:
    kind: str
    start: float
    end: float | None = None


@dataclass
class Stay:
    """One attempt of a job, or of one rank of it, in one slot."""

    job: str
    name: str
    """Its DAG node or its rank, if it has one."""
    node: str
    slot: str
    start: float
    end: float | None = None
    outcome: str = "unended"
    said: str = ""
    """The start of the event that ended it."""
    pauses: list[Pause] = field(default_factory=list)


def _gist(event: Event) -> str:
    return " ".join(event.text.partition("Usr ")[0].split())[:_SAID]


class _Follower:
    def __init__(self, run: RunLogs, dagman: str | None) -> None:
        self.stays: list[Stay] = []
        self._access_point, self._dagman = run.access_point.name, dagman
        self._nodes = {node.machine.lower(): node.name for node in run.evidence.case.nodes}
        self._open: dict[str, dict[int, Stay]] = defaultdict(dict)
        self._ended: dict[str, Stay] = {}
        self._names: dict[str, str] = {}
        self._reconnected: set[str] = set()

    def take(self, event: Event, time: float) -> None:
        ranks = self._open[event.job]
        if event.code == Code.SUBMIT and event.dag_node:
            self._names[event.job] = event.dag_node
        elif event.code in (Code.EXECUTE, Code.NODE_EXECUTE) and "MPI_job" not in event.text:
            self._start(event, time)
        elif event.code == Code.HELD and not ranks and (evicted := self._ended.get(event.job)):
            if time - (evicted.end or 0) <= _HOLD_DELAY:
                evicted.outcome, evicted.said = "held", _gist(event)
        elif event.code in _OUTCOMES:
            for rank in [event.subproc] if event.code == Code.NODE_TERMINATED else list(ranks):
                if stay := ranks.pop(rank, None):
                    stay.end, stay.said = time, _gist(event)
                    self._ended[event.job] = stay
                    ended_badly = _OUTCOMES[event.code] == "completed" and _FAILURE.search(event.text)
                    stay.outcome = "failed" if ended_badly else _OUTCOMES[event.code]
        elif event.code in _PAUSES or event.code in _RESUMPTIONS:
            for stay in ranks.values():
                if stay.pauses and stay.pauses[-1].end is None:
                    stay.pauses[-1].end = time
                if event.code in _PAUSES:
                    stay.pauses.append(Pause(_PAUSES[event.code], time))
            if event.code == Code.RECONNECTED:
                self._reconnected.add(event.job)

    def _start(self, event: Event, time: float) -> None:
        node, slot = self._place(event)
        if earlier := self._open[event.job].get(event.subproc):
            # A shadow may repeat the execute event after a reconnect.
            if event.job in self._reconnected and earlier.node == node and slot in ("", earlier.slot):
                return
            earlier.end, earlier.outcome, earlier.said = (
                time,
                "lost",
                "It started again with no event between.",
            )
        self._reconnected.discard(event.job)
        name = f"rank {event.subproc}" if event.code == Code.NODE_EXECUTE else self._names.get(event.job, "")
        self.stays.append(stay := Stay(event.job, name, node, slot, time))
        self._open[event.job][event.subproc] = stay

    def _place(self, event: Event) -> tuple[str, str]:
        if event.job == self._dagman:
            return self._access_point, "DAGMan"
        slot, alias = _SLOT.search(event.text), _ALIAS.search(event.text)
        machine = (slot[2] if slot else alias[1] if alias else "unknown node").lower()
        return self._nodes.get(machine.rpartition("@")[2], machine), (slot and slot[1]) or ""


def _logs(run: RunLogs, submission: Submission) -> list[str]:
    """DAGMan's own log leaves out disconnections and evictions, so the jobs' log is better."""
    if submission.dag and submission.dag.jobs_log:
        return [submission.event_log, submission.dag.jobs_log]
    return run.event_logs(submission)


def stays(run: RunLogs) -> Iterator[Stay]:
    for submission in run.evidence.case.submissions:
        for name in _logs(run, submission):
            follower = _Follower(run, f"{submission.cluster}.0" if submission.dag else None)
            path = run.evidence.folder / name
            for event in read_events(path) if path.is_file() else ():
                if event.time is not None:
                    follower.take(event, event.time - run.access_point.utc_offset)
            yield from follower.stays


def last_events(run: RunLogs) -> dict[str, Proof]:
    """The latest event that changed each job's state."""
    names = (name for submission in run.evidence.case.submissions for name in _logs(run, submission))
    return {
        event.job: Proof(name, event.line, f"{event.code:03} ({event.job}) {_gist(event)}")
        for name in names
        if (run.evidence.folder / name).is_file()
        for event in read_events(run.evidence.folder / name)
        if event.code in STATE_EVENTS
    }
