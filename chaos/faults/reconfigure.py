"""Faults that have a daemon read its configuration again."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.condor.classads import batch_name, quote
from chaos.faults.base import BUSY_NODE, Fault, Target
from chaos.faults.daemon import DaemonFault
from chaos.faults.job import frozen_jobs, stopped_processes
from chaos.hosts.base import Undo
from chaos.model.excuses import Excuse
from chaos.scenario.nodes import Selector


def _file(target: Target) -> str:
    """Read after every other file of the node's config.d."""
    folder = re.split(r"\s*,\s*", target.node.setting("LOCAL_CONFIG_DIR").strip(" ,"))[-1]
    return target.node.host.path(folder, f"zzzzz-{target.name}")


def _undo(target: Target, daemon: str) -> list[Undo]:
    removal = Undo(target.node.name, target.node.host.remove(_file(target)))
    return [removal, target.undo_by("condor_reconfig", "-daemon", daemon)]


def _apply(target: Target, daemon: str, config: str) -> None:
    target.node.host.write(_file(target), f"{config}\n".encode())
    target.run("condor_reconfig", "-daemon", daemon)


@dataclass(frozen=True)
class Reconfigure(DaemonFault):
    """`condor_reconfig`, with `config` added to the node's configuration while the fault lasts."""

    kind: ClassVar[str] = "reconfigure"
    daemons: ClassVar[Iterable[str]] = ("master", "schedd", "startd", "collector", "negotiator")
    config: str = ""

    def _rereads(self, target: Target) -> int:
        log = target.node.setting(f"{self.daemon.upper()}_LOG")
        line = b"Reconfiguring all managed daemons" if self.daemon == "master" else b"Re-reading config files"
        return (target.node.host.read(log, 0, 32 << 20) or b"").count(line)

    def aim(self, target: Target) -> bool:
        target.notes["rereads"] = self._rereads(target)
        return super().aim(target)

    def undo(self, target: Target) -> Iterable[Undo]:
        return _undo(target, self.daemon)

    def inject(self, target: Target) -> None:
        _apply(target, self.daemon, self.config)

    def confirm(self, target: Target) -> str | None:
        reread = self._rereads(target) != target.notes["rereads"]
        return f"the {self.daemon} read its configuration again" if reread else None

    def recovered(self, target: Target) -> bool:
        return target.node.host.read(_file(target)) is None

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return ()

    def by_hand(self) -> Sequence[str]:
        added = f"  # after adding: {'; '.join(self.config.splitlines())}" if self.config else ""
        return [f"condor_reconfig -daemon {self.daemon}{added}"]


@dataclass(frozen=True)
class SuspendByPolicy(Fault):
    """The startd's SUSPEND expression turns true for our jobs, as when a desktop's owner comes back."""

    kind: ClassVar[str] = "suspend_by_policy"
    node: Selector = BUSY_NODE

    def undo(self, target: Target) -> Iterable[Undo]:
        return _undo(target, "startd")

    def inject(self, target: Target) -> None:
        tag = target.pool.tag
        ours = f"(TARGET.ChaosTag =?= {quote(tag)} || TARGET.JobBatchName =?= {quote(batch_name(tag))})"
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
