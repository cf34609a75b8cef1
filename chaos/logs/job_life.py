"""A job's life as its event log tells it: each run, where it was, and what ended it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from chaos.logs.ledger import NOOP_PROC
from chaos.model.events import Code, Event

LIVE_EVENTS = frozenset({Code.EXECUTE, Code.SUSPENDED, Code.UNSUSPENDED, Code.RECONNECTED})
_OUTCOMES: dict[int, str] = {
    Code.TERMINATED: "completed",
    Code.EVICTED: "lost",
    Code.SHADOW_EXCEPTION: "lost",
    Code.RECONNECT_FAILED: "lost",
    Code.HELD: "held",
    Code.ABORTED: "removed",
}
STATE_EVENTS = LIVE_EVENTS | {*map(Code, _OUTCOMES), Code.SUBMIT, Code.RELEASED, Code.DISCONNECTED}
"""Those that change a job's state."""
_KEPT = STATE_EVENTS | {Code.NODE_EXECUTE, Code.NODE_TERMINATED, Code.REMOTE_ERROR}
_PAUSES: dict[int, str] = {Code.SUSPENDED: "suspended", Code.DISCONNECTED: "disconnected"}
_SLOT = re.compile(r'SlotName\W+(?:([^@\s"]+)@)?([^\s"]+)')
_ALIAS = re.compile(r"alias=([^&>\s]+)")
_STATUS = re.compile(r"\((return value|signal) (-?\d+)\)")
_USAGE = re.compile(r"(?m)^\s*(?:Usr \d|\d+  -  ).*\n?")
_LONGEST_TEXT = 800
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
    """One run of a job, or of one rank of it, in one slot."""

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


class Logged(NamedTuple):
    event: Event
    time: float


def gist(event: Event) -> str:
    return " ".join(event.text.partition("Partitionable Resources")[0].split())[:_SAID]


def failure_of(event: Event) -> str | None:
    """The status in an event, such as `return value 1` or `signal 9`, unless it is 0."""
    found = _STATUS.search(event.text)
    return f"{found[1]} {found[2]}" if found and found[0] != "(return value 0)" else None


@dataclass(eq=False)
class Run:
    """One execution of a job, from its start to whatever ended it."""

    start: float
    stays: dict[int, Stay] = field(default_factory=dict)
    """By rank. A job that isn't parallel has rank 0 alone."""
    events: list[Logged] = field(default_factory=list)
    """From its start to the next run's. Empty if only other witnesses know of it."""
    end: float | None = None
    outcome: str = "unended"
    """Or else completed, failed, lost, held or removed."""
    closing: Event | None = None
    """The event that ended it. None also where the job started again with no event between."""

    @property
    def nodes(self) -> set[str]:
        return {stay.node for stay in self.stays.values()}

    @property
    def last_contact(self) -> float | None:
        """When its shadow last knew it to be running. None while it still does."""
        touch = [one for one in self.events if one.event.code in (Code.DISCONNECTED, Code.RECONNECTED)]
        return touch[-1].time if touch and touch[-1].event.code == Code.DISCONNECTED else self.end

    def close(self, time: float, outcome: str, event: Event | None) -> None:
        self.end, self.outcome, self.closing = time, outcome, event
        for stay in self.stays.values():
            if stay.end is None:
                stay.end, stay.outcome = time, outcome
                stay.said = gist(event) if event else "It started again with no event between."


@dataclass(eq=False)
class JobLife:
    job: str
    file: str = ""
    events: list[Logged] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    dag_node: str | None = None
    parallel: bool = False

    def of(self, *codes: int) -> list[Logged]:
        return [one for one in self.events if one.event.code in codes]

    @property
    def state(self) -> int:
        """The latest event that changed its state."""
        states = (one.event.code for one in reversed(self.events) if one.event.code in STATE_EVENTS)
        return next(states, Code.SUBMIT)

    def take(self, event: Event, time: float, node_of: Callable[[str], str] = str) -> None:
        """`node_of` gives the node that has a host name."""
        if event.code not in _KEPT:
            return
        event = replace(event, text=_USAGE.sub("", event.text)[:_LONGEST_TEXT])
        run = self.runs[-1] if self.runs and self.runs[-1].end is None else None
        if event.code == Code.SUBMIT:
            self.dag_node = event.dag_node or self.dag_node
        elif event.code in (Code.EXECUTE, Code.NODE_EXECUTE):
            self._start(run, event, time, node_of)
        elif run:
            _go_on(run, event, time)
        elif event.code == Code.HELD and self.runs and time - (self.runs[-1].end or 0) <= _HOLD_DELAY:
            self.runs[-1].outcome = "held"
            for stay in self.runs[-1].stays.values():
                stay.outcome, stay.said = "held", gist(event)
        self.events.append(Logged(event, time))
        if self.runs:
            self.runs[-1].events.append(self.events[-1])

    def _start(self, run: Run | None, event: Event, time: float, node_of: Callable[[str], str]) -> None:
        ranked, summary = event.code == Code.NODE_EXECUTE, "MPI_job" in event.text
        self.parallel |= ranked or summary
        named, alias = _SLOT.search(event.text), _ALIAS.search(event.text)
        machine = (named[2] if named else alias[1] if alias else "").lower()
        node, slot = node_of(machine.rpartition("@")[2]), (named and named[1]) or ""
        rank = event.subproc if ranked else 0
        earlier = run.stays.get(rank) if run else None
        codes = [one.event.code for one in run.events] if run else []
        # A shadow may repeat the execute event after a reconnect.
        same = earlier and earlier.node == node and slot in ("", earlier.slot)
        if same and Code.RECONNECTED in codes and codes[-1] in (Code.RECONNECTED, Code.NODE_EXECUTE):
            return
        if run and (Code.EXECUTE in codes and not run.stays if summary else earlier):
            run.close(time, "lost", None)
        if run is None or run.end is not None:
            self.runs.append(run := Run(time))
        if not summary:
            name = f"rank {rank}" if ranked else self.dag_node or ""
            run.stays[rank] = Stay(self.job, name, node, slot, time)


def _go_on(run: Run, event: Event, time: float) -> None:
    ended = "failed" if failure_of(event) else "completed"
    if event.code in _OUTCOMES:
        run.close(time, ended if event.code == Code.TERMINATED else _OUTCOMES[event.code], event)
    elif event.code == Code.NODE_TERMINATED:
        if stay := run.stays.get(event.subproc):
            stay.end, stay.outcome, stay.said = time, ended, gist(event)
    elif event.code in _PAUSES or event.code in LIVE_EVENTS:
        for stay in run.stays.values():
            if stay.pauses and stay.pauses[-1].end is None:
                stay.pauses[-1].end = time
            if event.code in _PAUSES:
                stay.pauses.append(Pause(_PAUSES[event.code], time))


def lives(
    events: Iterable[Logged], file: str, parallel: Callable[[int], bool], node_of: Callable[[str], str]
) -> list[JobLife]:
    """A parallel job is its whole cluster, since its removal may be logged under any proc."""
    found: dict[str, JobLife] = {}
    for event, time in events:
        if event.code in _KEPT and 0 <= event.proc != NOOP_PROC:
            job = f"{event.cluster}.0" if parallel(event.cluster) else event.job
            if job not in found:
                found[job] = JobLife(job, file, parallel=parallel(event.cluster))
            found[job].take(event, time, node_of)
    return list(found.values())
