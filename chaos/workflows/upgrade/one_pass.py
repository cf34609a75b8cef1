"""One pass over the nodes of a live pool: each is replaced, and then has to prove itself."""

import contextlib
import math
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from chaos.checks.rules.proofs import shown
from chaos.checks.rules.trouble import crash_loops
from chaos.engine.canary import run_canary
from chaos.engine.session import CanaryFailed, Session
from chaos.faults.base import Fault
from chaos.faults.daemon import KillDaemon
from chaos.faults.node import Draining, ReplaceNode, replace_node
from chaos.logs.reader import Log
from chaos.model.case import Canary, Role
from chaos.model.errors import PoolError
from chaos.model.events import Code
from chaos.model.snapshot import job_id
from chaos.pool.live import Node
from chaos.pool.probing import start_meters
from chaos.pool.release import Release
from chaos.pool.waiting_jobs import why_waiting
from chaos.scenario import nodes, when
from chaos.scenario.nodes import Selector
from chaos.workflows.upgrade.cargo import PARALLEL, Cargo

_LEAST_WALL_SECONDS = 20
_LOOK_WALL_SECONDS = 0.5


class Stalled(PoolError):
    """A job didn't start, and no node had been replaced yet."""


class Roll:
    def __init__(
        self, session: Session, versions: set[str], timeout: float | None, cargo: Cargo | None = None
    ) -> None:
        """`versions` gets each version that a node has run. `timeout` is for each step."""
        self._session, self._pool, self._observer = session, session.pool, session.observer
        self._versions, self._timeout = versions, timeout or math.inf
        self._cargo = cargo or Cargo(session)
        self._canaries = 0
        self._note_versions()

    def over(self, order: Sequence[Role], release: Release, drain: Draining, *, with_fault: bool) -> None:
        self._rehearse()
        for node in (node for role in order for node in self._pool.with_role(role)):
            self._start_own_jobs()
            going = self._replace(node, release, drain) and self._await_jobs()
            # Only now is the pool sure to be mixed, whatever the order.
            if going and with_fault and node is self._pool.with_role(Role.EXECUTE)[0]:
                # Not the whole node, whose jobs would wait out the long lease that the access point needs.
                self._start_own_jobs()
                busy = [
                    one.name
                    for one in self._pool.with_role(Role.EXECUTE)
                    if self._cargo.ours_running(one.name)
                ]
                target = Selector(Role.EXECUTE, True, busy[-1] if busy else None)
                going = (
                    self._step(KillDaemon("starter", target, when=when.jobs_running(self._cargo.width)))
                    and self._await_jobs()
                )
            if not going:
                self._session.recorder.problem(
                    f"The rolling upgrade stopped at {node.name}{self._why_idle()}"
                )
                return
        # Before the others, and not with them: see release_deadlock in docs/known-bugs.md.
        self._let_parallel_finish()

    def at_once(self, release: Release) -> None:
        """Upgrades an idle pool, so that its spools are written by one version and converted by the other."""

        for node in self._pool.nodes:
            if refusal := replace_node(self._pool, node, release):
                raise PoolError(f"{node.name}: HTCondor can't start: {shown(refusal.encode())}")
        start_meters(self._pool)
        self._await_formed("the upgrade of the idle pool")
        self._prove("the upgrade of the idle pool")

    def _rehearse(self) -> None:
        """What each step has to prove must hold before the first, or the step isn't to blame."""
        stall = f"No node was replaced, because already on HTCondor {self._pool.submit_node.facts.version}"
        if not self._await_jobs():
            raise Stalled(f"{stall} the jobs didn't all start{self._why_idle()}")
        if not (canary := self._canary(None)).finished:
            raise Stalled(f"{stall}, with {self._cargo.width} jobs running, {canary.detail}")

    def _replace(self, node: Node, release: Release, drain: Draining) -> bool:
        here, running = nodes.named(node.name), when.jobs_running(self._cargo.width)
        if Role.EXECUTE in node.roles:
            busy = bool(self._cargo.ours_running(node.name))
            which, grace = Selector(Role.EXECUTE, busy, node.name), self._cargo.own_patience
            return self._step(ReplaceNode(which, drain, release=release, retirement=grace, when=running))
        if Role.MANAGER in node.roles:
            return self._step(ReplaceNode(here, release=release, when=running))
        if drain == "none":
            return self._step(ReplaceNode(here, release=release, when=when.leases_recorded()))
        # No parallel job outlives an orderly stop of its schedd: see known_bugs/parallel_fast_restart.
        going = self._let_parallel_finish() and self._step(
            ReplaceNode(here, release=release, when=when.leases_recorded())
        )
        if going and self._cargo.has_parallel:
            self._session.work.submit(PARALLEL)
        return going

    def _let_parallel_finish(self) -> bool:
        parallel = self._cargo.parallel_jobs
        self._session.work.let_finish(parallel())
        return self._await(lambda: not parallel(), "the parallel job was let finish")

    def _step(self, fault: Fault) -> bool:
        """Whether the next step can follow."""
        session = self._session
        self._observer.deadline = time.monotonic() + self._timeout
        self._observer.note_progress()
        ours = self._cargo.ours_running()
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
        for refusal in fault.refusals if isinstance(fault, ReplaceNode) else ():
            self._fail(f"after {after}, HTCondor can't start: {shown(refusal.encode())}")
        self._await_formed(after)
        signs = (Code.EXECUTE, Code.RECONNECTED) if Role.SUBMIT in node.roles else (Code.EXECUTE,)
        # The site's own jobs may end or wait for a slot meanwhile. The checks judge them at the end.
        victims = [] if Role.MANAGER in node.roles else [job for job in record.victims if job in ours]

        def at_work() -> bool:
            situation = self._observer.situation()
            return all(situation.trace(job).since(start, *signs) for job in victims)

        resumed = self._await(at_work, after)
        self._prove(after, node)
        return resumed

    def _canary(self, node: Node | None) -> Canary:
        slots = self._pool.access_point.slots([node.machine]) if node else ()
        room = node and any(ad["State"] == "Unclaimed" and ad.get("Cpus", 1) for ad in slots)
        self._canaries += 1
        name, patience = f"canary-{self._canaries}", self._pool.timers.patience
        with self._session.recorder.phase("canary"):
            return run_canary(
                self._pool, self._observer, name, patience, [node.machine] if node and room else []
            )

    def _prove(self, after: str, node: Node | None = None) -> None:
        """No daemon crash-loops, and a canary runs: on `node`, if that has a free slot."""
        canary = self._canary(node)
        if not canary.finished and self._cargo.own_running():  # they may have filled the pool
            self._await(lambda: not self._cargo.own_running(), after)
            canary = self._canary(node)
        self._look_for_crash_loops(after)
        if not canary.finished:
            self._fail(f"after {after}, {canary.detail}")
        self._session.recorder.note("ready", f"after {after}, the canary ran and no daemon crash-loops")

    def _await_jobs(self) -> bool:
        cargo = self._cargo
        return self._await(lambda: len(cargo.ours_running()) >= cargo.width, "the jobs were submitted")

    def _start_own_jobs(self) -> None:
        """So that the next step finds them at work. The checks judge one that never starts."""
        if self._cargo.top_up():
            began, observer = self._pool.clock.now(), self._observer
            ours = set(self._cargo.ours_running())

            def started() -> bool:
                traces = observer.situation().traces.items()
                return any(trace.since(began, Code.EXECUTE) for job, trace in traces if job not in ours)

            self._await(started, "the site's jobs were submitted")

    def _why_idle(self) -> str:
        """Ends a sentence."""
        for ad in self._cargo.ours_waiting():
            return f": job {job_id(ad)} {why_waiting(self._pool, ad)}"
        return "."

    def _await_formed(self, after: str) -> None:
        def formed() -> bool:
            self._pool.access_point.queue()
            listed = {ad["Machine"].lower() for ad in self._pool.access_point.slots(self._pool.machines)}
            return listed >= {machine.lower() for machine in self._pool.machines}

        self._note_versions()
        if not self._await(formed, after):
            self._fail(f"after {after}, the schedd doesn't answer or the collector lacks an execute node.")

    def _await(self, condition: Callable[[], bool], after: str) -> bool:
        """For as long as the pool's timers allow and the site's jobs need, unless a daemon crash-loops."""
        clock = self._pool.clock
        allowed = max(_LEAST_WALL_SECONDS, clock.wall(self._pool.timers.patience))
        deadline = clock.deadline(allowed)
        latest = deadline + self._cargo.own_patience  # a dead schedd's jobs seem to run for ever
        while clock.now() < min(deadline, latest):
            if self._cargo.own_running():
                deadline = clock.deadline(allowed)
            look = clock.deadline(clock.stride(_LOOK_WALL_SECONDS, self._observer.progress))
            with contextlib.suppress(PoolError):  # its daemons are still starting
                if condition():
                    return True
            self._look_for_crash_loops(after)
            while clock.now() < look:
                self._observer.wake_at(look)
                self._observer.await_news()
        return False

    def _look_for_crash_loops(self, after: str) -> None:
        for node in self._pool.nodes:
            hits = Log("MasterLog").read([node.host.read(node.setting("MASTER_LOG")) or b""]).daemon.hits
            if loop := next(crash_loops(hits), None):
                self._fail(f"after {after}, the {loop.daemon} on {node.name} keeps dying.")

    def _note_versions(self) -> None:
        self._versions.update(node.facts.version for node in self._pool.nodes)

    def _fail(self, detail: str) -> NoReturn:
        """The case ends here, with this as its closing canary."""
        self._session.recorder.update(closing_canary=Canary(False, detail))
        self._session.recorder.note("problem", detail)
        raise CanaryFailed
