"""A fault at one call inside a daemon, where no trigger could place it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args

from chaos.faults.base import ACCESS_POINT, AT_ONCE, ArmedFault, Fault, Firing, Target, one_of
from chaos.faults.daemon import DaemonFault, FreezeDaemon, KillDaemon
from chaos.faults.power_cut import CutPower
from chaos.hosts.base import Undo
from chaos.model.errors import InputError
from chaos.model.excuses import Effect, Excuse
from chaos.model.job_id import cluster_of
from chaos.model.points import DAEMONS, Wanted
from chaos.model.snapshot import PARALLEL_UNIVERSE, Process
from chaos.pool.points import Fired, PointTable
from chaos.scenario import nodes, values
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector
from chaos.scenario.when import Trigger

if TYPE_CHECKING:
    from chaos.pool.live import Node

Deed = Literal["kill", "pause", "power_cut", "ENOSPC", "EIO", "short_write"]
_IN_THE_DAEMON = {"pause": "stop", "power_cut": "stop", "short_write": "short"}
_HOMES = {
    **dict.fromkeys(("schedd", "shadow", "dagman"), ACCESS_POINT),
    **dict.fromkeys(("collector", "negotiator"), nodes.manager()),
}
_LOGS = {"shadow": "SHADOW_LOG", "starter": "STARTER_LOG"}
_GIVING_UP_SECONDS = 5
"""A daemon that can't go on after a failed call has exited by then."""
_LOGGING_SECONDS = 60


@dataclass(frozen=True)
class _Hit:
    pids: Sequence[int]
    forked: bool
    """It had just made a child."""
    file: str
    stack: Sequence[str]
    jobs: Sequence[str | None]
    """The names of the one job that the daemon served. None stands for any job."""


@dataclass(frozen=True)
class _Aftermath:
    exited: bool = True


def _alive(target: Target) -> list[Process]:
    """By name too, since pids repeat after a boot."""
    known = {(process.pid, process.name) for process in target.processes}
    return [one for one in target.node.host.processes() if (one.pid, one.name) in known]


def _for_its_job(target: Target, excuses: Iterable[Excuse]) -> Iterator[Excuse]:
    """A shadow or starter takes one job with it, at the moment of its death."""
    for excuse in excuses:
        if excuse.effect in (Effect.RERUN, Effect.OVERLAP, Effect.HOLD):
            yield from (replace(excuse, job=job) for job in target.aimed(_Hit).jobs)
        else:
            yield excuse


@dataclass(frozen=True)
class _AtPoint(DaemonFault):
    """The daemon has done the harm to itself."""

    kind: ClassVar[str] = "crash_at"

    def aim(self, target: Target) -> object:
        super().aim(target)
        pids, name = target.aimed(_Hit).pids, f"condor_{self.daemon}"
        there = {one.pid: one for one in target.node.host.processes() if one.name == name}
        target.processes = [there.get(pid) or Process(pid, 0, "", "", name) for pid in pids]
        return True

    def inject(self, target: Target) -> None:
        pass


@dataclass(frozen=True)
class _Killed(_AtPoint, KillDaemon):
    def confirm(self, target: Target) -> str | None:
        return f"{self.pids(target)} died of SIGKILL" if self.gone(target) else None

    def gone(self, target: Target) -> bool:
        return not _alive(target) and super().gone(target)

    def excuses(self, target: Target) -> Iterator[Excuse]:
        yield from _for_its_job(target, super().excuses(target))
        if target.aimed(_Hit).forked:
            # The child registers itself with the procd, which refuses an orphan. It then exits.
            end = target.start + _GIVING_UP_SECONDS
            yield from target.messages("procd_register_failed", daemon=self.daemon, end=end)


@dataclass(frozen=True)
class _Paused(_AtPoint, FreezeDaemon):
    def excuses(self, target: Target) -> Iterable[Excuse]:
        return _for_its_job(target, super().excuses(target))


@dataclass(frozen=True)
class _Shortened(_AtPoint):
    """Any write may take less than it was given, so this excuses nothing."""

    def undo(self, target: Target) -> Iterable[Undo]:
        return ()

    def confirm(self, target: Target) -> str | None:
        return f"the call of {self.pids(target)} took half of its bytes"

    def recovered(self, target: Target) -> bool:
        return True

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return ()

    def restarts(self, target: Target) -> Iterable[Excuse]:
        return ()


@dataclass(frozen=True)
class _Failed(_AtPoint):
    """The daemon may exit, or give up the job in hand. It may not crash, or go on as if all were well."""

    error: str = ""

    def confirm(self, target: Target) -> str | None:
        if target.pool.clock.now() < target.start + _GIVING_UP_SECONDS and _alive(target):
            return None
        return f"the call of {self.pids(target)} failed with {self.error}"

    def recovered(self, target: Target) -> bool:
        target.keep(_Aftermath(target.processes[0].pid not in {one.pid for one in _alive(target)}))
        return super().recovered(target)

    def _losses(self, target: Target) -> Iterator[Excuse]:
        hit, moment = target.aimed(_Hit), {"end": target.start}
        if self.daemon in ("shadow", "starter"):
            yield from (target.excuse(effect, **moment) for effect in (Effect.RERUN, Effect.HOLD))
        if any(name.startswith("WriteUserLog::") for name in hit.stack):
            yield from (target.excuse(Effect.LOST_EVENT, job=job, **moment) for job in hit.jobs)
            yield from target.messages("event_not_written", "global_event_not_written", daemon=self.daemon)
        elif self.daemon == "schedd" and re.match(r"\.?history|job_queue", posixpath.basename(hit.file)):
            yield target.excuse(Effect.LOST_RECORD, **moment)

    def excuses(self, target: Target) -> Iterator[Excuse]:
        yield from _for_its_job(target, self._losses(target))
        if target.aimed(_Aftermath).exited:
            if self.daemon not in ("shadow", "starter"):
                yield from super().excuses(target)
            last_words = ("exception", "job_queue_write_failed", "daemon_exit")
            end, pid = target.end and target.end + _LOGGING_SECONDS, target.processes[0].pid
            yield from target.messages(*last_words, daemon=self.daemon, pid=pid, end=end)

    def restarts(self, target: Target) -> Iterable[Excuse]:
        return super().restarts(target) if target.aimed(_Aftermath).exited else ()


@dataclass(frozen=True)
class CrashAt(ArmedFault):
    """Kills a daemon just before one of its calls, which `sweep --dry-run` lists as points.

    `point` is an id, a name such as "fsync of job_queue.log in Transaction::Commit", or both. The point is
    armed once `when` holds, which by default is before the jobs are submitted, and later steps don't wait
    for it. It fires once in the whole pool. If it is never reached, the case is inconclusive.
    """

    kind: ClassVar[str] = "crash_at"
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    daemon: str
    point: str
    node: Selector | None = None
    """Without it, the point is armed on every node where the daemon usually runs."""
    action: Deed = "kill"
    """`kill`, `pause` until the undo, `power_cut` of the node, or `ENOSPC`, `EIO` or `short_write`."""
    after: bool = False
    """Act just after the call."""
    nth: int = 1
    """Act at this pass of the point, counted over all nodes from when it is armed."""
    when: Trigger = field(default=AT_ONCE, kw_only=True)

    def __post_init__(self) -> None:
        one_of("daemon", self.daemon, DAEMONS)
        one_of("action", self.action, get_args(Deed))
        values.flag("after", self.after)
        values.whole_number("nth", self.nth, 1)
        call = Wanted.parse(self.point).call
        if self.after and self.action in ("ENOSPC", "EIO", "short_write"):
            raise InputError(
                f"action={self.action!r} changes the call itself, so it can't go with after=True"
            )
        if self.action == "short_write" and call not in ("", "write", "send"):
            raise InputError(f"action='short_write' needs a point whose call is write or send, not {call}")
        super().__post_init__()

    def __str__(self) -> str:
        which = f"pass {self.nth} of " if self.nth > 1 else ""
        side = "after" if self.after else "before" if self.action in ("kill", "pause", "power_cut") else "at"
        return f"{self.kind} ({self.action} {side} {which}{self.daemon}, {self.point}) on {self.selector}"

    @property
    def selector(self) -> Selector:
        return self.node or _HOMES.get(self.daemon, nodes.execute())

    def change(self) -> PoolChange:
        """A pool that doesn't sync would have no points there."""
        own = PoolChange(points=True, fsync=True)
        return own | CutPower(self.selector).change() if self.action == "power_cut" else own

    def for_node(self, node: Node) -> Fault:
        common: dict[str, Any] = {"when": self.when, "until": self.until}
        if self.action in ("ENOSPC", "EIO"):
            return _Failed(self.daemon, self.node, self.action, **common)
        if self.action == "power_cut":
            return CutPower(self.selector, **common)
        if self.action == "short_write":
            return _Shortened(self.daemon, self.node, **common)
        return (_Paused if self.action == "pause" else _Killed)(self.daemon, self.node, **common)

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, PointTable.closing(self._slot(target)))]

    def _slot(self, target: Target) -> int:
        """Each step has the arm of its number, with which its name ends."""
        return int(target.name.rpartition("_")[2]) - 1

    def arm(self, target: Target, nodes: Sequence[Node]) -> None:
        deed, wanted = _IN_THE_DAEMON.get(self.action, self.action), Wanted.parse(self.point)
        table = PointTable(target.pool, target.node)
        table.arm(self._slot(target), self.daemon, wanted, nodes, deed=deed, after=self.after, nth=self.nth)

    def disarm(self, target: Target) -> str | None:
        return PointTable(target.pool, target.node).close(self._slot(target))

    def _jobs(self, target: Target, fired: Fired) -> list[str]:
        """The job that a shadow or starter was serving. A parallel job goes by its first proc."""
        if self.daemon not in _LOGS:
            return []
        logs = fired.node.facts.config.get(_LOGS[self.daemon])
        if not logs or not (job := fired.node.host.ask("job_of_pid", logs=logs, pid=fired.pids[0])):
            return []
        queue = target.situation().queue or ()
        parallel = {ad["ClusterId"] for ad in queue if ad["JobUniverse"] == PARALLEL_UNIVERSE}
        return [f"{cluster_of(job)}.0" if cluster_of(job) in parallel else job]

    def fired(self, target: Target) -> Firing | None:
        if not (fired := PointTable(target.pool, target.node).fired(self._slot(target))):
            return None
        point, jobs = fired.point, self._jobs(target, fired)
        target.keep(
            _Hit(fired.pids, self.after and point.call == "fork", point.subject, point.stack, jobs or [None])
        )
        by_name = Wanted.parse(self.point).build is not None and not self.point.strip().startswith(point.id)
        matched = ", which was matched by name on this other build" if by_name else ""
        jobs = [] if self.action == "power_cut" else jobs
        return Firing(
            fired.node, fired.time, f"{'after' if self.after else 'at'} {point}{matched}", jobs or None
        )

    def by_hand(self) -> Sequence[str]:
        wanted = Wanted.parse(self.point)
        stop = f"-ex 'break {wanted.functions[0]}' -ex continue" if wanted.functions else ""
        side = "after" if self.after else "at"
        return [f"gdb -p $(pidof condor_{self.daemon}) {stop}  # {self.action} {side} {self.point}"]
