"""One case in one pool, from bring-up to verdict."""

import contextlib
import errno
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from chaos.checks import codes
from chaos.checks.account import Accounted
from chaos.checks.judge import judge, leftovers, recovery_seconds
from chaos.checks.rules.identity import identified
from chaos.condor.access_point import Rejected
from chaos.engine import collecting, point_record, returns
from chaos.engine.canary import run_canary
from chaos.engine.observer import Halt, Observer
from chaos.engine.recorder import Recorder
from chaos.engine.steps import Steps
from chaos.engine.work import Work
from chaos.logs.secrets import redact_data, redact_text
from chaos.model import stored
from chaos.model.case import Canary, CaseRecord, Ending, Entry, Role
from chaos.model.errors import CRASHES, PoolError, crash_text
from chaos.model.evidence import JOB_HISTORY_FILE, Evidence, config_file, snapshot_file
from chaos.model.findings import Finding, Verdict, verdict_of
from chaos.model.results import CaseResult, FaultOutcome
from chaos.model.snapshot import Ad, Snapshot
from chaos.model.storage import PowerCut
from chaos.pool import bell, forming
from chaos.pool.live import Node, Pool, each
from chaos.pool.probing import start_meters, take_snapshot, with_folders, with_probes, worst_lag
from chaos.scenario.expectations import Expectations

_SETTLE_STEP = 0.1
_LONGEST_SETTLE_STEP = 5
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class CanaryFailed(Exception):
    pass


class Session:
    """`begin`, then `work.submit` and `steps`, then `finish`, all inside `guarded`; then always `close`."""

    def __init__(
        self,
        pool: Pool,
        folder: Path,
        record: CaseRecord,
        *,
        seed: str = "0",
        interrupt: threading.Event | None = None,
        listener: Callable[[Entry], None] = lambda entry: None,
        expectations: Expectations | None = None,
    ) -> None:
        self.pool = pool
        self._expectations = expectations or Expectations()
        self.recorder = Recorder(
            folder, self._expectations.written_into(record) if expectations else record, pool.clock, listener
        )
        self.observer = Observer(pool, interrupt or threading.Event())
        self.work = Work(pool, self.recorder, self.observer)
        self.steps = Steps(pool, self.recorder, self.observer, self.work, seed)
        self.left_behind: list[str] = []
        self._before: Snapshot | None = None
        self._after: Snapshot | None = None
        self._history: tuple[Ad, ...] | None = None
        self._log_sizes: dict[str, dict[str, int]] = {}

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Turns what cuts a case short into part of its record."""
        try:
            yield
        except Halt as halt:
            self.recorder.update(ending=halt.ending)
        except CanaryFailed:
            pass
        except forming.Unformed as error:
            self.recorder.update(opening_canary=Canary(False, str(error), submitted=False))
            self.recorder.note("problem", str(error).partition("\n")[0])
        except Rejected as error:
            self.recorder.update(rejected=str(error))
        except PoolError as error:
            self.recorder.problem(str(error))

    @contextlib.contextmanager
    def surviving(self) -> Iterator[None]:
        """Records a full disk, or a bug of the harness's or in a user's own code, and goes on."""
        try:
            yield
        except CRASHES as error:
            if isinstance(error, OSError) and error.errno in _NO_ROOM:
                self.recorder.cannot_write(error)
            else:
                self.recorder.problem(f"The harness crashed: {crash_text(error)}.")

    def begin(self, *, timeout: float | None = None) -> None:
        pool, recorder = self.pool, self.recorder
        if recorder.unwritten:
            raise PoolError(recorder.unwritten)
        recorder.note("start", f"{len(pool.nodes)} nodes {pool.clock}")
        with recorder.phase("start"):
            try:
                pool.bring_up()
            except PoolError:
                each(forming.raise_if_refused, [] if pool.shared else pool.nodes)
                raise
        pool.find_owners()
        recorder.secrets = frozenset().union(*(node.facts.secrets for node in pool.nodes))
        recorder.update(
            started=pool.clock.now(),
            shared=pool.shared,
            clock=pool.clock.rate,
            jumping=pool.clock.jumps,
            owner=pool.access_point.owner,
            nodes=tuple(node.record() for node in pool.nodes),
            topology=pool.topology,
            overrides=pool.overrides,
            not_tested=pool.not_tested,
        )
        with recorder.phase("form"):
            each(self._prepare, pool.nodes)
            start_meters(pool)
            forming.await_formed(pool)
        self.observer.start()
        with recorder.phase("canary"):
            canary = run_canary(pool, self.observer, "canary", 3 * pool.timers.matchmaking + 60)
        recorder.update(opening_canary=canary)
        if not canary.finished:
            each(forming.raise_if_dying, [] if pool.shared else pool.nodes)
            raise CanaryFailed
        with recorder.phase("form"):
            self.observer.duties.await_replication()
        recorder.note("ready", f"HTCondor {', '.join(self._versions())} ran the canary")
        self.observer.deadline = time.monotonic() + (timeout or float("inf"))
        with recorder.phase("baseline"):
            self._before = with_probes(self._snapshot(), pool, self._expectations.probes)
            stored.save(snapshot_file(recorder.folder, "before"), self._before)
        self.work.slots = self._before.slots or ()
        point_record.begin(pool)
        self.steps.arm_first()

    def _prepare(self, node: Node) -> None:
        stored.save(
            config_file(self.recorder.folder, node.name),
            redact_data(node.facts.config, self.recorder.secrets),
        )
        if self.pool.shared:
            self._log_sizes[node.name] = collecting.log_sizes(node)
        if Role.EXECUTE in node.roles:
            node.host.open_run(self.pool.tag)
            bell.ring(self.pool, [node])

    def finish(self) -> None:
        recorder, armed = self.recorder, self.steps.armed
        ending = self._run_out()
        armed.disarm()
        while armed:  # one has fired, perhaps after the last job had left
            recorder.update(ending=Ending.UNFINISHED, settled=False)
            ending = self._run_out()
            armed.disarm()
        point_record.end(self.pool, recorder.folder)
        if ending is Ending.DRAINED:
            self._closing_canary()

    def _run_out(self) -> Ending:
        """The steps, the jobs and the clean-up, or less if an armed fault fires."""
        recorder = self.recorder
        with recorder.phase("faults"):
            self.steps.run()
        with recorder.phase("jobs"):
            ending = self.work.await_end(self.steps.armed.sprung)
        if ending is Ending.UNFINISHED:
            return ending
        recorder.update(ending=ending)
        recorder.note(
            "end", "the jobs have left the queue" if ending is Ending.DRAINED else "all timers have expired"
        )
        with recorder.phase("settle"):
            self._settle(patient=ending is Ending.DRAINED)
        return ending

    def _closing_canary(self) -> None:
        recorder = self.recorder
        hit = {fault.node for fault in recorder.record.faults if fault.start}
        machines = [node.machine for node in self.pool.with_role(Role.EXECUTE) if node.name in hit]
        with recorder.phase("canary"):
            canary = run_canary(
                self.pool, self.observer, "canary-closing", self.pool.timers.patience, machines
            )
        recorder.update(closing_canary=canary)

    def _snapshot(self) -> Snapshot:
        return with_folders(take_snapshot(self.pool), self.pool, self.recorder.record.watched)

    def _read_history(self) -> None:
        answers = self._after is not None and self._after.queue is not None
        try:
            self._history = self.pool.access_point.history() if answers else None
        except PoolError:
            self._history = None

    def _is_clean(self) -> bool:
        evidence = Evidence(
            self.recorder.folder, self.recorder.record, self._before, self._after, self._history
        )
        # A schedd that died before it had written down a job's end has that job again.
        queued = self._after and self._after.queue
        return not queued and verdict_of(leftovers(evidence)) is Verdict.PASS

    def _settle(self, *, patient: bool) -> None:
        """Until the pool is clean, or has had all the time that its timers allow."""
        clock = self.pool.clock
        began = clock.now()
        while True:
            if self.steps.armed.sprung():
                return
            asked = time.monotonic()
            self._after = self._snapshot()
            waited = clock.now() - began
            last = not patient or waited > self.pool.timers.patience
            # The history is costly to read, but without it nothing on a shared pool is known to be ours.
            if last or self._history is None or self._is_clean():
                self._read_history()
            clean = self._history is not None and self._is_clean()
            if clean or last:
                break
            self.observer.check_time()
            cost = min(5.0, time.monotonic() - asked)
            step = max(_SETTLE_STEP, cost, min(_LONGEST_SETTLE_STEP, clock.wall(waited) / 8))
            clock.idle(clock.stride(step, began))
        self.recorder.update(settled=True)
        self.recorder.note("settle", "the pool is clean" if clean else "the pool isn't clean")

    def close(self, *, keep: bool = False) -> CaseResult:
        """Undo, collect, tear down and judge. Each runs even if the one before fails."""
        recorder = self.recorder
        with contextlib.ExitStack() as stack:
            stack.callback(self._tear_down, keep)
            for stage in (self.observer.close, self._collect, self._review, self.steps.undo_all):
                stack.callback(self._attempt, stage)
        with recorder.phase("judge"):
            findings, recovery = self._judge()
        record = recorder.record
        return CaseResult(
            record.id,
            verdict_of(findings),
            recorder.wall_seconds,
            round(record.ended - record.started, 1) if record.started else 0,
            self._versions(),
            None if recorder.unwritten else recorder.folder.name,
            tuple(
                FaultOutcome(f.kind, f.node, f.confirmed, redact_text(f.effect, recorder.secrets))
                for f in record.faults
            ),
            tuple(findings),
            recorder.unwritten,
            clock=record.clock,
            lag=record.lag,
            jumping=record.jumping,
            phases=dict(recorder.phases),
            recovery_seconds=recovery,
            not_tested=record.not_tested,
        )

    def _attempt(self, stage: Callable[[], None]) -> None:
        with self.surviving(), self.guarded():
            stage()

    def _review(self) -> None:
        for problem in self.pool.problems:
            self.recorder.problem(problem)
        self.steps.retract_late_faults()

    def _tear_down(self, keep: bool) -> None:
        # Stays if the teardown is cut short.
        self.left_behind = [] if keep else [f"whatever the teardown of {self.pool.tag} didn't get to"]
        with self.surviving(), self.recorder.phase("teardown"):
            if keep:
                self.pool.disconnect()
            else:
                self.left_behind = self.pool.teardown()

    def _judge(self) -> tuple[list[Finding], float | None]:
        """The findings, and the recovery time."""
        recorder = self.recorder
        if recorder.unwritten:
            # Evidence with holes would be judged wrongly, and the reports need the room.
            for part in ("nodes", "jobs", "snapshots"):
                shutil.rmtree(recorder.folder / part, ignore_errors=True)
            recorder.problem(recorder.unwritten)
        else:
            with self.surviving():
                evidence = Accounted.of(Evidence.load(recorder.folder))
                return judge(evidence, self._expectations.checks), recovery_seconds(evidence)
        problems = recorder.record.problems or [recorder.unwritten]
        return [identified(codes.HARNESS_PROBLEM(said)) for said in problems], None

    def _versions(self) -> tuple[str, ...]:
        return tuple(sorted({node.facts.version for node in self.pool.nodes if node.facts.version}))

    def _collect(self) -> None:
        with self.recorder.phase("collect"):
            self._save_evidence()

    def _save_evidence(self) -> None:
        pool, recorder, folder = self.pool, self.recorder, self.recorder.folder
        reached = [
            node
            for node in pool.nodes
            if node.facts.version and (node.name in self._log_sizes or not pool.shared)
        ]
        if self._before:
            if not recorder.record.settled:
                self._after = self._snapshot()
                self._read_history()
            self._after = self._after and with_probes(self._after, pool, self._expectations.probes)
            stored.save(snapshot_file(folder, "after"), self._after)
            if self._history is not None:
                stored.save(folder / JOB_HISTORY_FILE, self._history)
        if recorder.record.started:
            since = self._before.time if self._before else 0
            duties = self.observer.duties
            turns = duties.await_marks() if recorder.record.settled else duties.turns
            recorder.update(turns=turns, marked=duties.marked)
            recorder.update(ended=pool.clock.now(), lag=worst_lag(pool, since, recorder.record.faults))
            recorder.update(time_map=tuple(pool.clock.time_map), kept_busy=pool.clock.kept_busy)
        files: list[Path] = []
        cuts: list[PowerCut] = []
        attempts, problems, outputs = [], [], {}
        only = "" if pool.topology.schedds[1:] else pool.topology.schedds[0]

        def gather(node: Node) -> None:
            try:
                files.extend(
                    collecting.collect_logs(
                        node, folder, self._log_sizes.get(node.name, {}), recorder.secrets
                    )
                )
                if self._before and Role.EXECUTE in node.roles:
                    attempts.extend(collecting.collect_attempts(node, pool.tag, only))
                for one in self.work.submitted:
                    if pool.access_point_on(one.record.schedd).host.name == node.name:
                        files.extend(collecting.collect_job_files(pool, one, folder, recorder.secrets))
                        files.extend(returns.mend_logs(pool, one, folder, recorder.secrets))
                        outputs.update(returns.measure_outputs(pool, one))
                cuts.extend(returns.power_cuts(node, self.work.submitted))
            except PoolError as error:
                problems.append(f"The evidence of {node.name} couldn't be collected: {error}")

        each(gather, reached)
        recorder.update(outputs=outputs, power_cuts=tuple(sorted(cuts, key=lambda cut: cut.time)))
        sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in sorted(files)}
        recorder.update(
            files=sizes, attempts=tuple(attempts), problems=(*recorder.record.problems, *problems)
        )
