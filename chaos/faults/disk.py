"""Faults of disks and files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, get_args

from chaos.faults.base import ACCESS_POINT, BUSY_NODE, Fault, Target, one_of
from chaos.hosts.base import Undo
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.scenario.changes import Disk, PoolChange
from chaos.scenario.nodes import Selector

_MOST_TO_FILL = 1 << 30
"""A larger disk isn't one that was set aside for this."""
_DEATHS = ("log_write_failed", "daemon_exit", "crash_loop")


@dataclass(frozen=True)
class FillDisk(Fault):
    """Fills EXECUTE, SPOOL, LOG, or EVENT_LOG: the folder of the jobs' event logs and output."""

    kind: ClassVar[str] = "fill_disk"
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    disk: Disk
    node: Selector | None = None

    def __post_init__(self) -> None:
        one_of("disk", self.disk, get_args(Disk))
        super().__post_init__()

    @property
    def selector(self) -> Selector:
        return self.node or (BUSY_NODE if self.disk in ("EXECUTE", "LOG") else ACCESS_POINT)

    def change(self) -> PoolChange:
        return PoolChange(small_disks=(self.disk,))

    def _folder(self, target: Target) -> str:
        return target.pool.work_folder if self.disk == "EVENT_LOG" else target.node.setting(self.disk)

    def _filler(self, target: Target) -> str:
        return f"{self._folder(target)}/.{target.name}"

    def undo(self, target: Target) -> Iterator[Undo]:
        host = target.node.host
        yield Undo(target.node.name, host.remove(self._filler(target)))
        if self.disk == "LOG":
            yield Undo(target.node.name, host.start_condor())  # a master that can't log exits too

    def inject(self, target: Target) -> None:
        target.node.host.call("fill", {"path": self._filler(target), "most": _MOST_TO_FILL})

    def confirm(self, target: Target) -> str | None:
        self.inject(target)  # a daemon may have freed a block meanwhile
        free = target.node.host.ask("free_bytes", folder=self._folder(target))
        return f"{self._folder(target)} has 0 bytes free" if free == 0 else None

    def recovered(self, target: Target) -> bool:
        return bool(target.node.host.ask("free_bytes", folder=self._folder(target)))

    def excuses(self, target: Target) -> Iterator[Excuse]:
        # Any of our jobs may meet the full disk, not only those that ran when it filled.
        yield from target.for_runs(Effect.RERUN, times=None)
        if self.disk in ("EXECUTE", "EVENT_LOG"):
            yield target.excuse(Effect.HOLD, times=None)
        if self.disk == "EXECUTE":
            yield target.excuse(Effect.JOB_FAILURE)
        elif self.disk == "EVENT_LOG":
            yield target.excuse(Effect.LOST_EVENT, times=None)
            yield from target.messages("event_not_written")
        elif self.disk == "SPOOL":
            yield target.excuse(Effect.LOST_RECORD, times=None)
            yield from target.messages("job_queue_write_failed", "daemon_exit", "crash_loop", daemon="schedd")
        else:
            yield from target.messages(*_DEATHS)

    def restarts(self, target: Target) -> Iterable[Excuse]:
        daemons = {"LOG": (None,), "SPOOL": ("schedd", "dagman")}.get(self.disk, ())
        return [target.excuse(Effect.RESTART, daemon=daemon, times=None) for daemon in daemons]

    def by_hand(self) -> Sequence[str]:
        folder = "." if self.disk == "EVENT_LOG" else f"$(condor_config_val {self.disk})"
        return [f"cat /dev/zero > {folder}/filler", f"rm {folder}/filler"]


@dataclass(frozen=True)
class _Logs:
    modes: Mapping[str, int]


@dataclass(frozen=True)
class UnwritableLog(Fault):
    """Makes the jobs' event logs read-only, as a file server's hiccup would. It excuses nothing."""

    kind: ClassVar[str] = "unwritable_log"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)

    def _modes(self, target: Target) -> dict[str, int | None]:
        return {path: target.node.host.ask("file_mode", path=path) for path in target.event_logs}

    def aim(self, target: Target) -> _Logs | None:
        modes = {path: mode for path, mode in self._modes(target).items() if mode is not None}
        return target.keep(_Logs(modes)) if modes else None

    def undo(self, target: Target) -> Iterable[Undo]:
        return [
            target.undo("set_file_mode", path=path, mode=mode)
            for path, mode in target.aimed(_Logs).modes.items()
        ]

    def inject(self, target: Target) -> None:
        for path in target.aimed(_Logs).modes:
            target.node.host.ask("set_file_mode", path=path, mode=0o444)

    def confirm(self, target: Target) -> str | None:
        writable = (
            target.pool.access_point_on(target.node.name).tool(["test", "-w", path]).status == 0
            for path in target.aimed(_Logs).modes
        )
        return None if any(writable) else "the jobs' owner can't write their event log"

    def recovered(self, target: Target) -> bool:
        return self._modes(target).items() >= target.aimed(_Logs).modes.items()

    def by_hand(self) -> Sequence[str]:
        return ["chmod a-w *.log", "chmod u+w *.log"]


@dataclass(frozen=True)
class LeaveHistoryDraft(Fault):
    """Leaves in PER_JOB_HISTORY_DIR the temporary file that a schedd killed in mid-write would leave."""

    kind: ClassVar[str] = "leave_history_draft"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)

    def _paths(self, target: Target) -> list[str]:
        folder = target.node.setting("PER_JOB_HISTORY_DIR")
        return [f"{folder}/.history.{job}.tmp" for job in target.victims]

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, target.node.host.remove(path)) for path in self._paths(target)]

    def inject(self, target: Target) -> None:
        for path in self._paths(target):
            target.node.host.write(path, b"", owner="condor")

    def _present(self, target: Target) -> list[bool]:
        return [target.node.host.read(path) is not None for path in self._paths(target)]

    def confirm(self, target: Target) -> str | None:
        return f"{self._paths(target)[0]} exists" if all(self._present(target)) else None

    def recovered(self, target: Target) -> bool:
        return not any(self._present(target))

    def by_hand(self) -> Sequence[str]:
        draft = '"$(condor_config_val PER_JOB_HISTORY_DIR)/.history.$job.tmp"'
        return [f"for job in JOBS; do {tool} {draft}; done" for tool in ("touch", "rm -f")]
