"""Faults of one daemon."""

from __future__ import annotations

import signal
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from chaos.faults import hangs, watchdog
from chaos.faults.base import ACCESS_POINT, BUSY_NODE, Fault, Target, one_of, outage_excuses
from chaos.hosts.base import Undo
from chaos.model.errors import Unsupported
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import SCHEDULER_UNIVERSE, Process, job_id
from chaos.model.traits import Trait
from chaos.scenario import nodes
from chaos.scenario.nodes import Selector

if TYPE_CHECKING:
    from chaos.pool.live import Node

_HOMES = {
    "master": BUSY_NODE,
    "schedd": ACCESS_POINT,
    "shadow": ACCESS_POINT,
    "dagman": ACCESS_POINT,
    "startd": BUSY_NODE,
    "starter": BUSY_NODE,
    "procd": BUSY_NODE,
    "shared_port": BUSY_NODE,
    "collector": nodes.manager(),
    "negotiator": nodes.manager(),
}
_OF_ONE_JOB = ("shadow", "starter", "dagman")
_LISTED = ("master", "schedd", "startd", "collector", "negotiator")
_RESTARTED_BY_COMMAND = ("master", "schedd", "startd", "collector")
"""condor_restart can't find a local negotiator, which writes no address file."""
_REAPING_SECONDS = 60
"""A parent may be busy for this long before it logs its child's death."""
_CLEANUP_RETRY_SECONDS = 150
"""SHADOW_MAX_JOB_CLEANUP_RETRIES times SHADOW_JOB_CLEANUP_RETRY_DELAY."""


@dataclass(frozen=True)
class _Beside:
    dagmans: Sequence[str] = ()
    """The DAGMan jobs in the queue."""


@dataclass(frozen=True)
class _Signalled:
    hit: Sequence[Process] = ()
    """Those that were still there to get the signal."""


@dataclass(frozen=True)
class _Parents:
    masters: Sequence[Process] = ()


@dataclass(frozen=True)
class DaemonFault(Fault):
    """Without `node`, it hits the daemon where it usually runs. It hits all shadows or starters of ours."""

    daemons: ClassVar[Iterable[str]] = _HOMES
    daemon: str
    node: Selector | None = None

    def __post_init__(self) -> None:
        one_of("daemon", self.daemon, self.daemons)
        super().__post_init__()

    @property
    def selector(self) -> Selector:
        return self.node or _HOMES[self.daemon]

    def _is_ours(self, process: Process, target: Target) -> bool:
        if not target.pool.shared or self.daemon not in _OF_ONE_JOB:
            return True
        clusters = {str(ad["ClusterId"]) for ad in target.situation().queue or ()}
        return process.tag == target.pool.tag or (process.job or "").partition(".")[0] in clusters

    def aim(self, target: Target) -> object:
        found = [process for process in target.node.daemons(self.daemon) if self._is_ours(process, target)]
        target.processes = found
        queue = target.situation().queue or ()
        beside = target.keep(_Beside([job_id(ad) for ad in queue if ad["JobUniverse"] == SCHEDULER_UNIVERSE]))
        return beside if found else None

    def send(self, target: Target, name: str) -> None:
        host = target.node.host
        target.keep(_Signalled([one for one in target.processes if host.perform(host.signal(one, name))]))

    def _kill(self, name: str, daemon: str = "") -> str:
        return f"kill -{name} $(pidof condor_{daemon or self.daemon})"

    def pids(self, target: Target) -> str:
        return f"{self.daemon} pid {', '.join(str(process.pid) for process in target.processes)}"

    def gone(self, target: Target) -> bool:
        if target.surviving():
            return False
        # A new master can't start until the old one's daemons have followed it.
        return self.daemon != "master" or not any(
            target.node.daemons(name) for name in (*_LISTED, "shared_port")
        )

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, target.node.host.start_condor())] if self.daemon == "master" else []

    def recovered(self, target: Target) -> bool:
        if self.daemon in _OF_ONE_JOB or target.node.daemons(self.daemon):
            return True
        name = target.node.name
        if not (target.pool.topology.shares(name, self.daemon) and target.situation().stands_by(name)):
            return False
        return self.daemon != "negotiator" or bool(target.node.daemons("had"))

    def excuses(self, target: Target) -> Iterable[Excuse]:
        ends_jobs = ("shadow", "startd", "starter", *(("master",) if target.node.execute_folders else ()))
        if self.daemon in ends_jobs:
            return target.for_runs(Effect.RERUN, end=target.landed or target.end)
        return outage_excuses(target) if self.daemon in ("schedd", "master", "shared_port") else ()

    def restarts(self, target: Target) -> Iterable[Excuse]:
        if self.daemon == "master" or Trait.SPARES_DAEMONS in self.traits:
            return super().restarts(target)
        daemons = ("schedd", "dagman") if self.daemon == "schedd" else (self.daemon,)
        return [target.excuse(Effect.RESTART, daemon=daemon) for daemon in daemons]

    def death_excuses(self, target: Target, sent: signal.Signals) -> Iterator[Excuse]:
        end = target.end and target.end + _REAPING_SECONDS
        for process in target.processes:
            yield target.excuse(
                Effect.SIGNAL, daemon=self.daemon, pid=process.pid, signal=sent.value, end=end
            )
            if target.node.host.os == "windows":  # which logs an exit status, never the signal
                deaths = ("daemon_exit", "daemon_killed", "starter_killed", "procd_died")
                yield from target.messages(*deaths, daemon=self.daemon, pid=process.pid, end=end)
        if self.daemon == "shadow":
            # The starter lives on until it is told that its claim has a new job or none.
            yield target.excuse(Effect.OVERLAP, end=target.landed or target.end)
        if self.daemon == "dagman" and sent is signal.SIGSEGV:
            # Its on_exit_remove asks for no second try after this signal.
            yield from (target.excuse(Effect.JOB_FAILURE, job=job) for job in target.aimed(_Beside).dagmans)
        if self.daemon in ("schedd", "master"):
            # A shadow that outlives its schedd keeps calling the old address.
            yield from target.messages("forced_requeue", end=end and end + _CLEANUP_RETRY_SECONDS)
        if self.daemon in ("procd", "master"):
            yield from target.messages("procd_failed", end=end)
        if self.daemon == "master":
            # Its procd goes with it, and its daemons meet no procd or a new one as they exit.
            yield from target.messages("procd_register_failed", "procd_family_lost", "procd_error", end=end)


@dataclass(frozen=True)
class KillDaemon(DaemonFault):
    """Ends a daemon with SIGKILL.

    Its parent starts it again, and the undo starts a master. `daemon` is master, schedd, shadow, dagman,
    startd, starter, procd, shared_port, collector or negotiator. Without `node`, it is hit where it usually
    runs.
    """

    kind: ClassVar[str] = "kill_daemon"
    sent: ClassVar[signal.Signals] = signal.SIGKILL

    def inject(self, target: Target) -> None:
        self.send(target, self.sent.name.removeprefix("SIG"))

    def confirm(self, target: Target) -> str | None:
        fate = "was terminated" if target.node.host.os == "windows" else f"died of {self.sent.name}"
        return f"{self.pids(target)} {fate}" if target.aimed(_Signalled).hit and self.gone(target) else None

    def excuses(self, target: Target) -> Iterator[Excuse]:
        yield from super().excuses(target)
        yield from self.death_excuses(target, self.sent)

    def by_hand(self) -> Sequence[str]:
        kill = self._kill(self.sent.name.removeprefix("SIG"))
        return [kill, "condor_master"] if self.daemon == "master" else [kill]


@dataclass(frozen=True)
class CrashDaemon(KillDaemon):
    """Ends a daemon with SIGSEGV, so that its crash handler runs."""

    kind: ClassVar[str] = "crash_daemon"
    sent: ClassVar[signal.Signals] = signal.SIGSEGV


@dataclass(frozen=True)
class FreezeDaemon(DaemonFault):
    """Stops a daemon with SIGSTOP, and lets it go on when the fault is undone."""

    kind: ClassVar[str] = "freeze_daemon"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)

    def undo(self, target: Target) -> Iterable[Undo]:
        return [
            Undo(target.node.name, target.node.host.signal(process, "CONT")) for process in target.processes
        ]

    def inject(self, target: Target) -> None:
        self.send(target, "STOP")

    def confirm(self, target: Target) -> str | None:
        there = target.surviving()
        return f"{self.pids(target)} stopped" if there and all(process.stopped for process in there) else None

    def lapsed(self, target: Target) -> str | None:
        return watchdog.lapsed(target, target.processes if self.daemon == "master" else ())

    def recovered(self, target: Target) -> bool:
        return not any(process.stopped for process in target.surviving())

    def excuses(self, target: Target) -> Iterable[Excuse]:
        hung = [] if self.daemon == "master" else list(hangs.after_stop(target, self.daemon))
        if self.daemon in ("collector", "negotiator", "dagman"):
            return hung
        overlap = target.for_runs(Effect.OVERLAP) if target.outlasted_lease else ()
        return [*outage_excuses(target), *overlap, *hung, *watchdog.excuses(target)]

    def by_hand(self) -> Sequence[str]:
        return [self._kill("STOP"), self._kill("CONT")]


@dataclass(frozen=True)
class RestartDaemon(DaemonFault):
    """Restarts a daemon gracefully, or with `fast=True` in a hurry."""

    kind: ClassVar[str] = "restart_daemon"
    daemons: ClassVar[Iterable[str]] = tuple(name for name in _HOMES if name != "procd")
    fast: bool = False

    def require(self, node: Node) -> None:
        if node.host.os == "windows" and self.daemon not in _RESTARTED_BY_COMMAND:
            raise Unsupported(f"Windows has no signal that would restart a {self.daemon}")

    def aim(self, target: Target) -> object:
        if self.daemon != "master":
            return super().aim(target)
        # A master keeps its pid when it restarts, so its children are the witnesses.
        target.processes = [process for name in _LISTED[1:] for process in target.node.daemons(name)]
        return bool(target.processes)

    def undo(self, target: Target) -> Iterable[Undo]:
        return ()

    def inject(self, target: Target) -> None:
        if self.daemon in _RESTARTED_BY_COMMAND:
            target.run("condor_restart", "-fast" if self.fast else "-graceful", "-daemon", self.daemon)
        else:
            self.send(target, "QUIT" if self.fast else "TERM")

    def confirm(self, target: Target) -> str | None:
        if target.surviving():
            return None
        return "the master's daemons exited" if self.daemon == "master" else f"{self.pids(target)} exited"

    def by_hand(self) -> Sequence[str]:
        if self.daemon not in _RESTARTED_BY_COMMAND:
            return [self._kill("QUIT" if self.fast else "TERM")]
        return [f"condor_restart {'-fast' if self.fast else '-graceful'} -daemon {self.daemon}"]


@dataclass(frozen=True)
class KeepDown(DaemonFault):
    """Stops a daemon with `condor_off -fast`, and keeps it down until the undo.

    With `crash=True` the daemon is killed instead.
    """

    kind: ClassVar[str] = "keep_down"
    daemons: ClassVar[Iterable[str]] = _LISTED
    crash: bool = False

    def aim(self, target: Target) -> object:
        target.keep(_Parents(target.node.daemons("master") if self.crash and self.daemon != "master" else []))
        return super().aim(target)

    def undo(self, target: Target) -> Iterable[Undo]:
        if masters := target.aimed(_Parents).masters:
            return [Undo(target.node.name, target.node.host.signal(master, "CONT")) for master in masters]
        return super().undo(target) or [target.undo_by("condor_on", "-daemon", self.daemon)]

    def inject(self, target: Target) -> None:
        host = target.node.host
        # A stopped master can't restart what is killed under it.
        for master in target.aimed(_Parents).masters:
            host.perform(host.signal(master, "STOP"))
        if self.crash:
            self.send(target, "KILL")
        else:
            target.run("condor_off", "-fast", "-daemon", self.daemon)
        if self.crash and self.daemon == "master" and host.os == "linux":
            host.ask("keep_condor_down")

    def lapsed(self, target: Target) -> str | None:
        if killed := watchdog.lapsed(target, target.aimed(_Parents).masters):
            return killed
        return f"something else started the {self.daemon}" if target.node.daemons(self.daemon) else None

    def confirm(self, target: Target) -> str | None:
        down = self.gone(target) and not target.node.daemons(self.daemon)
        return f"{self.pids(target)} is gone, and none took its place" if down else None

    def excuses(self, target: Target) -> Iterator[Excuse]:
        yield from super().excuses(target)
        if self.crash:
            yield from self.death_excuses(target, signal.SIGKILL)
            yield from watchdog.excuses(target)

    def by_hand(self) -> Sequence[str]:
        if self.daemon == "master":
            return [self._kill("KILL") if self.crash else "condor_off -fast -master", "condor_master"]
        if self.crash:
            return [f"{self._kill('STOP', 'master')}; {self._kill('KILL')}", self._kill("CONT", "master")]
        return [f"condor_off -fast -daemon {self.daemon}", f"condor_on -daemon {self.daemon}"]
