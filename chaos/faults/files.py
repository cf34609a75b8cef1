"""Calls on the shared file system that fail or hang."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, get_args

from chaos.faults.base import ACCESS_POINT, Fault, Target, one_of, outage_excuses
from chaos.hosts.base import Undo
from chaos.model.case import Role
from chaos.model.errors import InputError, Unsupported
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import job_id
from chaos.model.traits import Trait
from chaos.pool.live import Node
from chaos.pool.share import RULES, Hit, Rule
from chaos.scenario import values
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector
from chaos.scenario.when import Trigger, after, gate_open

Operation = Literal["open", "read", "write", "fsync", "stat", "rename", "remove", "any"]
Error = Literal["ESTALE", "EIO", "EACCES", "EPERM", "ENOENT", "ENOSPC", "EDQUOT", "EROFS", "ETIMEDOUT"]
Program = Literal["", "schedd", "shadow", "dagman", "starter", "job"]
_WHILE_JOBS_FINISH = gate_open().then(after(15))
_NAMED = 3
_SYSTEM_CALLS = {
    "open": "openat",
    "fsync": "fsync,fdatasync",
    "stat": "%%stat",
    "rename": "/^rename",
    "remove": "/^unlink",
    "any": "all",
}


@dataclass(frozen=True)
class _Met:
    hits: Sequence[Hit] = ()


@dataclass(frozen=True)
class _Dagmans:
    dagmans: Sequence[str]


@dataclass(frozen=True)
class _FileFault(Fault):
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    files: str
    """A pattern such as `*.log`. With a slash, it is a path within a workload's folder."""
    operation: Operation
    by: Program = field(default="", kw_only=True)
    """Only this program's calls are hit. `job` includes a DAG's scripts."""
    until: Trigger = field(default=_WHILE_JOBS_FINISH, kw_only=True)

    def __post_init__(self) -> None:
        values.text("files", self.files)
        if not self.files or self.files.startswith("/"):
            values.refuse("files", "a pattern within the jobs' folder, such as '*.log'", self.files)
        one_of("operation", self.operation, get_args(Operation))
        one_of("by", self.by, get_args(Program))
        super().__post_init__()
        if self.selector.role is Role.MANAGER:
            raise InputError("a central manager has no shared file system. Name another node, or none")

    def __str__(self) -> str:
        where = self._client or "every client"
        by = f" by the {self.by}" if self.by else ""
        return f"{self.kind} ({self.operation} of {self.files}{by} {self._harm}) on {where}"

    @property
    def _client(self) -> Selector | None:
        return getattr(self, "node", None)

    @property
    def _error(self) -> str:
        return getattr(self, "error", "")

    @property
    def _harm(self) -> str:
        return f"fails with {self._error}" if self._error else "hangs"

    @property
    def selector(self) -> Selector:
        return self._client or ACCESS_POINT

    def change(self) -> PoolChange:
        return PoolChange(shared_file_system=True, file_faults=True)

    def require(self, node: Node) -> None:
        super().require(node)
        if node.roles == (Role.MANAGER,):
            raise Unsupported(f"{self.kind} can't be done on {node.name}, which has no shared file system")

    def _clients(self, target: Target) -> list[str]:
        places = (one for one in target.pool.topology if any(disk.folder == RULES for disk in one.volumes))
        return [one.name for one in places if self._client is None or one.name == target.node.name]

    def _rule(self, target: Target) -> Rule:
        return Rule(target.node.host, target.name)

    def aim(self, target: Target) -> _Dagmans | None:
        if target.node.name not in self._clients(target):
            return None
        return target.keep(_Dagmans([job_id(ad) for ad in target.situation().dagmans]))

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, self._rule(target).lifting())]

    def inject(self, target: Target) -> None:
        self._rule(target).impose(self._clients(target), self.files, self.operation, self.by, self._error)

    def confirm(self, target: Target) -> str | None:
        said = f"on {', '.join(self._clients(target))}, each {self.operation} of {self.files} {self._harm}"
        return said.replace("each any", "each call") if self._rule(target).in_force() else None

    def recovered(self, target: Target) -> bool:
        lifted = not self._rule(target).in_force()
        target.keep(_Met(self._rule(target).hits()))
        return lifted

    def met(self, target: Target) -> str | None:
        calls = dict.fromkeys(
            f"the {hit.program}'s {hit.operation} of {posixpath.basename(hit.path)} on {hit.node}"
            for hit in target.aimed(_Met).hits
        )
        more = f" and {len(calls) - _NAMED} more" if len(calls) > _NAMED else ""
        return f"it hit {', '.join(list(calls)[:_NAMED])}{more}" if calls else None

    def excuses(self, target: Target) -> Iterable[Excuse]:
        """Only for the programs that it did hit, on their nodes."""
        hits = target.aimed(_Met).hits
        on_nodes = ((replace(target, node=target.pool.node(hit.node)), hit) for hit in hits)
        return list(dict.fromkeys(excuse for there, hit in on_nodes for excuse in self._costs(there, hit)))

    def _costs(self, target: Target, hit: Hit) -> Iterable[Excuse]:
        raise NotImplementedError


@dataclass(frozen=True)
class FileError(_FileFault):
    """Makes calls on the shared file system fail, as in `FileError("*.log", "read", "ESTALE")`.

    The case gets that file system, with the jobs' folder on it. With no node named, every client is hit.
    By default it lasts while the jobs finish. If no call runs into it, the case is inconclusive.
    """

    kind: ClassVar[str] = "file_error"
    error: Error
    node: Selector | None = None

    def __post_init__(self) -> None:
        one_of("error", self.error, get_args(Error))
        super().__post_init__()

    def _costs(self, target: Target, hit: Hit) -> Iterator[Excuse]:
        if hit.program == "job":
            yield target.excuse(Effect.JOB_FAILURE)
        elif hit.program in ("schedd", "shadow", "starter"):
            yield from (target.excuse(effect, times=None) for effect in (Effect.HOLD, Effect.RERUN))
        elif hit.program == "dagman":  # it may give up in good order, but not crash or hang
            yield from (target.excuse(Effect.JOB_FAILURE, job=job) for job in target.aimed(_Dagmans).dagmans)
            if hit.path.endswith(".dagman.out"):
                yield from target.messages("log_write_failed", daemon="dagman")
                yield target.excuse(Effect.RESTART, daemon="dagman", times=None)
        if hit.program in ("schedd", "shadow", "dagman") and hit.operation != "read":
            yield from target.messages("event_not_written", daemon=hit.program)
            if hit.path.endswith(".log") or any(log.endswith(hit.path) for log in target.event_logs):
                # A shadow is meant to go on trying to write a job's end, since others wait for it.
                yield target.excuse(Effect.LOST_EVENT, times=None, spares_end=True)

    def by_hand(self) -> Sequence[str]:
        calls = _SYSTEM_CALLS.get(self.operation, self.operation)
        daemon = f'"$(pidof condor_{self.by})"' if self.by not in ("", "job") else "PID"
        inject = f"strace -f -p {daemon} -P FILE -e inject={calls}:error={self.error}"
        return [f"{inject}  # FILE is {self.files}; this stands for a failing file server", "# stop strace"]


@dataclass(frozen=True)
class FileHang(_FileFault):
    """Makes calls on the shared file system wait until the undo, as a hard mount of a silent server does.

    Its arguments, and its default length, are those of `FileError`.
    """

    kind: ClassVar[str] = "file_hang"
    node: Selector | None = None

    def _costs(self, target: Target, hit: Hit) -> Iterable[Excuse]:
        return outage_excuses(target) if hit.program in ("schedd", "shadow", "starter") else ()

    def by_hand(self) -> Sequence[str]:
        return ["systemctl stop nfs-server  # on the file server", "systemctl start nfs-server"]
