"""A job or a daemon that the kernel ends because its cgroup is out of memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from chaos.faults.base import BUSY_NODE, Fault, Target
from chaos.faults.daemon import KillDaemon
from chaos.hosts.base import Undo
from chaos.model.case import Role
from chaos.model.errors import Unsupported
from chaos.model.events import Code
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import PARALLEL_UNIVERSE, JobStatus, Process, job_id
from chaos.model.traits import Trait
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector

if TYPE_CHECKING:
    from chaos.pool.live import Node

_MOST_BYTES = 1 << 30
"""The memory is really taken, from the machine that runs the pool."""


@dataclass(frozen=True)
class _Limit:
    megabytes: int


@dataclass(frozen=True)
class _Counted:
    killed: Sequence[Process] = ()
    """Those in whose cgroup the kernel counted a kill."""


@dataclass(frozen=True)
class JobOutOfMemory(Fault):
    """Fills the cgroup of one job on the node, so that the kernel kills the job.

    HTCondor should hold it, and the undo releases it. The case gets cgroups. Parallel jobs are spared, and
    so are jobs whose slot has more than a gibibyte.
    """

    kind: ClassVar[str] = "job_out_of_memory"
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    node: Selector = BUSY_NODE

    def change(self) -> PoolChange:
        return PoolChange(cgroups=True)

    def require(self, node: Node) -> None:
        super().require(node)
        if node.facts.config.get("CGROUP_MEMORY_LIMIT_POLICY", "").lower() == "none":
            raise Unsupported(f"{self.kind} needs a limit, and CGROUP_MEMORY_LIMIT_POLICY is none")

    def aim(self, target: Target) -> _Limit | None:
        serial = {job_id(ad) for ad in target.situation().jobs if ad["JobUniverse"] != PARALLEL_UNIVERSE}
        processes = target.node.host.processes()
        starters = {process.pid for process in processes if process.name == "condor_starter"}
        for process in processes:
            if process.ppid not in starters or process.pid in starters or process.stopped:
                continue
            if process.job in serial.intersection(target.victims):
                limit = target.node.host.ask("memory_limit", pid=process.pid)
                if limit and limit <= _MOST_BYTES:
                    target.victims, target.processes = [str(process.job)], [process]
                    return _Limit(limit >> 20)
        return None

    def undo(self, target: Target) -> Iterable[Undo]:
        return target.undo_for_jobs("condor_release", target.victims)

    def inject(self, target: Target) -> None:
        job = target.processes[0]
        told = target.node.host.call("exhaust_job", {"pid": job.pid, "started": job.started})
        target.keep(_Counted([job] if told else []))

    def confirm(self, target: Target) -> str | None:
        # The release has to come after the hold. Any other end of the run is for the checks to judge.
        ended = target.victims_logged(Code.HELD, Code.TERMINATED, Code.EVICTED, Code.SHADOW_EXCEPTION)
        if not (target.aimed(_Counted).killed and ended) or target.surviving():
            return None
        job, megabytes = target.processes[0], target.aimed(_Limit).megabytes
        return f"the kernel killed pid {job.pid} of job {job.job} at its cgroup's limit of {megabytes} MiB"

    def recovered(self, target: Target) -> bool:
        access_point = target.pool.access_point
        queue = access_point.queue(access_point.among(target.victims))
        return all(ad["JobStatus"] != JobStatus.HELD for ad in queue)

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return target.for_victims(Effect.HOLD, Effect.RERUN)

    def by_hand(self) -> Sequence[str]:
        return ["# let a job use more than its request_memory", "condor_release JOB"]


@dataclass(frozen=True)
class DaemonOutOfMemory(KillDaemon):
    """Moves a daemon into a small cgroup and fills that, so that the kernel kills the daemon.

    `daemon` and `node` are those of `KillDaemon`. Of several shadows, starters or DAGMans, each is killed.
    """

    kind: ClassVar[str] = "daemon_out_of_memory"
    systems: ClassVar[tuple[str, ...]] = ("linux",)

    def change(self) -> PoolChange:
        role = self.selector.role
        return PoolChange(memory_cgroups=(role,) if role else tuple(Role))

    def undo(self, target: Target) -> Iterable[Undo]:
        return [target.undo("remove_memory_cgroup", name=target.name), *super().undo(target)]

    def inject(self, target: Target) -> None:
        def exhaust(process: Process) -> bool:
            args = {"name": target.name, "pid": process.pid, "started": process.started}
            return bool(target.node.host.call("exhaust_daemon", args))

        target.keep(_Counted(list(filter(exhaust, target.processes))))

    def confirm(self, target: Target) -> str | None:
        killed = target.aimed(_Counted).killed
        pids = ", ".join(str(process.pid) for process in killed)
        said = f"the kernel killed {self.daemon} pid {pids} for lack of memory in its cgroup"
        return said if killed and self.gone(target) else None
