"""Faults of a whole DAG, and of its scripts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from chaos.faults.base import AT_ONCE, Fault, Target
from chaos.hosts.base import Undo
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import Ad, JobStatus, Process, job_id
from chaos.model.traits import Trait
from chaos.scenario.when import Trigger

_SCRIPT_DIED = re.compile(r"(PRE|POST) Script of node (\S+) died on signal 9\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Dags:
    outermost: Sequence[str]
    """The jobs of the DAGMans that were submitted."""


def _processes_of(target: Target, dagmans: Iterable[str]) -> list[Process]:
    """The schedd puts a DAGMan's job into its environment. In a container only its owner can read that."""
    wanted = [f"--regexp=CONDOR_ID={job}" for job in dagmans]

    def is_wanted(process: Process) -> bool:
        grep = ["grep", "-qzxF", *wanted, f"/proc/{process.pid}/environ"]
        return target.node.host.run(grep, user=process.user).status == 0

    return list(filter(is_wanted, target.node.daemons("dagman"))) if wanted else []


@dataclass(frozen=True)
class _DagCommand(Fault):
    tool: ClassVar[str]
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)

    def aim(self, target: Target) -> _Dags | None:
        situation = target.situation()
        nodes = [ad for ad in situation.queue or () if "DAGManJobId" in ad]
        parents = {ad["DAGManJobId"] for ad in nodes}
        dagmans = [ad for ad in situation.dagmans if ad["ClusterId"] in parents]
        target.victims = [job for job in target.victims if job in set(map(job_id, nodes))]
        outermost = [job_id(ad) for ad in dagmans if "DAGManJobId" not in ad]
        target.processes = _processes_of(target, outermost)
        return _Dags(outermost) if target.processes else None

    def inject(self, target: Target) -> None:
        target.pool.access_point.act(self.tool, target.aimed(_Dags).outermost).check(
            target.node.name, self.tool
        )

    def queued(self, target: Target) -> tuple[Ad, ...]:
        jobs = target.aimed(_Dags).outermost
        return tuple(
            ad for one in target.pool.access_point.holding(jobs) for ad in one.queue(one.among(jobs))
        )


@dataclass(frozen=True)
class HoldDag(_DagCommand):
    """Runs `condor_hold` on each DAGMan that was submitted, and `condor_release` to undo it.

    The nodes' jobs have to go on meanwhile, and the new DAGMan has to find out what became of them.
    """

    kind: ClassVar[str] = "hold_dag"
    tool: ClassVar[str] = "condor_hold"

    def undo(self, target: Target) -> Iterable[Undo]:
        access_point = target.pool.access_point
        among = access_point.among(target.aimed(_Dags).outermost)
        return [target.undo_by("condor_release", "-constraint", among, user=access_point.owner)]

    def confirm(self, target: Target) -> str | None:
        ads = self.queued(target)
        stopped = ads and all(ad["JobStatus"] == JobStatus.HELD for ad in ads) and not target.surviving()
        return f"DAGMan, job {', '.join(map(job_id, ads))}, is held and has exited" if stopped else None

    def recovered(self, target: Target) -> bool:
        return all(ad["JobStatus"] not in (JobStatus.HELD, JobStatus.IDLE) for ad in self.queued(target))

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return [target.excuse(Effect.HOLD, job=job) for job in target.aimed(_Dags).outermost]

    def restarts(self, target: Target) -> Iterable[Excuse]:
        return [
            target.excuse(Effect.RESTART, daemon="dagman", job=job) for job in target.aimed(_Dags).outermost
        ]

    def by_hand(self) -> Sequence[str]:
        return ["condor_hold DAGMAN_JOB", "condor_release DAGMAN_JOB"]


@dataclass(frozen=True)
class RemoveDag(_DagCommand):
    """Runs `condor_rm` on each DAGMan that was submitted. Only HTCondor can end its nodes' running jobs."""

    kind: ClassVar[str] = "remove_dag"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.REMOVES_JOBS, Trait.SPARES_DAEMONS)
    tool: ClassVar[str] = "condor_rm"

    def confirm(self, target: Target) -> str | None:
        removed = all(ad["JobStatus"] == JobStatus.REMOVED for ad in self.queued(target))
        return f"DAGMan, job {', '.join(target.aimed(_Dags).outermost)}, is removed" if removed else None

    def excuses(self, target: Target) -> Iterable[Excuse]:
        # The removal of its nodes follows from that.
        return [target.excuse(Effect.REMOVAL, job=job) for job in target.aimed(_Dags).outermost]

    def by_hand(self) -> Sequence[str]:
        return ["condor_rm DAGMAN_JOB"]


@dataclass(frozen=True)
class _Scripts:
    told: Mapping[str, str]
    """By DAG file, what its dagman.out said before."""
    failed: Sequence[str] = ()
    """The nodes that lost a script on their last try."""


@dataclass(frozen=True)
class KillScript(Fault):
    """Ends the PRE and POST scripts that run with SIGKILL, as soon as there is one.

    The node fails, unless it has a `RETRY` left. A script of the harness's own DAG runs for long enough only
    with `stalled_script`.
    """

    kind: ClassVar[str] = "kill_script"
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    _: KW_ONLY
    when: Trigger = AT_ONCE

    def _read(self, target: Target, path: str) -> str:
        return (target.node.host.read(path) or b"").decode(errors="replace")

    def aim(self, target: Target) -> _Scripts | None:
        dagmans = {process.pid for process in _processes_of(target, map(job_id, target.situation().dagmans))}
        processes = target.node.host.processes()
        target.processes = [p for p in processes if p.ppid in dagmans and not p.name.startswith("condor_")]
        if not target.processes:
            return None
        target.victims = []
        dags = [log.removesuffix(".nodes.log") for log in target.event_logs if log.endswith(".nodes.log")]
        return _Scripts({dag: self._read(target, f"{dag}.dagman.out") for dag in dags})

    def inject(self, target: Target) -> None:
        host = target.node.host
        for process in target.processes:
            host.perform(host.signal(process, "KILL"))

    def _may_retry(self, target: Target, dag: str, node: str) -> bool:
        """By the DAG file and the tries so far, so that a DAGMan which forgets a retry isn't believed."""
        limits = re.findall(
            rf"(?im)^\s*RETRY\s+(?:{re.escape(node)}|ALL_NODES)\s+(\d+)", self._read(target, dag)
        )
        return bool(limits) and target.aimed(_Scripts).told[dag].count(f"Retrying node {node} ") < int(
            limits[-1]
        )

    def confirm(self, target: Target) -> str | None:
        told = target.aimed(_Scripts).told
        died = [
            (dag, kind, node)
            for dag, before in told.items()
            for kind, node in _SCRIPT_DIED.findall(self._read(target, f"{dag}.dagman.out")[len(before) :])
        ]
        if not died or target.surviving():
            return None
        target.keep(_Scripts(told, [node for dag, _, node in died if not self._may_retry(target, dag, node)]))
        scripts = " and ".join(f"the {kind} script of {node}" for _, kind, node in died)
        return f"DAGMan saw {scripts} die of SIGKILL"

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return [target.excuse(Effect.SCRIPT_FAILURE, message=node) for node in target.aimed(_Scripts).failed]

    def by_hand(self) -> Sequence[str]:
        return ["kill -KILL SCRIPT_PID"]
