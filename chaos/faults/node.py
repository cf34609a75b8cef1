"""Faults of a whole node, in any role."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from chaos.checks.guarantees.replacements import REPLACE_NODE
from chaos.faults import hangs
from chaos.faults.base import BUSY_NODE, Fault, Target, outage_excuses
from chaos.hosts.base import POWER_ON, Undo
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.pool.capabilities import Capability
from chaos.pool.live import Node, Pool
from chaos.pool.power import PowerState
from chaos.pool.release import Release
from chaos.scenario.nodes import Selector

Draining = Literal["graceful", "fast", "none"]
_LEAST_WALL_SECONDS = 20


@dataclass(frozen=True)
class _PowerFault(Fault):
    state: ClassVar[PowerState] = PowerState.OFF
    node: Selector = BUSY_NODE

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, POWER_ON)]

    def confirm(self, target: Target) -> str | None:
        return f"the node is {self.state}" if target.node.switch.state() is self.state else None

    def recovered(self, target: Target) -> bool:
        host, masters = target.node.host, target.node.daemons("master")
        if host.os == "windows" and not masters:  # its service would wait for two more minutes
            host.perform(host.start_condor())
        return any(not master.stopped for master in masters)

    def extra_seconds(self, target: Target) -> float:
        return target.node.boot_seconds if self.state is PowerState.OFF else 0

    def excuses(self, target: Target) -> Iterable[Excuse]:
        if Role.EXECUTE in target.node.roles:
            return target.for_runs(Effect.RERUN, end=target.landed or target.end)
        return outage_excuses(target)


@dataclass(frozen=True)
class KillNode(_PowerFault):
    """Stops every process of the node at once, and boots it again when the fault is undone.

    In a container no write is lost, since the disk and its cache belong to the machine underneath.
    """

    kind: ClassVar[str] = "kill_node"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.KILL,)

    def inject(self, target: Target) -> None:
        target.node.switch.kill()

    def by_hand(self) -> Sequence[str]:
        return ["echo o > /proc/sysrq-trigger  # or pull the plug", "# switch the node on"]


@dataclass(frozen=True)
class StopNode(_PowerFault):
    """Shuts the node down in good order, and boots it again when the fault is undone."""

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
    """Freezes every process of the node, as a suspended virtual machine is frozen."""

    kind: ClassVar[str] = "pause_node"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.PAUSE,)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.FREEZES_NODE, Trait.SPARES_DAEMONS)
    state: ClassVar[PowerState] = PowerState.PAUSED

    def inject(self, target: Target) -> None:
        target.node.switch.pause()

    def excuses(self, target: Target) -> Iterable[Excuse]:
        # A job that was given up wakes with the node, and runs until its starter notices.
        return [*outage_excuses(target), *target.for_runs(Effect.OVERLAP), *hangs.after_stop(target)]

    def by_hand(self) -> Sequence[str]:
        return ["# pause the node's virtual machine or container", "# let it go on"]


def replace_node(pool: Pool, node: Node, release: Release) -> str | None:
    """Returns HTCondor's complaint if it refuses the node's configuration, and so can't be started."""
    return pool.replace(node, release)


@dataclass(frozen=True)
class _Version:
    was: str


@dataclass(frozen=True)
class ReplaceNode(Fault):
    """Replaces a live node with one of another version, on the same volumes and at the same address."""

    kind: ClassVar[str] = REPLACE_NODE
    needs: ClassVar[tuple[Capability, ...]] = (Capability.REPLACE,)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.AWAITS_JOBS,)
    node: Selector = BUSY_NODE
    drain: Draining = "none"
    release: Release = field(kw_only=True, repr=False)
    retirement: float = field(kw_only=True, repr=False, default=0)
    """How much longer a graceful drain may take, for jobs that the site lets finish."""
    refusals: list[str] = field(kw_only=True, repr=False, compare=False, default_factory=list)
    """Gets HTCondor's complaint, if it won't start."""

    def __str__(self) -> str:
        drained = "" if self.drain == "none" else f" after a {self.drain} drain"
        return f"replace {self.node}{drained}"

    def aim(self, target: Target) -> _Version:
        return target.keep(_Version(target.node.facts.version))

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, POWER_ON)]

    def _empty(self, target: Target) -> None:
        pool, node = target.pool, target.node
        target.run("condor_drain", f"-{self.drain}", node.machine)
        seconds = max(_LEAST_WALL_SECONDS, pool.clock.wall(pool.timers.patience + self.retirement))
        if not pool.clock.within(seconds, lambda: not node.daemons("starter"), step=0.2):
            raise PoolError(f"{node.name} still ran jobs {seconds:.0f} s after condor_drain")

    def inject(self, target: Target) -> None:
        if self.drain != "none":
            self._empty(target)
        if refusal := replace_node(target.pool, target.node, self.release):
            self.refusals.append(refusal)

    def confirm(self, target: Target) -> str | None:
        if self.refusals:
            return "its new HTCondor refuses the configuration"
        return f"{target.node.name} went from {target.aimed(_Version).was} to {target.node.facts.version}"

    def excuses(self, target: Target) -> Iterable[Excuse]:
        if Role.EXECUTE in target.node.roles:
            return target.for_runs(Effect.RERUN)
        return outage_excuses(target)
