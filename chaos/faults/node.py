"""Faults of a whole node, in any role."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.faults.base import BUSY_NODE, Fault, Target, outage_excuses
from chaos.hosts.base import POWER_ON, Undo
from chaos.model.case import Role
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.pool.capabilities import Capability
from chaos.pool.power import PowerState
from chaos.scenario.nodes import Selector


@dataclass(frozen=True)
class _PowerFault(Fault):
    state: ClassVar[PowerState] = PowerState.OFF
    node: Selector = BUSY_NODE

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, POWER_ON)]

    def confirm(self, target: Target) -> str | None:
        return f"the node is {self.state}" if target.node.switch.state() is self.state else None

    def recovered(self, target: Target) -> bool:
        return any(not master.stopped for master in target.node.daemons("master"))

    def excuses(self, target: Target) -> Iterable[Excuse]:
        if Role.EXECUTE in target.node.roles:
            return target.for_runs(Effect.RERUN, end=target.landed or target.end)
        return outage_excuses(target)


@dataclass(frozen=True)
class KillNode(_PowerFault):
    """Pulls the plug. The node boots again when the fault is undone."""

    kind: ClassVar[str] = "kill_node"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.KILL,)

    def inject(self, target: Target) -> None:
        target.node.switch.kill()

    def by_hand(self) -> Sequence[str]:
        return ["echo o > /proc/sysrq-trigger  # or pull the plug", "# switch the node on"]


@dataclass(frozen=True)
class StopNode(_PowerFault):
    """Shuts the node down in good order."""

    kind: ClassVar[str] = "stop_node"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.STOP,)

    def inject(self, target: Target) -> None:
        target.node.switch.stop()

    def by_hand(self) -> Sequence[str]:
        return ["systemctl poweroff", "# switch the node on"]


@dataclass(frozen=True)
class RestartNode(_PowerFault):
    """Reboots the node: in good order, or with `hard=True` by the reset button."""

    kind: ClassVar[str] = "restart_node"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.STOP, Capability.KILL)
    hard: bool = False

    def aim(self, target: Target) -> bool:
        target.processes = target.node.daemons("master")
        return bool(target.processes)

    def inject(self, target: Target) -> None:
        switch = target.node.switch
        (switch.kill if self.hard else switch.stop)()
        switch.start()

    def confirm(self, target: Target) -> str | None:
        return (
            "the node is back with a new master"
            if self.recovered(target) and not target.surviving()
            else None
        )

    def by_hand(self) -> Sequence[str]:
        return ["reboot --force --force" if self.hard else "systemctl reboot"]


@dataclass(frozen=True)
class PauseNode(_PowerFault):
    """Freezes every process, as a suspended VM is frozen."""

    kind: ClassVar[str] = "pause_node"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.PAUSE,)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.FREEZES_NODE, Trait.SPARES_DAEMONS)
    state: ClassVar[PowerState] = PowerState.PAUSED

    def inject(self, target: Target) -> None:
        target.node.switch.pause()

    def excuses(self, target: Target) -> Iterable[Excuse]:
        # A job that was given up wakes with the node, and runs until its starter notices.
        return [*outage_excuses(target), *target.for_runs(Effect.OVERLAP)]

    def by_hand(self) -> Sequence[str]:
        return ["# pause the node's virtual machine or container", "# let it go on"]
