"""Faults of an orchestrator, which takes a node's pod away and makes a new one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from chaos.faults.base import BUSY_NODE, Fault, Target, outage_excuses
from chaos.hosts.base import POWER_ON, Undo
from chaos.model.case import Role
from chaos.model.errors import InputError, Unsupported
from chaos.model.excuses import Effect, Excuse
from chaos.pool.live import each
from chaos.pool.orchestrator import PodSwitch, Removal
from chaos.pool.power import PowerState
from chaos.scenario import values
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector

if TYPE_CHECKING:
    from chaos.pool.live import Node

_RETURN_SECONDS = 20


@dataclass(frozen=True)
class _Pods:
    going: Sequence[str]
    """The nodes whose pods go."""


def _switch(node: Node) -> PodSwitch:
    if not isinstance(node.power, PodSwitch):
        raise Unsupported(f"it removes a pod, and {node.name} is none. It needs a pool on Kubernetes")
    return node.power


@dataclass(frozen=True)
class _PodFault(Fault):
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    node: Selector = BUSY_NODE
    grace: int = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        values.whole_number("grace", self.grace, 2, 3600)

    def _removal(self) -> Removal:
        return Removal(grace=self.grace)

    def _nodes(self, target: Target) -> list[Node]:
        return [target.pool.node(name) for name in target.aimed(_Pods).going]

    def require(self, node: Node) -> None:
        super().require(node)
        _switch(node).require(self._removal())

    def aim(self, target: Target) -> _Pods | None:
        return target.keep(_Pods([target.node.name]))

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(node.name, POWER_ON) for node in self._nodes(target)]

    def inject(self, target: Target) -> None:
        each(lambda node: _switch(node).remove(self._removal()), self._nodes(target))

    def confirm(self, target: Target) -> str | None:
        endings = {node.name: _switch(node).removed() for node in self._nodes(target)}
        said = (f"the pod of {name} went {how}" for name, how in endings.items())
        return "; ".join(said) if all(endings.values()) else None

    def recovered(self, target: Target) -> bool:
        return all(node.daemons("master") for node in self._nodes(target))

    def extra_seconds(self, target: Target) -> float:
        return _RETURN_SECONDS

    def excuses(self, target: Target) -> Iterable[Excuse]:
        if Role.EXECUTE not in target.node.roles:
            return outage_excuses(target)
        end = target.landed or target.end
        return [target.excuse(Effect.RERUN, node=node.name, end=end) for node in self._nodes(target)]

    def restarts(self, target: Target) -> Iterable[Excuse]:
        return [target.excuse(Effect.RESTART, node=node.name) for node in self._nodes(target)]


@dataclass(frozen=True)
class DeletePod(_PodFault):
    """Deletes the node's pod. When the fault is undone it is back, with a new address and an empty disk.

    HTCondor gets `grace` real seconds for a fast shutdown. With `overrun=True` it isn't told, and is killed
    when they run out. An access point keeps its disks in a pool with `PoolChange(persistent_spool=True)`.
    """

    kind: ClassVar[str] = "delete_pod"
    overrun: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        values.flag("overrun", self.overrun)

    def _removal(self) -> Removal:
        return Removal(grace=self.grace, overrun=self.overrun)

    def by_hand(self) -> Sequence[str]:
        return [f"kubectl delete pod POD --grace-period {self.grace}", "# let its controller make a new one"]


@dataclass(frozen=True)
class EvictPod(DeletePod):
    """As `DeletePod`, by the eviction that `kubectl drain` uses, which a disruption budget may refuse."""

    kind: ClassVar[str] = "evict_pod"

    def _removal(self) -> Removal:
        return Removal(evict=True, grace=self.grace, overrun=self.overrun)

    def by_hand(self) -> Sequence[str]:
        return [f"kubectl drain WORKER --grace-period {self.grace}", "kubectl uncordon WORKER"]


@dataclass(frozen=True)
class ScaleExecute(_PodFault):
    """Scales the execute nodes down by `by` pods at once, and up again when the fault is undone.

    The selected node goes, and with it the busiest others. The pool gets one node more than that.
    """

    kind: ClassVar[str] = "scale_execute"
    by: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        values.whole_number("by", self.by, 1, 199)
        if self.node.role != Role.EXECUTE:
            raise InputError("ScaleExecute needs an execute node, such as nodes.execute(busy=True)")

    def change(self) -> PoolChange:
        return PoolChange(execute_nodes=self.by + 1)

    def aim(self, target: Target) -> _Pods | None:
        situation = target.situation()
        others = [
            node
            for node in target.pool.job_nodes
            if node is not target.node and _switch(node).state() is PowerState.RUNNING
        ]
        others.sort(key=lambda node: -len(situation.running_on(node.name)))
        if len(going := [target.node, *others[: self.by - 1]]) < self.by:
            return None
        hit = (job for node in going[1:] for job in situation.running_on(node.name))
        target.victims = list(dict.fromkeys([*target.victims, *hit]))
        return target.keep(_Pods([node.name for node in going]))

    def by_hand(self) -> Sequence[str]:
        return [f"kubectl scale statefulset EXECUTE --replicas {count}" for count in (f"N-{self.by}", "N")]
