"""A node that looks healthy to the pool, and fails every job."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from chaos.faults import programs
from chaos.faults.base import BUSY_NODE, Fault, Target
from chaos.hosts.base import Undo
from chaos.model.case import Role
from chaos.model.errors import Unsupported
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.pool import drop_in
from chaos.scenario.nodes import Selector

if TYPE_CHECKING:
    from chaos.pool.live import Node

# A starter may have read the setting just before the undo, so the wrapper stays and then lets jobs through.
_WRAPPER = """#!/bin/sh
[ -e {setting} ] || exec {theirs} "$@"
echo >>{tally}
exit 1
"""


@dataclass(frozen=True)
class BlackHole(Fault):
    """Every job on the node fails, while the node goes on asking for more.

    Those that run get SIGKILL, and each new one exits with status 1 before it has begun.
    """

    kind: ClassVar[str] = "black_hole"
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    node: Selector = BUSY_NODE

    def require(self, node: Node) -> None:
        super().require(node)
        if Role.EXECUTE not in node.roles:
            raise Unsupported(f"{self.kind} needs an execute node, and {node.name} isn't one")

    def _setting(self, target: Target) -> str:
        return drop_in.config_path(target.node, f"zzzzz-{target.name}")

    def aim(self, target: Target) -> bool:
        processes = target.node.host.processes()
        starters = {one.pid for one in processes if one.name == "condor_starter"}
        target.processes = [one for one in processes if one.ppid in starters and one.tag == target.pool.tag]
        return len(target.processes) >= len(target.victims) > 0

    def undo(self, target: Target) -> Iterable[Undo]:
        return [
            Undo(target.node.name, step) for step in drop_in.removal(target.node.host, self._setting(target))
        ]

    def inject(self, target: Target) -> None:
        host, setting = target.node.host, self._setting(target)
        wrapper, tally = programs.own_path(target, "wrapper"), programs.own_path(target, "tally")
        theirs = target.node.facts.config.get("USER_JOB_WRAPPER")
        script = _WRAPPER.format(
            setting=shlex.quote(setting),
            theirs=shlex.quote(theirs) if theirs else "",
            tally=shlex.quote(tally),
        )
        host.write(tally, b"", mode=0o666)
        host.write(wrapper, script.encode(), mode=0o755)
        # Each new starter reads the configuration, so no daemon has to be told.
        host.write(setting, f"USER_JOB_WRAPPER = {wrapper}\n".encode())
        drop_in.require_in_force(target.node, setting, f"USER_JOB_WRAPPER = {wrapper}")
        for process in target.processes:
            host.perform(host.signal(process, "KILL"))

    def confirm(self, target: Target) -> str | None:
        swallowed = len(target.node.host.read(programs.own_path(target, "tally")) or b"")
        situation = target.situation()
        ended = all(situation.trace(job).ended or not situation.trace(job).live for job in target.victims)
        if target.surviving() or not (swallowed or ended):
            return None
        return (
            f"{len(target.processes)} running jobs were killed, and {swallowed} new ones have failed so far"
        )

    def recovered(self, target: Target) -> bool:
        return target.node.host.read(self._setting(target)) is None

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return [target.excuse(Effect.JOB_FAILURE)]

    def by_hand(self) -> Sequence[str]:
        return ["# set USER_JOB_WRAPPER = /bin/false, and kill the jobs that run", "# remove that setting"]
