"""A stop of HTCondor that isn't given the time that it needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from chaos.faults.base import BUSY_NODE, Fault, Target
from chaos.hosts.base import Undo
from chaos.model.case import Role
from chaos.model.errors import PoolError, Unsupported
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import Process
from chaos.pool.forming import holds_within
from chaos.scenario.nodes import Selector

if TYPE_CHECKING:
    from chaos.pool.live import Node

_BEGUN = b"Performing graceful shutdown"
_WALL_SECONDS = 20


@dataclass(frozen=True)
class _Stop:
    daemon: str
    """The one that has the jobs."""
    slow: Sequence[Process]
    """What it waits for."""
    killed: int = 0


def _family(target: Target) -> list[Process]:
    """The master, all under it, and our jobs' strays."""
    processes = target.node.host.processes()
    pids = {one.pid for one in processes if one.name == "condor_master" or one.tag == target.pool.tag}
    while more := {one.pid for one in processes if one.ppid in pids} - pids:
        pids |= more
    return [one for one in processes if one.pid in pids]


def _send(target: Target, processes: Iterable[Process], signal: str) -> None:
    host = target.node.host
    for process in processes:
        host.perform(host.signal(process, signal))


@dataclass(frozen=True)
class CutStopShort(Fault):
    """Begins a graceful stop of HTCondor, and kills all of it while it waits for its jobs.

    That is what systemd and Kubernetes do when their patience ends. The jobs, or on an access point their
    shadows, are frozen first, so that the stop can't finish. The undo starts the master.
    """

    kind: ClassVar[str] = "cut_stop_short"
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    node: Selector = BUSY_NODE

    def require(self, node: Node) -> None:
        super().require(node)
        if node.roles == (Role.MANAGER,):
            raise Unsupported(f"{self.kind} needs a node whose stop waits for jobs, and {node.name} has none")

    def aim(self, target: Target) -> _Stop | None:
        family = _family(target)
        starters = {one.pid for one in family if one.name == "condor_starter"}
        jobs = [one for one in family if one.ppid in starters and one.tag == target.pool.tag]
        stop = (
            _Stop("startd", jobs)
            if jobs
            else _Stop("schedd", [p for p in family if p.name == "condor_shadow"])
        )
        target.processes = target.node.daemons(stop.daemon)
        return stop if stop.slow and target.processes else None

    def undo(self, target: Target) -> Iterable[Undo]:
        host = target.node.host
        thawed = [host.signal(process, "CONT") for process in target.aimed(_Stop).slow]
        return [Undo(target.node.name, action) for action in (*thawed, host.start_condor())]

    def inject(self, target: Target) -> None:
        host, stop = target.node.host, target.aimed(_Stop)
        log = target.node.setting(f"{stop.daemon.upper()}_LOG")
        size = int(target.run("stat", "--format=%s", log))
        _send(target, stop.slow, "STOP")
        # A restart, so that the node comes back by itself if the harness dies here.
        target.run("condor_restart", "-graceful", "-daemon", "master")
        if not holds_within(_WALL_SECONDS, lambda: _BEGUN in (host.read(log, size) or b""), step=0.02):
            raise PoolError(f"the {stop.daemon} didn't begin to stop")
        if not target.surviving():
            raise PoolError(f"the {stop.daemon} had stopped before it could be killed")
        target.processes = _family(target)
        # One command, so that nothing is left frozen, and no daemon gets to see another's death.
        pids = [str(process.pid) for process in target.processes]
        host.run(["sh", "-c", 'kill -STOP "$@"; kill -KILL "$@"', "sh", *pids])
        host.ask("keep_condor_down")
        target.keep(_Stop(stop.daemon, stop.slow, len(pids)))

    def confirm(self, target: Target) -> str | None:
        stop = target.aimed(_Stop)
        return (
            None
            if target.surviving()
            else f"the {stop.daemon} was stopping when {stop.killed} processes were killed"
        )

    def recovered(self, target: Target) -> bool:
        return bool(target.node.daemons(target.aimed(_Stop).daemon))

    def excuses(self, target: Target) -> Iterable[Excuse]:
        # A graceful stop evicts the jobs of a schedd too, and their starters learn of it late.
        effects = [Effect.RERUN, *[Effect.OVERLAP] * (Role.SUBMIT in target.node.roles)]
        return target.for_runs(*effects, end=target.landed or target.end)

    def by_hand(self) -> Sequence[str]:
        return [
            "condor_restart -graceful; sleep 1; systemctl kill --signal KILL condor",
            "systemctl start condor",
        ]
