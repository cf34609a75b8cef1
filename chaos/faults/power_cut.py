"""The loss of a node's power, and with it of all that the node hadn't synced."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.faults.base import Target
from chaos.faults.node import KillNode
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.pool.disk import Cut
from chaos.pool.live import Node, Pool
from chaos.scenario.changes import PoolChange

_NAMED = 4


def cut_power(pool: Pool, node: Node) -> Cut:
    """Leaves the node off. The pool needs `CutPower(...).change()`, and the undo is to switch the node on."""
    if node.disk is None:
        raise PoolError(f"{node.name} has no disk that could lose its writes")
    time = pool.clock.now()
    node.switch.kill()
    # The history is a witness, which the schedd never reads back.
    return node.disk.lose_unsynced(time, list(filter(None, [node.facts.config.get("HISTORY")])))


def described(cut: Cut) -> str:
    if not cut.losses:
        return "the node is off, and nothing on its own disk was unsynced"
    worst = sorted(cut.losses, key=lambda loss: (loss.kept or 0) - loss.size)
    lost = sum(max(0, loss.size - (loss.kept or 0)) for loss in worst)
    names = ", ".join(posixpath.basename(loss.path) for loss in worst[:_NAMED])
    more = f" and {len(worst) - _NAMED} more" if worst[_NAMED:] else ""
    return f"the node is off, and lost its unsynced writes to {names}{more} ({lost:,} bytes)"


@dataclass(frozen=True)
class _Done:
    effect: str = ""


@dataclass(frozen=True)
class CutPower(KillNode):
    """Cuts the node's power, so that it loses what it hadn't synced, and boots it when the fault is undone.

    It hits SPOOL, EXECUTE and the jobs' folder, unless nodes share them. The case runs with fsync on, and
    needs root and loop devices on the harness's machine.
    """

    kind: ClassVar[str] = "cut_power"
    systems: ClassVar[tuple[str, ...]] = ("linux",)

    def change(self) -> PoolChange:
        roles = [self.selector.role] if self.selector.role else list(Role)
        return PoolChange(fsync=True, power_cuts=tuple(role.value for role in roles))

    def inject(self, target: Target) -> None:
        target.keep(_Done(described(cut_power(target.pool, target.node))))

    def confirm(self, target: Target) -> str | None:
        return super().confirm(target) and (target.aimed(_Done).effect or None)

    def by_hand(self) -> Sequence[str]:
        return ["echo b > /proc/sysrq-trigger  # reboots at once, and syncs nothing"]
