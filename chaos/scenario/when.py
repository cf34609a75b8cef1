"""Triggers: when a fault is injected, and until when it lasts.

Combine them with `a & b`, `a | b` and `a.then(b)`. Times are pool seconds. The victims are those of the
fault itself in `until=`, and those of the step before in `when=`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.model.events import Code
from chaos.model.snapshot import PARALLEL_UNIVERSE, SCHEDULER_UNIVERSE, JobStatus, job_id
from chaos.scenario import values
from chaos.scenario.recurring import every as every
from chaos.scenario.situation import Situation
from chaos.scenario.trigger import Trigger as Trigger
from chaos.scenario.trigger import Wait as Wait


@dataclass(frozen=True)
class now(Trigger):
    """Holds at once."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return True


@dataclass(frozen=True)
class after(Trigger):
    """So many seconds have passed."""

    delay: float

    def __post_init__(self) -> None:
        values.seconds("the delay of after()", self.delay)

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return situation.now >= self.due(situation, wait)

    def due(self, situation: Situation, wait: Wait) -> float:
        return wait.since + self.delay

    @property
    def seconds(self) -> float:
        return self.delay

    def __str__(self) -> str:
        return f"{self.delay:g} s have passed"


@dataclass(frozen=True)
class lease_expired(Trigger):
    """As many seconds have passed as the pool's job lease has."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return situation.now >= self.due(situation, wait)

    def due(self, situation: Situation, wait: Wait) -> float:
        return wait.since + situation.lease


@dataclass(frozen=True)
class jobs_running(Trigger):
    """`count` jobs are at the gate; by default, as many as there is room for. A user's job need only run."""

    count: int | None = None

    def __post_init__(self) -> None:
        if self.count is not None:
            values.whole_number("the count of jobs_running()", self.count)

    def holds(self, situation: Situation, wait: Wait) -> bool:
        running = (ad for ad in situation.running if job_id(ad) not in situation.starting)
        held = [ad for ad in running if ad.get("ChaosGated", True)]
        return situation.asked >= wait.since and len(held) >= (self.count or situation.width)

    @property
    def reads_gate(self) -> bool:
        return True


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
        wait.marks.setdefault(self, situation.now)
        return situation.now > self.due(situation, wait)

    def due(self, situation: Situation, wait: Wait) -> float:
        return wait.marks.get(self, float("inf")) + situation.alive_interval + 1


@dataclass(frozen=True)
class gate_open(Trigger):
    """Lets the waiting jobs finish, and holds straight away."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return situation.gate_open

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        return True


@dataclass(frozen=True)
class _VictimsLogged(Trigger):
    """Since the fault, each victim has logged one of `codes`, or has ended."""

    codes: ClassVar[tuple[Code, ...]]

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return all(self.done(job, situation, wait) for job in wait.victims(situation))

    def done(self, job: str, situation: Situation, wait: Wait) -> bool:
        return situation.trace(job).ended or situation.trace(job).since(wait.injected, *self.codes)


@dataclass(frozen=True)
class victims_disconnected(_VictimsLogged):
    """Every victim's shadow has lost its starter."""

    codes = (Code.DISCONNECTED, Code.SHADOW_EXCEPTION, Code.EVICTED)


@dataclass(frozen=True)
class victims_reconnected(_VictimsLogged):
    """Every victim has reconnected, or failed to and started again."""

    codes = (Code.RECONNECTED, Code.EXECUTE)

    def done(self, job: str, situation: Situation, wait: Wait) -> bool:
        # A parallel job's shadow logs no reconnection, but it does renew the lease.
        renewed = (
            ad.get("LastJobLeaseRenewal", 0) > max(wait.since, wait.injected) + situation.alive_interval
            for ad in situation.jobs
            if job_id(ad) == job and ad["JobUniverse"] == PARALLEL_UNIVERSE
        )
        return any(renewed) or super().done(job, situation, wait)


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
    """Every victim has started again.

    If there is no other node for them, it is enough that they wait for one.
    """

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
        # A spooled job stays until its output is fetched, which is after the last fault.
        queued = {
            job_id(ad)
            for ad in situation.jobs
            if ad["JobStatus"] != JobStatus.COMPLETED or not ad.get("LeaveJobInQueue")
        }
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
class failed_over(Trigger):
    """Another node has taken over the negotiator or the schedd of the node that the fault hit."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return bool(wait.fault and wait.fault.node and situation.stands_by(wait.fault.node))


@dataclass(frozen=True)
class step_landed(Trigger):
    """That step, counted from 1, has been injected and confirmed."""

    step: int

    def __post_init__(self) -> None:
        values.whole_number("the step", self.step, 1)

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return any(fault.step == self.step for fault in situation.faults)


@dataclass(frozen=True)
class step_undone(Trigger):
    """That step, counted from 1, has been undone."""

    step: int

    def __post_init__(self) -> None:
        values.whole_number("the step", self.step, 1)

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return any(fault.step == self.step and fault.undone for fault in situation.faults)


@dataclass(frozen=True)
class job_matched(Trigger):
    """A job has its slot, and hasn't started yet."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return len(situation.placed) > len(situation.running)


@dataclass(frozen=True)
class job_transferring_input(Trigger):
    """A job that hasn't started yet has logged a file transfer."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return any(
            trace.since(wait.since, Code.FILE_TRANSFER) and not trace.since(wait.since, Code.EXECUTE)
            for trace in situation.traces.values()
            if not trace.live and not trace.ended
        )


@dataclass(frozen=True)
class _AnyLogs(Trigger):
    """Some job logs `code` during the wait."""

    code: ClassVar[Code]

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return any(trace.since(wait.since, self.code) for trace in situation.traces.values())


@dataclass(frozen=True)
class job_started(_AnyLogs):
    """A job has just started."""

    code = Code.EXECUTE


@dataclass(frozen=True)
class job_reconnecting(_AnyLogs):
    """A shadow has just begun to look for its starter."""

    code = Code.DISCONNECTED


@dataclass(frozen=True)
class _OneFinishes(Trigger):
    """Lets one running job finish while the rest stay at the gate, and holds when it logs `code`."""

    code: ClassVar[Code]

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return any(
            situation.trace(job).since(wait.marks.get(self, situation.now), self.code) for job in wait.chosen
        )

    def lets_finish(self, situation: Situation, wait: Wait) -> Sequence[str]:
        if not wait.chosen and situation.running[1:]:
            wait.chosen.append(job_id(situation.running[0]))
        if wait.chosen:
            wait.marks.setdefault(self, situation.now)
        return wait.chosen


@dataclass(frozen=True)
class job_transferring_output(_OneFinishes):
    """One of several running jobs is let through the gate, and sends its output."""

    code = Code.FILE_TRANSFER


@dataclass(frozen=True)
class job_exiting(_OneFinishes):
    """One of several running jobs is let through the gate, and its shadow and starter are about to exit."""

    code = Code.TERMINATED


@dataclass(frozen=True)
class job_checkpointed(Trigger):
    """A running job of your own has saved `count` checkpoints, by its `checkpoint_exit_code`."""

    count: int = 1

    def __post_init__(self) -> None:
        values.whole_number("the count of job_checkpointed()", self.count, 1)

    def holds(self, situation: Situation, wait: Wait) -> bool:
        # They are numbered from 0, and the schedd learns of one only once it has been stored.
        saved = (ad.get("CheckpointNumber", -1) + 1 for ad in situation.running)
        return situation.asked >= wait.since and max(saved, default=0) >= self.count


@dataclass(frozen=True)
class dagman_recovering(Trigger):
    """The schedd has started a DAGMan for the second time."""

    def holds(self, situation: Situation, wait: Wait) -> bool:
        dagmans = (ad for ad in situation.queue or () if ad["JobUniverse"] == SCHEDULER_UNIVERSE)
        return any(ad.get("NumJobStarts", 0) > 1 for ad in dagmans)


@dataclass(frozen=True)
class pool_calm(Trigger):
    """All faults are over, no job is about to start, and the same jobs have run for `delay` seconds."""

    delay: float = 10

    def __post_init__(self) -> None:
        values.seconds("the delay of pool_calm()", self.delay)

    def holds(self, situation: Situation, wait: Wait) -> bool:
        running = {job_id(ad) for ad in situation.running}
        if not running or len(running) < len(situation.placed) or any(not f.undone for f in situation.faults):
            return False
        if len(running) < situation.width and any(ad["JobStatus"] == JobStatus.IDLE for ad in situation.jobs):
            return False
        events = (trace.seen.get(trace.last, 0) for trace in map(situation.trace, running))
        latest = max([*events, *(fault.end or 0 for fault in situation.faults)])
        return situation.asked > latest + self.delay

    @property
    def seconds(self) -> float:
        return self.delay

    def __str__(self) -> str:
        return f"the pool has been calm for {self.delay:g} s"


def jobs_settled() -> Trigger:
    """The jobs run, and the schedd has written down what it needs to reconnect to them."""
    return jobs_running().then(leases_recorded())
