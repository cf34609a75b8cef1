"""Turns an experiment's case into one that records its points, or one that crashes at one of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from chaos.engine.plan import PlannedCase
from chaos.faults.base import Fault
from chaos.faults.crash_point import CrashAt, Deed
from chaos.model.case import Promise, Role
from chaos.model.points import FILE_CALLS, Point
from chaos.scenario import nodes, when
from chaos.scenario.experiment import Case
from chaos.workflows.explore.edits import moved

_PAUSE_SECONDS = 10
_ON_ANY_NODE = ("master", "shared_port")
_PLACES = {Role.MANAGER: nodes.manager(), Role.SUBMIT: nodes.access_point(), Role.EXECUTE: nodes.execute()}
_NO_CRASH_KEEPS = (Promise.NO_RERUN, Promise.RECONNECT)
_CALLS = {
    "ENOSPC": [call for call in FILE_CALLS if call not in ("unlink", "rmdir", "truncate")],
    "EIO": FILE_CALLS,
    "short_write": ("write", "send"),
}


@dataclass(frozen=True)
class Manner:
    """What is done at every point."""

    action: str = "kill"
    after: bool = False
    nth: int = 1

    def __post_init__(self) -> None:
        self.example.change()  # refuses what CrashAt would

    def suits(self, point: Point) -> bool:
        often = point.passes + point.passes_in_recovery >= self.nth
        return often and point.call in _CALLS.get(self.action, (point.call,))

    def at(self, point: Point) -> CrashAt:
        node = _PLACES[point.role] if point.daemon in _ON_ANY_NODE else None
        return replace(self.example, daemon=point.daemon, point=str(point), node=node)

    @property
    def example(self) -> CrashAt:
        until = when.after(_PAUSE_SECONDS) if self.action == "pause" else when.now()
        action = cast(Deed, self.action)
        return CrashAt("schedd", "write", action=action, after=self.after, nth=self.nth, until=until)


def preceded(case: Case, crashes: Sequence[CrashAt]) -> Case:
    """The points are armed ahead of the case's own steps."""
    numbers = {old: old + len(crashes) for old in range(1, len(case.steps) + 1)}
    steps = [*crashes, *(moved(cast(Fault, step), numbers) for step in case.steps)]
    return replace(case, steps=steps, promises=[one for one in case.promises if one not in _NO_CRASH_KEEPS])


@dataclass(frozen=True)
class Stop:
    """One point of one of the experiment's cases."""

    base: str
    point: Point
    steady: bool = True
    """Every recording passed it."""
    first: Point | None = None
    """For a point of the recovery, the one whose crash led to it."""

    @property
    def id(self) -> str:
        return f"{self.base.removesuffix(']')}@{self.point.daemon}-{self.point.id}]"

    def planned(self, base: PlannedCase, manner: Manner) -> PlannedCase:
        crashes = [manner.at(self.point)]
        if self.first:
            crashes = [manner.at(self.first), replace(crashes[0], nth=1)]
        recovering = f", once the {self.first.daemon} has met {self.first.name}" if self.first else ""
        description = f"The {self.point.daemon} at {self.point.name}{recovering}."
        return PlannedCase(self.id, preceded(base.case, crashes), description)


def recording(base: PlannedCase, manner: Manner, repetition: int) -> PlannedCase:
    """In a pool like that of the crashes, so that it passes the same points."""
    case = replace(base.case, pool=manner.example.change() | base.case.pool)
    return replace(base, case=case, repetition=repetition)
