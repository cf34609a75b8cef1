"""A case's jobs: their submission, their gate, and the wait for their end."""

import contextlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from chaos.condor.access_point import AgainstTheRules
from chaos.engine.cut_off import ExposedSubmission
from chaos.engine.observer import Observer
from chaos.engine.recorder import Recorder
from chaos.engine.soaking import Soaking
from chaos.engine.submitting import Submitted, access_point_for, nodes_for, submit
from chaos.model.case import Ending, Role
from chaos.model.errors import PoolError, Unsupported
from chaos.model.events import Code
from chaos.model.excuses import Effect
from chaos.model.job_id import SCHEDD, cluster_of
from chaos.model.snapshot import Ad, JobStatus, job_id
from chaos.model.traits import Trait
from chaos.pool import bell
from chaos.pool.live import Node, Pool, each
from chaos.scenario.situation import Situation
from chaos.workloads.base import Workload
from chaos.workloads.gated import GatedWorkload
from chaos.workloads.parallel import Parallel

_MOST_RELEASES = 3
_BETWEEN_RELEASES = 5
_STILL_ALERT = 20
"""Well within the time for which a job keeps its quick beat."""


class Work:
    def __init__(self, pool: Pool, recorder: Recorder, observer: Observer) -> None:
        self.submitted: list[Submitted] = []
        self.slots: Sequence[Ad] = ()
        """As they were at the baseline."""
        self.exposed: ExposedSubmission | None = None
        """Set once a fault is armed that may cut a submission off."""
        self._pool, self._recorder, self._observer = pool, recorder, observer
        self._submitted_at = self._alerted = 0.0
        self._gate_opened: float | None = None
        self._let_finish: set[str] = set()
        self._at_gate: set[tuple[str, str, float]] = set()
        self._soaking = Soaking(pool, recorder)
        self._released: Counter[str] = Counter()
        self._last_release = 0.0

    @property
    def job_logs(self) -> list[str]:
        return [log for submitted in self.submitted for log in submitted.job_logs]

    def job_logs_on(self, node: str) -> list[str]:
        """Those of its schedd. For a node that isn't an access point, of the first."""
        schedd = self._pool.access_point_on(node).name
        return [log for one in self.submitted if one.record.schedd == schedd for log in one.job_logs]

    def _free_slots(self, workload: Workload) -> int:
        """How many of its jobs fit at the baseline, counting the slot that the canary was just leaving."""
        pool = self._pool
        machines = {node.machine.lower() for node in nodes_for(pool, workload)}
        free = (
            ad
            for ad in self.slots
            if not pool.shared
            or ad.get("State") == "Unclaimed"
            or ad.get("RemoteOwner", "").partition("@")[0] == pool.access_point.owner
        )
        cores = (
            int(ad.get("Cpus", 1)) if ad.get("PartitionableSlot") or ad.get("DynamicSlot") else 1
            for ad in free
            if ad["Machine"].lower() in machines
        )
        return max(1, sum(cores))

    def _has_dedicated_slots(self) -> bool:
        settings = (item for node in self._pool.job_nodes for item in node.facts.config.items())
        return any(value for name, value in settings if name.endswith("DEDICATEDSCHEDULER"))

    def submit(self, workload: Workload) -> None:
        if workload.slots_needed > (free := self._free_slots(workload)):
            raise Unsupported(f"{workload} needs {workload.slots_needed} slots, and the pool has {free} free")
        taken = [one.record.name for one in self.submitted]
        name = workload.kind if workload.kind not in taken else f"{workload.kind}-{len(taken) + 1}"
        via = access_point_for(self._pool, workload, len(self.submitted))
        try:
            send, folder = (
                partial(submit, self._pool, workload, name, via),
                f"{self._pool.work_folder}/{name}",
            )
            submitted = self.exposed.submit(send, folder) if self.exposed else send()
        except AgainstTheRules as refusal:
            if not isinstance(workload, GatedWorkload):
                raise
            raise Unsupported(f'the site\'s submit rules refuse {workload}: "{refusal.reason}"') from None
        # Only now, so that a site which has a rule against it gets to give its own reason.
        if isinstance(workload, Parallel) and not self._pool.shared and not self._has_dedicated_slots():
            self._pool.access_point.act("condor_rm", [str(submitted.record.cluster)])
            raise Unsupported(f"the site names no DedicatedScheduler, without which {workload} can't run")
        self.submitted.append(submitted)
        self._submitted_at = self._pool.clock.now()
        self._soaking.begin(workload.span)
        self._observer.follow(*submitted.job_logs, schedd=via.name)
        self._observer.submitted_to = tuple(one.record.schedd for one in self.submitted)
        spare = free - sum(one.workload.slots_needed - 1 for one in self.submitted)
        self._observer.width = max(1, min(spare, sum(one.workload.width for one in self.submitted)))
        self._recorder.update(submissions=tuple(one.record for one in self.submitted))
        self._recorder.note("submit", f"{workload} is cluster {submitted.record.cluster}")

    def live(self, situation: Situation, schedd: str | None = None) -> list[str]:
        """The jobs that run, or else those that wait: of all schedds, or of this one."""
        running, queued = (
            [job_id(ad) for ad in ads if schedd in (None, ad.get(SCHEDD, schedd))]
            for ads in (situation.running, situation.jobs)
        )
        return [job for job in running or queued if not situation.trace(job).ended]

    def on_node(self, node: str, situation: Situation, *, any_state: bool = False) -> list[str]:
        jobs = situation.placed_on(node) if any_state else situation.running_on(node)
        return [job for job in jobs if not situation.trace(job).ended]

    def starting(self, situation: Situation, *, skip: frozenset[str] = frozenset()) -> set[str]:
        """Our running jobs of which a rank has yet to write its own record, which it does at the gate."""
        records: dict[str, list[Mapping[str, Any]]] = {}
        found = set()
        for ad in (
            ad for ad in situation.running if ad.get("ChaosGated") and ad["JobStatus"] == JobStatus.RUNNING
        ):
            job, ranks = job_id(ad), Counter(situation.nodes_of(ad))
            began = situation.trace(job).seen.get(Code.EXECUTE, 0)
            for node in (self._pool.node(name) for name in ranks if (job, name, began) not in self._at_gate):
                if node.name not in records and node.name not in skip:
                    with contextlib.suppress(PoolError):  # it is asked again
                        records[node.name] = node.host.attempts(self._pool.tag)
                own = (
                    one
                    for one in records.get(node.name, ())
                    if one["job"] == job or len(ranks) > 1 or ranks[node.name] > 1
                )
                beating = [
                    one
                    for one in own
                    if cluster_of(one["job"]) == ad["ClusterId"]
                    and one["alive"][-1][1] - node.skew >= began - 1
                ]
                if len(beating) >= ranks[node.name] or node.name in skip:
                    self._at_gate.add((job, node.name, began))
                else:
                    found.add(job)
        return found

    def profiles_marked(self, node: Node, jobs: Sequence[str]) -> bool:
        """PowerShell starts slowly. A profile that is abandoned before its job marks it is reused unseen."""
        workloads = [one.workload for one in self.submitted]
        gated = [workload for workload in workloads if isinstance(workload, GatedWorkload)]
        if node.host.os != "windows" or gated != workloads or not any(one.load_profile for one in gated):
            return True
        live = {process.pid for process in node.host.processes() if process.tag == self._pool.tag}
        return {one["job"] for one in node.host.attempts(self._pool.tag) if one["pid"] in live} >= set(jobs)

    def held_at(self, time: float) -> bool:
        """Whether every job was sure to be held at the gate then."""
        gated = all(one.record.tasks and not one.workload.span for one in self.submitted)
        return gated and (self._gate_opened or time) >= time

    def open_gate(self, *, skip: frozenset[str] = frozenset()) -> None:
        if self._gate_opened is None:
            self._gate_opened = self._pool.clock.now()
            self._recorder.note("gate", "the jobs may finish")
            self._observer.note_progress()
            self.reopen_gate(skip=skip)
            self._observer.gate_open = True

    def reopen_gate(self, *, skip: frozenset[str] = frozenset()) -> None:
        """For nodes that were away when the gate opened."""
        if self._gate_opened is not None:
            self._write_on_execute_nodes("gate", skip)

    def let_finish(self, jobs: Sequence[str], *, skip: frozenset[str] = frozenset()) -> None:
        """Opens the gate for these jobs alone, on the nodes that can be reached."""
        for job in [job for job in jobs if job not in self._let_finish]:
            self._let_finish.add(job)
            self._recorder.note("gate", f"job {job} may finish")
            self._write_on_execute_nodes(f"gate-{job}", skip)

    def keep_at_gate(self, jobs: Sequence[str], *, skip: frozenset[str] = frozenset()) -> None:
        """For good. A removed job that ended by itself would hide that HTCondor had never stopped it."""
        for job in jobs:
            self._write_on_execute_nodes(f"stay-{job}", skip)

    def _write_on_execute_nodes(self, name: str, skip: frozenset[str]) -> None:
        def write(node: Node) -> None:
            node.host.write(node.host.path(node.host.state_root, self._pool.tag, name), b"")

        each(write, self._execute_nodes(skip))
        bell.ring(self._pool, self._execute_nodes(skip))

    def _execute_nodes(self, skip: frozenset[str]) -> list[Node]:
        return [node for node in self._pool.with_role(Role.EXECUTE) if node.name not in skip]

    def tend(self, *, skip: frozenset[str] = frozenset()) -> None:
        """Due in every turn of a wait."""
        self.alert(self._observer.progress, skip=skip)
        self._soaking.tend(skip)

    def alert(self, since: float, *, skip: frozenset[str] = frozenset()) -> None:
        """Has the jobs beat quickly after what happened at that time, so that their records are exact."""
        if since > self._alerted + _STILL_ALERT:
            self._alerted = self._pool.clock.now()
            bell.ring(self._pool, self._execute_nodes(skip))

    def drained(self) -> bool:
        situation = self._observer.situation()
        if situation.queue is None or situation.queue or situation.asked < self._submitted_at:
            return False
        # A factory shows nothing in the queue between two of its jobs.
        flat = [one.record for one in self.submitted if not one.record.dag and one.record.kind != "parallel"]
        ended = all(situation.trace(f"{r.cluster}.{proc}").ended for r in flat for proc in range(r.procs))
        return ended or situation.asked > self._observer.progress + self._pool.timers.matchmaking

    def stalled(self, extra: float = 0) -> bool:
        """Whether nothing has happened for longer than HTCondor is entitled to take."""
        working = max(
            (w.duration for one in self.submitted if isinstance(w := one.workload, GatedWorkload)), default=0
        )
        if self._pool.clock.now() < self._observer.progress + self._pool.timers.patience + working + extra:
            return False
        if any(not one.record.tasks for one in self.submitted) and self._own_jobs_at_work():
            self._observer.note_progress()
            return False
        return True

    def _own_jobs_at_work(self) -> bool:
        """A user's job or DAG script may rightly run for hours without an event."""
        situation = self._observer.situation()
        running = any(ad["JobStatus"] == JobStatus.RUNNING for ad in situation.jobs)
        with contextlib.suppress(PoolError):
            names = {self._pool.access_point_on(one.record.schedd).host.name for one in self.submitted}
            processes = [process for name in names for process in self._pool.node(name).host.processes()]
            dagmans = {process.pid for process in processes if process.name == "condor_dagman"}
            served = any(process.name in ("condor_shadow", "condor_starter") for process in processes)
            schedds = {process.pid for process in processes if process.name == "condor_schedd"}
            # A script is a child of its DAGMan, and a job of the scheduler universe one of the schedd.
            own = (process for process in processes if not process.name.startswith("condor_"))
            under_schedd = situation.dagmans and any(process.ppid in schedds for process in own)
            return bool(
                (running and served) or under_schedd or any(process.ppid in dagmans for process in processes)
            )
        return False

    def await_end(self, interrupted: Callable[[], bool] = lambda: False) -> Ending:
        self.open_gate()
        while not self.drained():
            if interrupted():
                return Ending.UNFINISHED
            self._move_on(self._observer.situation())
            self.tend()
            if self.stalled():
                return Ending.TIMERS_EXPIRED
            self._observer.await_news()
        return Ending.DRAINED

    def _stopped_by_a_fault(self, ad: Ad) -> bool:
        job, faults = job_id(ad), self._recorder.record.faults
        if ad["JobStatus"] == JobStatus.SUSPENDED:
            return any(Trait.SUSPENDS_JOBS in fault.traits and job in fault.victims for fault in faults)
        holds = (e for fault in faults for e in fault.excuses if e.effect is Effect.HOLD)
        # A hold is reported a while after its cause, so it is the run that must have met the fault.
        run = ad.get("JobCurrentStartDate", 0), ad.get("EnteredCurrentStatus", 0)
        return any(excuse.job in (None, job) and excuse.overlaps(*run) for excuse in holds)

    def _fetch(self, jobs: Sequence[str]) -> None:
        """The output of those that were spooled."""
        for one in (one for one in self.submitted if one.bundle.spool):
            if own := [job for job in jobs if cluster_of(job) == one.record.cluster]:
                try:
                    self._pool.access_point.fetch(own)
                except PoolError as error:
                    self._recorder.note("release", f"the output couldn't be fetched: {error}")
                    raise

    def _move_on(self, situation: Situation) -> None:
        """What an administrator does about jobs that are still held or suspended once the cause is gone."""
        if situation.asked < self._last_release + _BETWEEN_RELEASES:
            return
        staying = (
            ad
            for ad in situation.queue or ()
            if ad["JobStatus"] == JobStatus.COMPLETED and ad.get("LeaveJobInQueue")
        )
        if done := [job_id(ad) for ad in staying if self._released[job_id(ad)] < _MOST_RELEASES]:
            self._released.update(done)
            self._recorder.note(
                "release", f"job {' '.join(done)} stayed as it asked to, and may now leave the queue"
            )
            with contextlib.suppress(PoolError):  # then it stays as it is, and the checks say so
                self._fetch(done)
                self._pool.access_point.let_go(done)
            self._last_release = self._pool.clock.now()
            self._observer.note_progress()
        access_point = self._pool.access_point
        for status, act in (
            (JobStatus.HELD, access_point.release),
            (JobStatus.SUSPENDED, access_point.resume),
        ):
            ads = (ad for ad in situation.jobs if ad["JobStatus"] == status and self._stopped_by_a_fault(ad))
            if jobs := [job_id(ad) for ad in ads if self._released[job_id(ad)] < _MOST_RELEASES]:
                self._released.update(jobs)
                self._recorder.note("release", f"job {' '.join(jobs)}, which a fault had stopped, may go on")
                with contextlib.suppress(PoolError):  # then it stays as it is, and the checks say so
                    act(jobs)
                self._last_release = self._pool.clock.now()
                self._observer.note_progress()
