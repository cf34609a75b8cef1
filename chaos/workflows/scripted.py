"""One case that ordinary code conducts, with the same faults, undo and checks as an experiment's."""

import contextlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from chaos.engine.session import Session
from chaos.faults.base import AT_ONCE, Fault
from chaos.model.case import FaultRecord
from chaos.model.errors import InputError, PoolError, nearest
from chaos.model.snapshot import Ad
from chaos.scenario.changes import PoolChange
from chaos.scenario.promises import AnyPromise
from chaos.scenario.situation import Situation
from chaos.scenario.when import Trigger, Wait
from chaos.transports.base import Result
from chaos.workloads.base import Workload


@dataclass(frozen=True)
class _BlockEnds(Trigger):
    ended: threading.Event = field(default_factory=threading.Event, repr=False)

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return self.ended.is_set()

    def __str__(self) -> str:
        return "the end of its block"


def settings_of(
    args: Sequence[object], options: Mapping[str, Any]
) -> tuple[PoolChange, Sequence[AnyPromise]]:
    """From the arguments of a test's marker."""
    pool, promises = options.get("pool", PoolChange()), options.get("promises", ())
    listed = isinstance(promises, list | tuple) and all(isinstance(one, AnyPromise) for one in promises)
    if (
        args
        or options.keys() - {"pool", "promises", "checks", "probes"}
        or not isinstance(pool, PoolChange)
        or not listed
    ):
        raise InputError(
            "Write the marker as @pytest.mark.chaos(pool=PoolChange(...), promises=[Promise.NO_RERUN]). "
            "It also takes checks= and probes=."
        )
    return pool, promises


class Scripted:
    """What pytest's `chaos` fixture offers. The pool is up, and has run its canary."""

    def __init__(self, session: Session, change: PoolChange) -> None:
        self._session, self._change = session, change

    @property
    def nodes(self) -> list[str]:
        return [node.name for node in self._session.pool.nodes]

    def submit(self, workload: Workload) -> int:
        """Returns its cluster. The harness's own jobs hold at the gate until the test ends."""
        with self._session.recorder.phase("submit"):
            self._session.work.submit(workload)
        return self._session.work.submitted[-1].record.cluster

    def inject(self, fault: Fault) -> FaultRecord:
        """Waits for its `when`, injects and confirms it, waits for its `until`, and undoes it."""
        return self._await_undo(self._land(fault).step)

    @contextlib.contextmanager
    def during(self, fault: Fault) -> Iterator[FaultRecord]:
        """The fault is in effect inside the block, and is undone however the block ends."""
        if fault.until != AT_ONCE:
            raise InputError(
                f"{fault.kind}: it lasts as long as the block. Leave until= out, or use inject()."
            )
        until = _BlockEnds()
        record = self._land(replace(fault, until=until))
        try:
            yield record
        finally:
            until.ended.set()
            self._await_undo(record.step)

    def wait(self, trigger: Trigger) -> None:
        """Its victims are those of the latest fault. Raises once the pool's timers have all run out."""
        session = self._session
        landed = [fault for fault in session.recorder.record.faults if fault.confirmed]
        wait = Wait(session.pool.clock.now(), landed[-1] if landed else None)
        session.observer.reads_slots |= trigger.reads_slots
        session.observer.note_progress()
        while not session.steps.holds(trigger, wait):
            if session.work.stalled(trigger.seconds):
                raise PoolError(f"'{trigger}' never came.")
            session.observer.await_news()

    def queue(self) -> Sequence[Ad]:
        """This test's jobs, as the schedd has them now."""
        return self._session.pool.access_point.queue()

    def run(self, node: str, *argv: str) -> Result:
        """A program on a node, with no shell between. The harness doesn't undo what it does."""
        if node not in self.nodes:
            raise InputError(f"The pool has no node '{node}'. {nearest(node, self.nodes)}")
        return self._session.pool.node(node).host.run(argv)

    def _record(self, step: int) -> FaultRecord:
        return self._session.recorder.record.faults[step - 1]

    def _land(self, fault: Fault) -> FaultRecord:
        session = self._session
        if not session.work.submitted:
            raise InputError(f"{fault.kind}: a fault needs live jobs. Call chaos.submit(...) first.")
        if (self._change | fault.change()) != (self._change | PoolChange()):
            raise InputError(
                f"{fault.kind} needs a change to the pool before it starts. "
                "Mark the test: @pytest.mark.chaos(pool=THE_FAULT.change())"
            )
        session.observer.note_progress()  # the test's own code may have taken any time
        session.steps.schedule([fault])
        with session.recorder.phase("faults"):
            session.steps.run(done=lambda: session.steps.injected_all)
        record = session.recorder.record.faults[-1]
        if not record.confirmed:
            raise PoolError(f"{fault} wasn't seen to take effect: {record.effect}.")
        return record

    def _await_undo(self, step: int) -> FaultRecord:
        self._session.observer.note_progress()
        with self._session.recorder.phase("faults"):
            self._session.steps.run(done=lambda: self._record(step).end is not None)
        return self._record(step)
