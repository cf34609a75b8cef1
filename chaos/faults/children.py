"""Faults inside a job. They order the harness's own job to start children, and then crash one side."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from chaos.faults.base import BUSY_NODE, Fault, Target, one_of
from chaos.model.errors import Unsupported
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.pool import bell
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector

if TYPE_CHECKING:
    from chaos.pool.live import Node

CHILDREN = ("background", "detached", "double_forked", "ignoring_sigterm", "holding_files")
_HOLDING_PROFILE = "holding_profile"
"""Only on request, and only on Windows: it keeps a file open in the job's profile."""


@dataclass(frozen=True)
class _Orders:
    attempts: Mapping[str, Sequence[str]]
    """The kinds of children that each attempt is to have."""
    children: int = 0
    """How many were seen to start."""


@dataclass(frozen=True)
class _WithChildren(Fault):
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    node: Selector = BUSY_NODE
    children: Sequence[str] = CHILDREN

    def __post_init__(self) -> None:
        super().__post_init__()
        children = (self.children,) if isinstance(self.children, str) else tuple(self.children)
        object.__setattr__(self, "children", children)
        for child in children or [None]:
            one_of("children", child, (*CHILDREN, _HOLDING_PROFILE))

    def change(self) -> PoolChange:
        return PoolChange(orphans=True)

    def require(self, node: Node) -> None:
        if _HOLDING_PROFILE in self.children and node.host.os != "windows":
            raise Unsupported(f"a child can't hold a profile on {node.name}, which runs {node.host.os}")

    def _attempts(self, target: Target) -> list[Mapping[str, Any]]:
        live = {process.pid for process in target.node.host.processes() if process.tag == target.pool.tag}
        return [record for record in target.node.host.attempts(target.pool.tag) if record["pid"] in live]

    @abstractmethod
    def _pids(self, record: Mapping[str, Any]) -> list[int]:
        """Those of this attempt's processes that are to crash."""

    def aim(self, target: Target) -> _Orders | None:
        # An earlier step may have given them children already.
        attempts = {
            record["name"]: [*(child["kind"] for child in record["children"]), *self.children]
            for record in self._attempts(target)
        }
        return target.keep(_Orders(attempts)) if len(attempts) >= len(target.victims) > 0 else None

    def inject(self, target: Target) -> None:
        host = target.node.host
        for name, kinds in target.aimed(_Orders).attempts.items():
            host.write(host.path(host.state_root, target.pool.tag, "orders", name), " ".join(kinds).encode())
        bell.ring(target.pool, [target.node])

    def confirm(self, target: Target) -> str | None:
        """The crash has to wait for the children, so it is sent from here."""
        host = target.node.host
        if not target.processes:
            ordered = target.aimed(_Orders).attempts
            records = [record for record in self._attempts(target) if record["name"] in ordered]
            if not records or any(len(one["children"]) < len(ordered[one["name"]]) for one in records):
                return None
            pids = {pid for record in records for pid in self._pids(record)}
            target.keep(_Orders(ordered, len(records) * len(self.children)))
            chosen = [process for process in host.processes() if process.pid in pids]
            target.processes = [process for process in chosen if host.perform(host.signal(process, "SEGV"))]
        if not target.processes or target.surviving():
            return None
        crashed = ", ".join(str(process.pid) for process in target.processes)
        cause = "an access violation" if host.os == "windows" else "SIGSEGV"
        started = target.aimed(_Orders).children
        return f"the jobs started {started} children, and pid {crashed} died of {cause}"


@dataclass(frozen=True)
class CrashChild(_WithChildren):
    """Each job on the node starts children, and the first of them gets SIGSEGV.

    The job goes on, and later ends while the others live. `children` are background, detached,
    double_forked, ignoring_sigterm and holding_files, and by default there is one of each.
    """

    kind: ClassVar[str] = "crash_child"

    def _pids(self, record: Mapping[str, Any]) -> list[int]:
        return [record["children"][-len(self.children)]["pid"]]

    def by_hand(self) -> Sequence[str]:
        return [f"kill -SEGV FIRST_CHILD  # of a job with these children: {', '.join(self.children)}"]


@dataclass(frozen=True)
class CrashJob(_WithChildren):
    """Each job on the node starts such children and gets SIGSEGV, which leaves them to HTCondor."""

    kind: ClassVar[str] = "crash_job"

    def _pids(self, record: Mapping[str, Any]) -> list[int]:
        return [record["pid"]]

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return target.for_victims(Effect.JOB_FAILURE)

    def by_hand(self) -> Sequence[str]:
        return [f"kill -SEGV JOB_PID  # of a job with these children: {', '.join(self.children)}"]
