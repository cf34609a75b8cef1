"""Faults that have a daemon read its configuration again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.condor.classads import batch_name, quote
from chaos.faults.base import BUSY_NODE, Fault, Target
from chaos.faults.daemon import DaemonFault
from chaos.faults.job import frozen_jobs, spare_parallel_jobs, stopped_processes
from chaos.hosts.base import Undo
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import PARALLEL_UNIVERSE
from chaos.model.traits import Trait
from chaos.pool import drop_in
from chaos.scenario.nodes import Selector


def _file(target: Target) -> str:
    """Read after every other file of the node's config.d."""
    return drop_in.config_path(target.node, f"zzzzz-{target.name}")


def _command(daemon: str) -> tuple[str, ...]:
    # The tool can't find a negotiator, so its master passes the order on.
    return "condor_reconfig", "-daemon", "master" if daemon == "negotiator" else daemon


def _undo(target: Target, daemon: str) -> list[Undo]:
    removal = drop_in.removal(target.node.host, _file(target))
    return [*(Undo(target.node.name, action) for action in removal), target.undo_by(*_command(daemon))]


def _apply(target: Target, daemon: str, config: str) -> None:
    target.node.host.write(_file(target), f"{config}\n".encode())
    drop_in.require_in_force(target.node, _file(target), config)
    target.run(*_command(daemon))


@dataclass(frozen=True)
class Reconfigure(DaemonFault):
    """Runs `condor_reconfig`, with `config` added to the node's configuration while the fault lasts."""

    kind: ClassVar[str] = "reconfigure"
    daemons: ClassVar[Iterable[str]] = ("master", "schedd", "startd", "collector", "negotiator")
    config: str = ""

    def _has_read(self, target: Target) -> bool | None:
        """Asks the running daemon for a setting that only our file has. None if it doesn't answer."""
        told = target.node.host.run(["condor_config_val", f"-{self.daemon}", target.name])
        said = (told.stdout + told.stderr).decode()
        return True if said.strip() == "true" else False if "Not defined" in said else None

    def undo(self, target: Target) -> Iterable[Undo]:
        return _undo(target, self.daemon)

    def inject(self, target: Target) -> None:
        _apply(target, self.daemon, f"{target.name} = true\n{self.config}")

    def confirm(self, target: Target) -> str | None:
        return f"the {self.daemon} has the new configuration" if self._has_read(target) else None

    def recovered(self, target: Target) -> bool:
        return self._has_read(target) is False

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return ()

    def restarts(self, target: Target) -> Iterable[Excuse]:
        # A new DAEMON_LIST may start a daemon, and so may the old one when it is back.
        return [target.excuse(Effect.RESTART)] if self.config and self.daemon == "master" else []

    def by_hand(self) -> Sequence[str]:
        added = f"  # after adding: {'; '.join(self.config.splitlines())}" if self.config else ""
        return [" ".join(_command(self.daemon)) + added]


@dataclass(frozen=True)
class SuspendByPolicy(Fault):
    """The startd's SUSPEND expression turns true for our jobs, as when a desktop's owner comes back."""

    kind: ClassVar[str] = "suspend_by_policy"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    node: Selector = BUSY_NODE

    def aim(self, target: Target) -> bool:
        return spare_parallel_jobs(target)

    def undo(self, target: Target) -> Iterable[Undo]:
        return _undo(target, "startd")

    def inject(self, target: Target) -> None:
        tag = target.pool.tag
        ours = f"(TARGET.ChaosTag =?= {quote(tag)} || TARGET.JobBatchName =?= {quote(batch_name(tag))})"
        ours = f"({ours} && TARGET.JobUniverse != {PARALLEL_UNIVERSE})"
        policy = [f"{name} = {ours} || ($({name}:false))" for name in ("WANT_SUSPEND", "SUSPEND")]
        _apply(target, "startd", "\n".join([*policy, f"CONTINUE = !{ours} && ($(CONTINUE:true))"]))

    def confirm(self, target: Target) -> str | None:
        return frozen_jobs(target)

    def recovered(self, target: Target) -> bool:
        return not stopped_processes(target)

    def by_hand(self) -> Sequence[str]:
        command = "condor_reconfig -daemon startd  # after"
        return [
            f"{command} setting WANT_SUSPEND = true, SUSPEND = true, CONTINUE = false",
            f"{command} removing them",
        ]
