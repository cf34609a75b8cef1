"""The ways in which a plan can be made smaller. Any set of them applies to the same original."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any, cast

from chaos.faults.base import BUSY_NODE, Fault
from chaos.model.traits import Trait
from chaos.scenario import when
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from chaos.scenario.nodes import Selector
from chaos.scenario.trigger import Trigger

_SMALLEST = {"jobs": 1, "ranks": 1, "procs": 1}


@dataclass(frozen=True)
class Edit:
    part: str
    """`steps`, `workloads` or `pool`."""
    index: int = 0
    field: str = ""
    """The field to make plain. Empty drops the whole step or workload."""

    def __str__(self) -> str:
        what = "the pool" if self.part == "pool" else f"{self.part[:-1]} {self.index + 1}"
        return f"plain {self.field} in {what}" if self.field else f"without {what}"


def defaults(value: Any) -> dict[str, Any]:
    """Of the fields that have one."""
    return {
        item.name: item.default if item.default_factory is MISSING else item.default_factory()
        for item in fields(value)
        if item.init and (item.default is not MISSING or item.default_factory is not MISSING)
    }


def _plainest(value: Any) -> dict[str, Any]:
    if isinstance(value, Fault):  # its other fields say which fault it is
        return {key: plain for key, plain in defaults(value).items() if key in ("when", "until")}
    return {key: _SMALLEST.get(key, plain) for key, plain in defaults(value).items()}


def _details(part: str, index: int, value: Any) -> Iterator[Edit]:
    yield from (
        Edit(part, index, key) for key, plain in _plainest(value).items() if getattr(value, key) != plain
    )


def removals(case: Case) -> list[Edit]:
    parts = (("steps", case.steps), ("workloads", case.workloads))
    return [Edit(part, index) for part, items in parts for index in range(len(items))]


def simplifications(case: Case, made: Collection[Edit]) -> list[Edit]:
    """Of the settings, and of the steps and workloads that `made` has left."""
    found = list(_details("pool", 0, case.pool))
    for edit in (edit for edit in removals(case) if edit not in made):
        found += _details(edit.part, edit.index, getattr(case, edit.part)[edit.index])
    return found


def _renumbered(trigger: Trigger, numbers: Mapping[int, int]) -> Trigger:
    if isinstance(trigger, when.step_landed | when.step_undone):
        return replace(trigger, step=numbers[trigger.step]) if trigger.step in numbers else when.now()
    return trigger


def moved(fault: Fault, numbers: Mapping[int, int]) -> Fault:
    changes: dict[str, Any] = {
        key: getattr(fault, key).mapped(lambda part: _renumbered(part, numbers)) for key in ("when", "until")
    }
    selector: Selector = fault.selector
    if selector.step is not None:
        kept = selector.step in numbers
        changes["node"] = replace(selector, step=numbers[selector.step]) if kept else BUSY_NODE
    return replace(fault, **changes)


def apply(case: Case, edits: Collection[Edit]) -> Case | None:
    """None if no workload would be left."""

    def plain(part: str, index: int, value: Any) -> Any:
        keys = [edit.field for edit in edits if (edit.part, edit.index) == (part, index) and edit.field]
        return replace(value, **{key: _plainest(value)[key] for key in keys}) if keys else value

    def kept(part: str) -> dict[int, Any]:
        items = enumerate(getattr(case, part))
        return {n + 1: plain(part, n, item) for n, item in items if Edit(part, n) not in edits}

    steps, workloads = kept("steps"), list(kept("workloads").values())
    numbers = {old: new for new, old in enumerate(steps, 1)}
    left = [moved(step, numbers) for step in steps.values()]
    followed = left and 1 not in steps and Trait.ARMED not in left[0].traits
    if followed and left[0].when in (when.now(), when.pool_calm()):
        left[0] = replace(left[0], when=when.jobs_running())  # the step that it followed is gone
    pool = cast(PoolChange, plain("pool", 0, case.pool))
    return replace(case, workloads=workloads, steps=left, pool=pool) if workloads else None
