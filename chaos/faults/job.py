"""What administrators and users do to slots and jobs, with HTCondor's own tools."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.faults.base import BUSY_NODE, Fault, Target
from chaos.hosts.base import Undo
from chaos.model.events import Code
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import PARALLEL_UNIVERSE, Ad, JobStatus, Process, job_id
from chaos.model.traits import Trait
from chaos.scenario import values
from chaos.scenario.nodes import Selector


def stopped_processes(target: Target) -> list[Process]:
    return [
        process
        for process in target.node.host.processes()
        if process.stopped and process.tag == target.pool.tag
    ]


def spare_parallel_jobs(target: Target) -> bool:
    """HTCondor can't suspend them, and evicts them instead. Returns whether a victim is left."""
    serial = {job_id(ad) for ad in target.situation().jobs if ad["JobUniverse"] != PARALLEL_UNIVERSE}
    target.victims = [job for job in target.victims if job in serial]
    return bool(target.victims)


def frozen_jobs(target: Target) -> str | None:
    stopped = stopped_processes(target)
    clusters = {(process.job or "").partition(".")[0] for process in stopped}
    if len(stopped) < len(target.victims) or any(
        job.partition(".")[0] not in clusters for job in target.victims
    ):
        return None
    return f"job processes {', '.join(str(process.pid) for process in stopped)} are stopped"


@dataclass(frozen=True)
class _Jobs:
    ids: Sequence[str]
    """As the tools take them."""


@dataclass(frozen=True)
class _JobCommand(Fault):
    """Hits our jobs that run on the node; aimed at the access point, all of them."""

    tool: ClassVar[str]
    undo_tool: ClassVar[str | None] = None
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    node: Selector = BUSY_NODE

    def _ids(self, target: Target) -> list[str]:
        """A parallel job is its whole cluster."""
        situation = target.situation()
        procs = {job_id(ad) for ad in situation.queue or ()} - {job_id(ad) for ad in situation.jobs}
        whole = {job.partition(".")[0] for job in procs}
        return [job.partition(".")[0] if job.partition(".")[0] in whole else job for job in target.victims]

    def aim(self, target: Target) -> _Jobs | None:
        return target.keep(_Jobs(self._ids(target))) if target.victims else None

    def undo(self, target: Target) -> Iterable[Undo]:
        return target.undo_for_jobs(self.undo_tool, target.aimed(_Jobs).ids) if self.undo_tool else ()

    def inject(self, target: Target) -> None:
        target.pool.access_point.act(self.tool, target.aimed(_Jobs).ids).check(
            target.pool.submit_node.name, self.tool
        )

    def queued(self, target: Target) -> tuple[Ad, ...]:
        members = target.pool.access_point.holding(target.victims)
        return tuple(ad for member in members for ad in member.queue(member.among(target.victims)))

    def by_hand(self) -> Sequence[str]:
        return [f"{tool} JOBS" for tool in (self.tool, self.undo_tool) if tool]


@dataclass(frozen=True)
class Suspend(_JobCommand):
    """Runs `condor_suspend` on the node's jobs, and `condor_continue` to undo it.

    It spares parallel jobs, which HTCondor would evict instead.
    """

    kind: ClassVar[str] = "suspend"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SUSPENDS_JOBS, Trait.SPARES_DAEMONS)
    tool: ClassVar[str] = "condor_suspend"
    undo_tool: ClassVar[str | None] = "condor_continue"

    def aim(self, target: Target) -> _Jobs | None:
        return super().aim(target) if spare_parallel_jobs(target) else None

    def confirm(self, target: Target) -> str | None:
        if not target.victims_logged(Code.SUSPENDED):
            return None
        return frozen_jobs(target) if target.node.execute_folders else "each victim logged its suspension"


@dataclass(frozen=True)
class Vacate(_JobCommand):
    """Evicts the node's jobs with `condor_vacate_job`."""

    kind: ClassVar[str] = "vacate"
    tool: ClassVar[str] = "condor_vacate_job"

    def confirm(self, target: Target) -> str | None:
        return "each victim was evicted" if target.victims_logged(Code.EVICTED, Code.EXECUTE) else None

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return target.for_victims(Effect.RERUN)


@dataclass(frozen=True)
class Hold(_JobCommand):
    """Runs `condor_hold` on the node's jobs, and `condor_release` to undo it.

    It lands when the jobs have logged the hold, after their shadows' exit. With `early=True` it is enough
    that the queue shows them as held.
    """

    kind: ClassVar[str] = "hold"
    tool: ClassVar[str] = "condor_hold"
    undo_tool: ClassVar[str | None] = "condor_release"
    early: bool = False

    def __post_init__(self) -> None:
        values.flag("early", self.early)
        super().__post_init__()

    def confirm(self, target: Target) -> str | None:
        if not self.early:
            return "each victim is held" if target.victims_logged(Code.HELD) else None
        held = {job_id(ad) for ad in self.queued(target) if ad["JobStatus"] == JobStatus.HELD}
        return "each victim is held" if held.issuperset(target.victims) else None

    def recovered(self, target: Target) -> bool:
        return all(ad["JobStatus"] != JobStatus.HELD for ad in self.queued(target))

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return target.for_victims(Effect.RERUN, Effect.HOLD)


@dataclass(frozen=True)
class Remove(_JobCommand):
    """Runs `condor_rm` on the node's jobs. They stay at the gate, so only HTCondor can end them."""

    kind: ClassVar[str] = "remove"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.REMOVES_JOBS, Trait.SPARES_DAEMONS)
    tool: ClassVar[str] = "condor_rm"

    def confirm(self, target: Target) -> str | None:
        removed = all(ad["JobStatus"] == JobStatus.REMOVED for ad in self.queued(target))
        return "each victim is removed" if removed else None

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return target.for_victims(Effect.REMOVAL)


@dataclass(frozen=True)
class Drain(Fault):
    """Drains the node gracefully, or with `fast=True` at once. The undo cancels the drain."""

    kind: ClassVar[str] = "drain"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    node: Selector = BUSY_NODE
    fast: bool = False

    def undo(self, target: Target) -> Iterable[Undo]:
        return [target.undo_by("condor_drain", "-cancel", target.node.machine)]

    def inject(self, target: Target) -> None:
        target.run("condor_drain", "-fast" if self.fast else "-graceful", target.node.machine)

    def _draining(self, target: Target) -> bool:
        slots = target.pool.access_point.slots([target.node.machine], direct=True)
        return any(ad.get("Draining") or ad["State"] == "Drained" for ad in slots)

    def confirm(self, target: Target) -> str | None:
        return "the startd is draining" if self._draining(target) else None

    def recovered(self, target: Target) -> bool:
        return not self._draining(target)

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return target.for_runs(Effect.RERUN)

    def by_hand(self) -> Sequence[str]:
        return [f"condor_drain {'-fast' if self.fast else '-graceful'} NODE", "condor_drain -cancel NODE"]
