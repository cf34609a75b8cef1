"""Injects a case's faults in order, and undoes each when its time has come."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

from chaos.engine.aiming import Aiming, eligible
from chaos.engine.arming import Arming
from chaos.engine.cut_off import ExposedSubmission
from chaos.engine.handover import handovers
from chaos.engine.observer import Observer
from chaos.engine.recorder import Recorder
from chaos.engine.work import Work
from chaos.faults.base import Fault, Target
from chaos.hosts.base import POWER_ON, Undo
from chaos.model import stored
from chaos.model.case import FaultRecord
from chaos.model.errors import CRASHES, PoolError, crash_text
from chaos.model.events import Code
from chaos.model.evidence import snapshot_file
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.pool.forming import holds_within
from chaos.pool.journal import Journal, carry_out
from chaos.pool.live import Node, Pool
from chaos.pool.probing import start_meters, take_snapshot
from chaos.scenario.situation import Situation
from chaos.scenario.when import Trigger, Wait, now, victims_requeued, victims_rerun

_LEAST_WALL_SECONDS = 20
_BETWEEN_UNDOS = 15
_RESUMING_SECONDS = 2
"""A node runs again before its provider says so, and its logs round their times down."""


class _Stage(Enum):
    IN_EFFECT = auto()
    UNDOING = auto()
    RECOVERING = auto()


@dataclass
class _Injection:
    step: int
    fault: Fault
    target: Target
    undo: Sequence[Undo]
    wait: Wait
    stage: _Stage = _Stage.IN_EFFECT
    trouble: str = ""
    last_undo: float = 0


class Steps:
    def __init__(self, pool: Pool, recorder: Recorder, observer: Observer, work: Work, seed: str) -> None:
        self.journal = Journal(pool.journal_file(recorder.folder))
        self._pool, self._recorder, self._observer, self._work = pool, recorder, observer, work
        self._aiming = Aiming(pool, recorder, work, self._situation, seed)
        self.armed = Arming(pool, recorder, work, self.journal, self._situation, self._away)
        self._pending: deque[tuple[int, Fault]] = deque()
        self._active: list[_Injection] = []
        self._landed: dict[int, float] = {}
        self._unmet: list[int] = []

    def schedule(self, faults: Sequence[Fault]) -> None:
        """Recorded at once, so that a fault that is never injected rules out a pass."""
        for fault in faults:
            self._pool.expect(fault.kind, eligible(self._pool, fault), partial(eligible, self._pool, fault))
        known = self._recorder.record.faults
        numbered = list(enumerate(faults, len(known) + 1))
        planned = (FaultRecord(step, f.kind, str(f), traits=tuple(f.traits)) for step, f in numbered)
        self._recorder.update(faults=(*known, *planned))
        self._pending.extend(numbered)
        self._observer.reads_slots |= any(f.when.reads_slots or f.until.reads_slots for f in faults)

    def _situation(self) -> Situation:
        return self._observer.situation([fault for fault in self._recorder.record.faults if fault.confirmed])

    def arm_first(self) -> None:
        """The first steps, as far as they are armed at once, so that they can fire during the submission."""
        while self._pending and Trait.ARMED in (fault := self._pending[0][1]).traits and fault.when == now():
            if not self._try_next(self._next_wait()):
                return
            self._work.exposed = ExposedSubmission(self._pool, self._recorder, self._observer, self.attend)

    def attend(self) -> None:
        """Lands the armed faults that have fired, and takes each active one as far as it can go."""
        for step, fault, target, firing in self.armed.take():
            self._inject(step, fault, target, firing)
        for injection in list(self._active):
            self._advance(injection)

    def run(self, *, done: Callable[[], bool] | None = None) -> None:
        """Until every scheduled fault is armed, or injected and undone, or `done` says so."""
        wait = self._next_wait()
        while (self._pending or self._active or self.armed.sprung()) and not (done and done()):
            self._work.tend(skip=self._away())
            self.attend()
            if self._pending and self._may_inject() and self._try_next(wait):
                wait = self._next_wait()
                continue
            if self._pending and self._work.drained() and not self.armed.sprung():
                self._give_up_pending("the jobs had ended")
            triggers = [i.fault.until for i in self._active] + [fault.when for _, fault in self._pending]
            booting = sum(i.fault.extra_seconds(i.target) for i in self._active) * self._pool.clock.rate
            if self._work.stalled(booting + sum(trigger.seconds for trigger in triggers)):
                self._give_up()
            self._observer.await_news()

    @property
    def injected_all(self) -> bool:
        return not self._pending

    def _next_wait(self) -> Wait:
        landed = self._situation().faults
        return Wait(self._pool.clock.now(), landed[-1] if landed else None, last=False)

    def _may_inject(self) -> bool:
        """A step waits for the recovery from the one before, unless faults overlap anyway."""
        return not self._active or any(injection.stage is _Stage.IN_EFFECT for injection in self._active)

    def holds(self, trigger: Trigger, wait: Wait) -> bool:
        situation = self._situation()
        if trigger.reads_gate:
            situation = replace(situation, starting=self._work.starting(situation, skip=self._away()))
        if trigger.holds(situation, wait):
            return True
        self._observer.wake_at(trigger.due(situation, wait))
        if trigger.opens_gate(situation, wait):
            self._work.open_gate(skip=self._away())
        self._work.let_finish(trigger.lets_finish(situation, wait), skip=self._away())
        return False

    def _try_next(self, wait: Wait) -> bool:
        step, fault = self._pending[0]
        if not self.holds(fault.when, wait):
            return False
        if Trait.ARMED in fault.traits:
            return self.armed.arm(step, fault) and bool(self._pending.popleft())
        if not (target := self._aiming.target(step, fault, self._away())):
            return False
        self._pending.popleft()
        self._inject(step, fault.for_node(target.node), target)
        return True

    def _inject(self, step: int, fault: Fault, target: Target, firing: str = "") -> None:
        """With `firing`, it takes over from an armed fault, and starts when that fired."""
        undo, clock = tuple(fault.undo(target)), self._pool.clock
        self._work.alert(clock.now(), skip=self._away())
        target.start = target.start if firing else clock.now()
        _tickets(fault, target)  # a fault that can't name its effects must not land
        self.journal.promise(target.name, undo)
        lasting = fault.until.seconds + sum(later.when.seconds for _, later in self._pending)
        longest = clock.wall(lasting + self._pool.timers.patience) + fault.extra_seconds(target)
        self._pool.arm(target.name, undo, longest)
        target.start = target.start if firing else clock.now()
        record = self._recorder.fault(
            step, node=target.node.name, victims=tuple(target.victims), start=target.start, effect=""
        )
        traits = tuple(dict.fromkeys((*record.traits, *fault.traits * bool(firing))))
        self._recorder.fault(step, excuses=_tickets(fault, target), traits=traits)
        injection = _Injection(step, fault, target, undo, Wait(target.start, record))
        self._active.append(injection)
        self._recorder.note(
            "inject", f"{fault.kind} on {target.node.name}, under {_jobs(target.victims)}", target.node.name
        )
        try:
            with self._recorder.phase("inject"):
                fault.inject(target)
            self._landed[step] = clock.now()
            clock.disturb()
            self._observer.note_progress()
            effect = self._confirm(injection)
        except PoolError as error:
            effect, injection.trouble = None, str(error)
        self._observer.note_progress()
        if effect is None:
            self._recorder.fault(step, effect=injection.trouble or "its effect never showed")
            self._give_up_pending(f"step {step} had missed")
            injection.stage = _Stage.UNDOING
            return
        target.landed, effect = clock.now(), f"{effect} {firing}".strip()
        record = self._recorder.fault(step, confirmed=True, effect=effect, landed=target.landed)
        injection.wait = Wait(clock.now(), record)
        self._recorder.note("confirm", effect, target.node.name)
        if Trait.REMOVES_JOBS in fault.traits:
            self._work.keep_at_gate(target.victims, skip=self._away())
        snapshot = take_snapshot(self._pool, skip=self._away(), quick=True)
        stored.save(snapshot_file(self._recorder.folder, f"step-{step}"), snapshot)

    def _confirm(self, injection: _Injection) -> str | None:
        clock = self._pool.clock
        patience = max(_LEAST_WALL_SECONDS, clock.wall(self._pool.timers.patience))
        deadline = clock.deadline(patience + injection.fault.extra_seconds(injection.target))
        while clock.now() < deadline:
            try:
                if effect := injection.fault.confirm(injection.target):
                    return str(effect)
            except PoolError as error:
                injection.trouble = str(error)
            self._observer.await_news()
        return None

    def _away(self) -> frozenset[str]:
        """Nodes that are off or frozen."""
        down = (i for i in self._active if i.stage is not _Stage.RECOVERING)
        return frozenset(
            undo.node for injection in down for undo in injection.undo if undo.action == POWER_ON
        )

    def _advance(self, injection: _Injection) -> None:
        """As far as it can go now. An undo that fails may be waiting for another fault's."""
        fault, target = injection.fault, injection.target
        if injection.stage is _Stage.IN_EFFECT:
            until = fault.until
            if self._pool.job_nodes == [target.node]:  # the victims have nowhere else to run
                until = until.mapped(lambda part: victims_requeued() if part == victims_rerun() else part)
            if not self.holds(until, replace(injection.wait, last=not self._pending)):
                return
            self._note_lapse(injection)
            injection.stage = _Stage.UNDOING
        try:
            if injection.stage is _Stage.UNDOING:
                if any(undo.action != POWER_ON and undo.node in self._away() for undo in injection.undo):
                    return
                for undo in injection.undo:
                    carry_out(undo, self._pool.node(undo.node))
                self._pool.clock.disturb()
                self._pool.disarm(target.name, injection.undo)
                self.journal.done(target.name)
                injection.stage, injection.last_undo = _Stage.RECOVERING, self._pool.clock.now()
                self._recorder.fault(injection.step, lifted=injection.last_undo)
                self._observer.note_progress()
            if target.node.name in self._away():
                return
            if not fault.recovered(target):
                self._repeat_commands(injection)
                return
            if self._pool.shared and any(undo.action == POWER_ON for undo in injection.undo):
                self._follow_clock(target.node, injection.last_undo)
        except PoolError as error:
            injection.trouble = str(error)
            return
        self._close(injection, undone=True)
        self._recorder.note("undo", f"{fault.kind} on {target.node.name} is over", target.node.name)
        if any(undo.action == POWER_ON for undo in injection.undo):
            start_meters(self._pool, skip=self._away())
            self._work.reopen_gate(skip=self._away())

    def _follow_clock(self, node: Node, since: float) -> None:
        node.reread_clock(self._pool.clock, since - _RESUMING_SECONDS)
        known = self._recorder.record.nodes
        self._recorder.update(nodes=tuple(node.record() if one.name == node.name else one for one in known))

    def _note_lapse(self, injection: _Injection) -> None:
        """Another fault on its node may rightly have ended it."""
        target, faults = injection.target, self._recorder.record.faults
        beside = [
            f
            for f in faults
            if f.node == target.node.name and f.start and (f.end or target.start) >= target.start
        ]
        with contextlib.suppress(PoolError):  # the undo meets the same error
            if len(beside) == 1 and (why := injection.fault.lapsed(target)):
                self._recorder.problem(f"Step {injection.step} ended before its time: {why}.")

    def _repeat_commands(self, injection: _Injection) -> None:
        """The daemon that they were meant for may have been down under another fault."""
        if self._pool.clock.now() > injection.last_undo + _BETWEEN_UNDOS:
            injection.last_undo = self._pool.clock.now()
            for undo in injection.undo:
                if undo.action.op == "run" and undo.node not in self._away():
                    carry_out(undo, self._pool.node(undo.node))

    def _close(self, injection: _Injection, *, undone: bool) -> None:
        self._active.remove(injection)
        if steps := tuple((node := injection.target.node).clock_steps):
            known = self._recorder.record.nodes
            nodes = (replace(one, clock_steps=steps) if one.name == node.name else one for one in known)
            self._recorder.update(nodes=tuple(nodes))
        injection.target.end = self._pool.clock.now()
        end = injection.target.end
        self._recorder.fault(injection.step, end=end, undone=undone, recovered=end if undone else None)
        with self._contained(injection):
            self._recorder.fault(injection.step, excuses=_tickets(injection.fault, injection.target))
            record = self._recorder.record.faults[injection.step - 1]
            met = injection.fault.met(injection.target) if undone and record.confirmed else ""
            if met is None:
                self._unmet.append(injection.step)  # later steps may still wait for it
            elif met:
                self._recorder.fault(injection.step, effect=f"{record.effect}; {met}")
        self._observer.note_progress()

    @contextlib.contextmanager
    def _contained(self, injection: _Injection) -> Iterator[None]:
        """A bug in one fault's hooks must not keep the other faults in effect."""
        try:
            yield
        except CRASHES as error:
            self._recorder.problem(f"Step {injection.step} crashed: {crash_text(error)}.")
            if injection in self._active:
                self._close(injection, undone=False)

    def _give_up_pending(self, why: str) -> None:
        while self._pending:
            step, _ = self._pending.popleft()
            self._recorder.fault(step, effect=self._recorder.record.faults[step - 1].effect or why)

    def _give_up(self) -> None:
        if self._pending:
            fault = self._pending[0][1]
            self._give_up_pending(f"'{fault.when}' never came with live work on {fault.selector}")
        else:
            for waiting in (i for i in self._active if i.stage is _Stage.IN_EFFECT):
                self._recorder.problem(
                    f"Step {waiting.step} was to last until '{waiting.fault.until}', which never came."
                )
        self.undo_all()

    def undo_all(self) -> None:
        """Whatever the triggers say, and even when the case is out of time."""
        with contextlib.suppress(PoolError):  # a node that can't be reached is for the undo below to report
            self.armed.disarm(all_=True)
            for step, fault, target, firing in self.armed.take():
                self._inject(step, fault, target, firing)
        for injection in self._active:
            if injection.stage is _Stage.IN_EFFECT:
                injection.stage = _Stage.UNDOING

        def all_undone() -> bool:
            for injection in reversed(list(self._active)):
                with self._contained(injection):
                    self._advance(injection)
            return not self._active

        holds_within(_LEAST_WALL_SECONDS, all_undone, step=0.1)
        for injection in list(self._active):
            if injection.trouble:
                self._recorder.problem(f"Step {injection.step} couldn't be undone: {injection.trouble}")
            self._close(injection, undone=False)

    def retract_late_faults(self) -> None:
        """A job that isn't held at the gate may have finished in the moment before its fault."""
        for step in self._unmet:
            self._recorder.fault(step, confirmed=False, effect="nothing ran into it while it lasted")
        situation, margin = self._situation(), 0.5 + 0.05 * self._pool.clock.rate
        for fault in self._recorder.record.faults:
            ends_jobs = any(excuse.effect is Effect.JOB_FAILURE for excuse in fault.excuses)
            ends_jobs |= Trait.AWAITS_JOBS in fault.traits or Trait.ARMED in fault.traits
            ends = [situation.trace(job).seen.get(Code.TERMINATED, float("inf")) for job in fault.victims]
            if not fault.confirmed or not ends or ends_jobs or self._work.held_at(self._landed[fault.step]):
                continue
            if max(ends) < self._landed[fault.step] + margin:
                self._recorder.fault(fault.step, confirmed=False, effect="its jobs ended as it landed")


def _tickets(fault: Fault, target: Target) -> tuple[Excuse, ...]:
    tickets = (*fault.excuses(target), *fault.restarts(target), *handovers(fault, target))
    if not all(isinstance(ticket, Excuse) for ticket in tickets):
        raise TypeError(f"the excuses and restarts of {fault.kind} should be made with target.excuse()")
    return tickets


def _jobs(victims: Sequence[str]) -> str:
    more = f" and {len(victims) - 4} more" if victims[4:] else ""
    return f"job {', '.join(victims[:4])}{more}" if victims else "no job"
