"""Triggers: when a fault is injected, and until when it lasts.

Combine them with `a & b`, `a | b` and `a.then(b)`. Times are pool seconds. The victims are those of the
fault itself in `until=`, and those of the step before in `when=`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from typing import ClassVar

from chaos.model.case import FaultRecord
from chaos.model.events import Code
from chaos.model.snapshot import JobStatus, job_id
from chaos.scenario.situation import Situation, Trace


@dataclass(frozen=True)
class Wait:
    """One wait for one trigger."""

    since: float
    fault: FaultRecord | None = None
    last: bool = True
    """No step is still to come, so the jobs needn't stay at the gate for one."""
    marks: dict["Trigger", float] = field(default_factory=dict)

    def victims(self, situation: Situation) -> list[Trace]:
        jobs = self.fault.victims if self.fault else [job_id(ad) for ad in situation.jobs]
        return [situation.trace(job) for job in jobs]

    @property
    def injected(self) -> float:
        return self.fault.start or 0 if self.fault else 0


@dataclass(frozen=True)
class Trigger(ABC):
    @abstractmethod
    def holds(self, situation: Situation, wait: Wait) -> bool: ...

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        """Whether it can't come true while the jobs are held."""
        return False

    @property
    def seconds(self) -> float:
        """How long it waits on purpose."""
        return 0

    @property
    def reads_slots(self) -> bool:
        """The collector is asked only for triggers that need it."""
        return False

    def then(self, other: "Trigger") -> "Trigger":
        return _Then(self, other)

    def __and__(self, other: "Trigger") -> "Trigger":
        return _Both(self, other)

    def __or__(self, other: "Trigger") -> "Trigger":
        return _Either(self, other)

    def __str__(self) -> str:
        values = [getattr(self, item.name) for item in fields(self)]
        words = type(self).__name__.replace("_", " ")
        return " ".join([words, *(str(value) for value in values if value is not None)])


@dataclass(frozen=True)
class _Pair(Trigger):
    first: Trigger
    second: Trigger

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        return self.first.opens_gate(situation, wait) or self.second.opens_gate(situation, wait)

    @property
    def seconds(self) -> float:
        return self.first.seconds + self.second.seconds

    @property
    def reads_slots(self) -> bool:
        return self.first.reads_slots or self.second.reads_slots


@dataclass(frozen=True)
class _Both(_Pair):
    def holds(self, situation: Situation, wait: Wait) -> bool:
        return self.first.holds(situation, wait) & self.second.holds(situation, wait)

    def __str__(self) -> str:
        return f"({self.first} and {self.second})"


@dataclass(frozen=True)
class _Either(_Pair):
    def holds(self, situation: Situation, wait: Wait) -> bool:
        return self.first.holds(situation, wait) | self.second.holds(situation, wait)

    def __str__(self) -> str:
        return f"({self.first} or {self.second})"


@dataclass(frozen=True)
class _Then(_Pair):
    def holds(self, situation: Situation, wait: Wait) -> bool:
        if self not in wait.marks and self.first.holds(situation, wait):
            wait.marks[self] = situation.now
        return self in wait.marks and self.second.holds(situation, replace(wait, since=wait.marks[self]))

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        return (self.second if self in wait.marks else self.first).opens_gate(situation, wait)

    def __str__(self) -> str:
        return f"{self.first}, then {self.second}"


@dataclass(frozen=True)
class now(Trigger):
    """At once."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return True


@dataclass(frozen=True)
class after(Trigger):
    """So many seconds have passed."""

    delay: float

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return situation.now >= wait.since + self.delay

    @property
    def seconds(self) -> float:
        return self.delay

    def __str__(self) -> str:
        return f"{self.delay:g} s have passed"


@dataclass(frozen=True)
class jobs_running(Trigger):
    """`count` jobs are at the gate; by default, as many as there is room for."""

    count: int | None = None

    def holds(self, situation: Situation, wait: Wait) -> bool:
        held = [ad for ad in situation.running if ad.get("ChaosGated", True)]
        return situation.asked >= wait.since and len(held) >= (self.count or situation.width)


@dataclass(frozen=True)
class jobs_idle(Trigger):
    """A job waits for a slot."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return situation.asked >= wait.since and any(
            ad["JobStatus"] == JobStatus.IDLE for ad in situation.jobs
        )


@dataclass(frozen=True)
class jobs_suspended(Trigger):
    """The schedd shows a job as suspended."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        suspended = any(ad["JobStatus"] == JobStatus.SUSPENDED for ad in situation.jobs)
        return situation.asked >= wait.since and suspended


@dataclass(frozen=True)
class leases_recorded(Trigger):
    """The schedd has committed a lease renewal for every proc of every running job, so each can reconnect."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        clusters = {ad["ClusterId"] for ad in situation.running}
        procs = [
            ad
            for ad in situation.queue or ()
            if ad["ClusterId"] in clusters and ad["JobStatus"] != JobStatus.IDLE
        ]
        if not procs or not all("LastJobLeaseRenewal" in ad for ad in procs):
            return False
        # Renewals reach the queue's log only with the next round of keep-alives.
        return situation.now > wait.marks.setdefault(self, situation.now) + situation.alive_interval + 1


@dataclass(frozen=True)
class gate_open(Trigger):
    """Lets the jobs go on and finish."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return situation.gate_open

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        return True


@dataclass(frozen=True)
class _VictimsLogged(Trigger):
    """Since the fault, each victim has logged one of `codes`, or has ended."""

    codes: ClassVar[tuple[Code, ...]]

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return all(
            trace.ended or trace.since(wait.injected, *self.codes) for trace in wait.victims(situation)
        )


@dataclass(frozen=True)
class victims_disconnected(_VictimsLogged):
    """Every victim's shadow has lost its starter."""

    codes = (Code.DISCONNECTED, Code.SHADOW_EXCEPTION, Code.EVICTED)


@dataclass(frozen=True)
class victims_reconnected(_VictimsLogged):
    """Every victim has reconnected, or failed to and started again."""

    codes = (Code.RECONNECTED, Code.EXECUTE)


@dataclass(frozen=True)
class victims_continued(_VictimsLogged):
    """Every victim runs again after its suspension."""

    codes = (Code.UNSUSPENDED, Code.EXECUTE)


@dataclass(frozen=True)
class victims_requeued(_VictimsLogged):
    """Every victim has lost its slot, and waits for another or has found one."""

    codes = (Code.EVICTED, Code.RECONNECT_FAILED, Code.SHADOW_EXCEPTION, Code.EXECUTE)


@dataclass(frozen=True)
class victims_rerun(_VictimsLogged):
    """Every victim has started again."""

    codes = (Code.EXECUTE,)

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        # Once the victims are idle again, the other jobs may be holding the only slots left.
        victims = wait.fault.victims if wait.fault else ()
        idle = any(job_id(ad) in victims and ad["JobStatus"] == JobStatus.IDLE for ad in situation.jobs)
        return wait.last and idle


@dataclass(frozen=True)
class victims_exit(_VictimsLogged):
    """Lets the jobs go on, and holds once every victim has left its slot, however it did."""

    codes = (Code.EVICTED, Code.SHADOW_EXCEPTION, Code.HELD)

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        return True


@dataclass(frozen=True)
class victims_gone(gate_open):
    """Lets the jobs go on, and holds once the victims have left the queue."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        queued = {job_id(ad) for ad in situation.jobs}
        left = queued.isdisjoint(wait.fault.victims) if wait.fault else not queued
        return situation.queue is not None and situation.asked >= wait.since and left


@dataclass(frozen=True)
class node_forgotten(Trigger):
    """The collector has dropped the ads of an execute node that a fault has hit."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        hit = {fault.node for fault in situation.faults}
        machines = {
            node.machine.lower() for node in situation.nodes if node.name in hit and node.run_accounts
        }
        listed = {ad["Machine"].lower() for ad in situation.slots or ()}
        return situation.slots is not None and bool(machines - listed)

    @property
    def reads_slots(self) -> bool:
        return True


@dataclass(frozen=True)
class step_landed(Trigger):
    """That step, counted from 1, has been injected and confirmed."""

    step: int

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return any(fault.step == self.step for fault in situation.faults)


@dataclass(frozen=True)
class step_undone(Trigger):
    """That step, counted from 1, has been undone."""

    step: int

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return any(fault.step == self.step and fault.undone for fault in situation.faults)


def jobs_settled() -> Trigger:
    """The jobs run, and the schedd has written down what it needs to reconnect to them."""
    return jobs_running().then(leases_recorded())
