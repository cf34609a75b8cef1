"""Upgrades a live pool node by node under running jobs, and takes it back again."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chaos.checks.proofs import shown
from chaos.checks.trouble import crash_loops
from chaos.engine import lag
from chaos.engine.canary import run_canary
from chaos.engine.plan import PlannedCase
from chaos.engine.replacing import Aftermath, Draining, Release, ReplaceNode, replace_node
from chaos.engine.runner import Listener, Run, RunOptions
from chaos.engine.session import CanaryFailed, Session
from chaos.faults.base import Fault
from chaos.faults.node import KillNode
from chaos.logs.reader import Log
from chaos.model import stored
from chaos.model.case import Canary, Role
from chaos.model.errors import InputError, PoolError, Unsupported, nearest
from chaos.model.events import Code
from chaos.model.results import RESULT_FILE, RunResult
from chaos.pool.docker.pool import DockerProvider
from chaos.pool.live import Node, each
from chaos.pool.spec import PoolSpec
from chaos.scenario import nodes, when
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from chaos.scenario.nodes import Selector
from chaos.workloads import Dag, Parallel, Vanilla

FORWARD, BACK = "rolling_upgrade[forward]", "rolling_upgrade[back]"
_DESCRIPTIONS = {
    FORWARD: "The nodes are upgraded one by one under running jobs, and the half-upgraded pool loses a node.",
    BACK: "A pool that has been upgraded goes back to the old version, one node at a time, under running jobs.",
}
_JOBS = 4
_LEASE_WALL_SECONDS = 90
"""Docker takes real time to replace the access point, and the jobs' lease has to outlast that."""
_LEAST_WALL_SECONDS = 20
_LOOK_WALL_SECONDS = 0.5


@dataclass(frozen=True)
class Procedure:
    order: Sequence[Role] = (Role.MANAGER, Role.SUBMIT, Role.EXECUTE)
    drain: Draining = "graceful"
    way_back: bool = True

    def __str__(self) -> str:
        back = ", and then the way back" if self.way_back else ""
        return f"A rolling upgrade in the order {', '.join(self.order)}, with drain {self.drain}{back}"


def parse_order(text: str) -> list[Role]:
    words, roles = [word.strip().lower() for word in text.split(",")], [role.value for role in Role]
    for word in words:
        if word not in roles:
            raise InputError(f"--order: there is no role '{word}'. {nearest(word, roles)}")
    if sorted(words) != sorted(roles):
        raise InputError(f"--order: name each role once, such as {','.join(roles)}.")
    return [Role(word) for word in words]


def _case(spec: PoolSpec) -> Case:
    # They stay at the gate until the end, so a drain mustn't wait for them.
    eager = {"max_job_retirement_time": "0"}
    # One rank, since others can neither reconnect nor be evicted: see known_bugs/parallel_rank_session.
    jobs = [Vanilla(jobs=2, submit=eager), Parallel(ranks=1, submit=eager), Dag.chain(3, submit=eager)]
    cpus = _JOBS if spec.docker.cpus < _JOBS else None
    lease = max(300, _LEASE_WALL_SECONDS * spec.clock)
    return Case(jobs, pool=PoolChange(execute_nodes=2, cpus=cpus, lease=lease))


class _Roll:
    """One pass over the nodes of one pool."""

    def __init__(self, session: Session, versions: set[str]) -> None:
        self._session, self._pool, self._observer = session, session.pool, session.observer
        self._versions = versions
        self._canaries = 0
        self._note_versions()

    def _note_versions(self) -> None:
        self._versions.update(node.facts.version for node in self._pool.nodes)

    def _fail(self, detail: str) -> None:
        self._session.recorder.update(closing_canary=Canary(False, detail))
        self._session.recorder.note("problem", detail)
        raise CanaryFailed

    def _look_for_crash_loops(self, after: str) -> None:
        for node in self._pool.nodes:
            hits = Log("MasterLog").read([node.host.read(node.setting("MASTER_LOG")) or b""]).daemon.hits
            if loop := next(crash_loops(hits), None):
                self._fail(f"after {after}, the {loop.daemon} on {node.name} keeps dying.")

    def _await(self, condition: Callable[[], bool], after: str) -> bool:
        seconds = max(_LEAST_WALL_SECONDS, self._pool.clock.wall(self._pool.timers.patience))
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            look = time.monotonic() + _LOOK_WALL_SECONDS
            with contextlib.suppress(PoolError):  # its daemons are still starting
                if condition():
                    return True
            self._look_for_crash_loops(after)
            while time.monotonic() < look:
                self._observer.await_news()
        return False

    def _formed(self) -> bool:
        self._pool.access_point.queue()
        listed = {ad["Machine"].lower() for ad in self._pool.access_point.slots(self._pool.machines)}
        return listed >= {machine.lower() for machine in self._pool.machines}

    def _has_room(self, node: Node) -> bool:
        slots = self._pool.access_point.slots([node.machine])
        return any(ad["State"] == "Unclaimed" and ad.get("Cpus", 1) for ad in slots)

    def _await_formed(self, after: str) -> None:
        self._note_versions()
        if not self._await(self._formed, after):
            self._fail(f"after {after}, the schedd doesn't answer or the collector lacks an execute node.")

    def _prove(self, after: str, node: Node | None = None) -> None:
        """No daemon crash-loops, and a canary runs: on `node`, if it can."""
        machines = [node.machine] if node and Role.EXECUTE in node.roles and self._has_room(node) else []
        self._canaries += 1
        name, patience = f"canary-{self._canaries}", self._pool.timers.patience
        with self._session.recorder.phase("canary"):
            canary = run_canary(self._pool, self._observer, name, patience, machines)
        self._look_for_crash_loops(after)
        if not canary.finished:
            self._fail(f"after {after}, {canary.detail}")
        self._session.recorder.note("ready", f"after {after}, the canary ran and no daemon crash-loops")

    def step(self, fault: Fault) -> bool:
        """Whether the next step can follow."""
        session = self._session
        session.steps.schedule([fault])
        session.steps.run()
        record = session.recorder.record.faults[-1]
        if not (record.confirmed and record.undone and record.node and record.start):
            return False
        node, start, after = (
            self._pool.node(record.node),
            record.start,
            f"step {record.step} on {record.node}",
        )
        aftermath = fault.aftermath if isinstance(fault, ReplaceNode) else Aftermath()
        if aftermath.refusal:
            self._fail(f"after {after}, HTCondor can't start: {shown(aftermath.refusal.encode())}")
        self._await_formed(after)
        if aftermath.held:
            self._pool.access_point.act("condor_release", aftermath.held).check(node.name, "condor_release")
        signs = (Code.EXECUTE, Code.RECONNECTED) if Role.SUBMIT in node.roles else (Code.EXECUTE,)
        victims = () if Role.MANAGER in node.roles else record.victims

        def at_work() -> bool:
            situation = self._observer.situation()
            return all(situation.trace(job).since(start, *signs) for job in victims)

        resumed = self._await(at_work, after)
        self._prove(after, node)
        return resumed

    def _replacement(self, node: Node, release: Release, drain: Draining) -> Fault:
        if Role.EXECUTE not in node.roles:
            ready = when.jobs_settled() if Role.SUBMIT in node.roles else when.jobs_running()
            return ReplaceNode(nodes.named(node.name), release=release, when=ready)
        busy = bool(self._observer.situation().running_on(node.name))
        return ReplaceNode(Selector(Role.EXECUTE, busy, node.name), drain, release=release)

    def _all_running(self) -> bool:
        return len(self._observer.situation().running) >= self._observer.width

    def over(self, order: Sequence[Role], release: Release, drain: Draining, *, with_fault: bool) -> None:
        for node in (node for role in order for node in self._pool.with_role(role)):
            going = self._await(self._all_running, "the jobs were submitted")
            going = going and self.step(self._replacement(node, release, drain))
            # Only now is the pool sure to be mixed, whatever the order.
            if going and with_fault and node is self._pool.with_role(Role.EXECUTE)[0]:
                going = self.step(KillNode(nodes.execute(busy=True)))
            if not going:
                self._session.recorder.problem(f"The rolling upgrade stopped at {node.name}.")
                return

    def at_once(self, release: Release) -> None:
        """Upgrades an idle pool, so that its spools are written by one version and converted by the other."""

        def swap(node: Node) -> None:
            if refusal := replace_node(self._pool, node, release):
                raise PoolError(f"{node.name}: HTCondor can't start: {shown(refusal.encode())}")

        manager, *others = self._pool.nodes
        swap(manager)
        each(swap, others)
        lag.start_meters(self._pool)
        self._await_formed("the upgrade of the idle pool")
        self._prove("the upgrade of the idle pool")


class RollingRun(Run):
    """Each direction is a case in a pool of its own, so that each ends with finished jobs and every check."""

    def __init__(
        self, old: PoolSpec, new: PoolSpec, procedure: Procedure, options: RunOptions, listener: Listener
    ) -> None:
        # The nodes of one pool share one clock.
        old, new = (spec.model_copy(update={"clock": min(old.clock, new.clock)}) for spec in (old, new))
        super().__init__(old, options, listener)
        self._old, self._new = (Release(s, DockerProvider(s, listener.progress).image) for s in (old, new))
        self._procedure = procedure
        self._versions: set[str] = set()

    def case(self, name: str) -> PlannedCase:
        return PlannedCase(name, _case(self._old.spec), _DESCRIPTIONS[name])

    def execute(
        self, cases: Sequence[PlannedCase], folder: Path, earlier: RunResult | None = None
    ) -> RunResult:
        result = super().execute(cases, folder, earlier)
        both = tuple(sorted(self._versions))
        result = replace(result, cases=tuple(replace(case, condor_versions=both) for case in result.cases))
        stored.save(folder / RESULT_FILE, result)
        return result

    def conduct(self, session: Session, planned: PlannedCase) -> None:
        session.begin(timeout=self._options.timeout)
        roll, procedure = _Roll(session, self._versions), self._procedure
        if planned.id == BACK:
            roll.at_once(self._new)
        with session.recorder.phase("submit"):
            for workload in planned.workloads:
                session.work.submit(workload)
        if sum(int(ad.get("Cpus", 1)) for ad in session.work.slots) <= _JOBS:
            raise Unsupported(
                f"a rolling upgrade needs {_JOBS + 1} cores: one for each job and for the canary"
            )
        if planned.id == BACK:
            roll.over(procedure.order[::-1], self._old, procedure.drain, with_fault=False)
        else:
            roll.over(procedure.order, self._new, procedure.drain, with_fault=True)
        session.finish()
