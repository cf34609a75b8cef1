"""An experiment is a frozen value: named cases, each with workloads, steps and changes to the pool."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import reduce
from typing import Any, Protocol, runtime_checkable

from chaos.checks.own import OwnCheck, name_of
from chaos.model.errors import InputError
from chaos.scenario.changes import PoolChange
from chaos.scenario.expectations import Expectations, Probe, checks_of, probes_of, promises_of
from chaos.scenario.promises import AnyPromise
from chaos.scenario.when import Trigger, step_landed, step_undone


@runtime_checkable
class Workload(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def width(self) -> int:
        """How many jobs reach the gate together."""


@runtime_checkable
class Fault(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def when(self) -> Trigger: ...

    @property
    def until(self) -> Trigger: ...

    def change(self) -> PoolChange:
        """What it needs of the pool."""


def _tuple_of(items: Any, shape: type, key: str, example: str) -> tuple[Any, ...]:
    if not isinstance(items, list | tuple) or any(
        isinstance(i, type) or not isinstance(i, shape) for i in items
    ):
        raise InputError(f"{key} should be a list such as [{example}]")
    return tuple(items)


@dataclass(frozen=True)
class Case:
    """Steps are injected in order, each once its `when` holds. Each is undone once its own `until` holds."""

    workloads: Sequence[Workload]
    steps: Sequence[Fault] = ()
    pool: PoolChange = field(default_factory=PoolChange)
    promises: Sequence[AnyPromise] = ()
    checks: Sequence[OwnCheck] = ()
    """The user's own functions of the evidence, or the names of installed ones."""
    probes: Mapping[str, Probe] = field(default_factory=dict)
    """By name, commands whose output the checks can read."""

    def __post_init__(self) -> None:
        for key, shape, example in (
            ("workloads", Workload, "workloads.Vanilla()"),
            ("steps", Fault, "faults.KillNode(nodes.execute(busy=True))"),
        ):
            object.__setattr__(self, key, _tuple_of(getattr(self, key), shape, key, example))
        for key, parse in (("promises", promises_of), ("checks", checks_of), ("probes", probes_of)):
            object.__setattr__(self, key, parse(getattr(self, key)))
        if not self.workloads:
            raise InputError("workloads is empty. Add one, such as workloads.Vanilla()")
        if not isinstance(self.pool, PoolChange):
            raise InputError("pool should be a PoolChange(...)")

    @property
    def expectations(self) -> Expectations:
        return Expectations(self.promises, self.checks, self.probes)

    @property
    def change(self) -> PoolChange:
        own = PoolChange(dedicated=any(workload.kind == "parallel" for workload in self.workloads))
        asking: list[Any] = [one for one in (*self.workloads, *self.steps) if hasattr(one, "change")]
        return reduce(PoolChange.__or__, [*(one.change() for one in asking), self.pool], own)


@dataclass(frozen=True, init=False)
class Experiment:
    """Give `cases`, or the short form, which makes one case of each workload."""

    cases: Mapping[str, Case]

    def __init__(
        self,
        workloads: Sequence[Workload] = (),
        steps: Sequence[Fault] = (),
        *,
        pool: PoolChange | None = None,
        promises: Sequence[AnyPromise] = (),
        checks: Sequence[Any] = (),
        probes: Mapping[str, Any] | None = None,
        cases: Mapping[str, Case] | None = None,
    ) -> None:
        if cases is None:
            whole, cases = Case(workloads, steps, pool or PoolChange(), promises, checks, probes or {}), {}
            for index, workload in enumerate(whole.workloads):
                name = workload.kind if workload.kind not in cases else f"{workload.kind}-{index + 1}"
                cases[name] = replace(whole, workloads=[workload])
        elif workloads or steps or pool or promises or checks or probes:
            raise InputError(
                "with cases=, put workloads, steps, pool and promises inside each Case, and any checks too"
            )
        if (
            not isinstance(cases, Mapping)
            or not cases
            or not all(isinstance(c, Case) for c in cases.values())
        ):
            raise InputError('cases should look like {"trigger": Case(...), "control": Case(...)}')
        for name in cases:
            if not re.fullmatch(r"\w[\w.-]*", str(name)):
                raise InputError(f"the case name {name!r} may hold only letters, digits, '_', '.' and '-'")
            _require_known_steps(cases[name].steps)
        object.__setattr__(self, "cases", dict(cases))


def _require_known_steps(steps: Sequence[Fault]) -> None:
    """A step that waits for one that can't have come would wait until every timer has run out."""
    for number, step in enumerate(steps, 1):
        latest = [(getattr(step, "selector", None), number - 1)]
        for trigger, last in ((step.when, number - 1), (step.until, len(steps))):
            latest += [
                (part, last) for part in trigger.parts() if isinstance(part, step_landed | step_undone)
            ]
        for part, last in latest:
            if (named := getattr(part, "step", None) or 0) > last:
                why = "there is no such step" if named > len(steps) else "that doesn't come before it"
                raise InputError(f"step {number} names step {named}, but {why}. Steps are counted from 1")


def as_data(value: Any) -> Any:
    """A case, or any part of one, as JSON that names the class of each value."""
    if isinstance(value, Case):
        own = {
            item.name: as_data(getattr(value, item.name)) for item in fields(value) if item.name != "checks"
        }
        return {"class": f"{Case.__module__}.Case", **own, "checks": list(map(name_of, value.checks))}
    if is_dataclass(value):
        kind = {"class": f"{type(value).__module__}.{type(value).__qualname__}"}
        return kind | {item.name: as_data(getattr(value, item.name)) for item in fields(value) if item.repr}
    if isinstance(value, Mapping):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
