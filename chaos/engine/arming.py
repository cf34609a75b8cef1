"""The steps that are armed, and wait for the pool to spring them while the case goes on."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from chaos.engine.aiming import eligible
from chaos.engine.recorder import Recorder
from chaos.engine.work import Work
from chaos.faults.base import ArmedFault, Fault, Firing, Target
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.pool.journal import Journal
from chaos.pool.live import Node, Pool
from chaos.scenario.situation import Situation


@dataclass
class _Trap:
    step: int
    fault: ArmedFault
    target: Target
    firing: Firing | None = None


class Arming:
    def __init__(
        self,
        pool: Pool,
        recorder: Recorder,
        work: Work,
        journal: Journal,
        situation: Callable[[], Situation],
        away: Callable[[], Collection[str]],
    ) -> None:
        self._pool, self._recorder, self._work, self._journal = pool, recorder, work, journal
        self._situation, self._away = situation, away
        self._traps: list[_Trap] = []

    def __bool__(self) -> bool:
        return bool(self._traps)

    def _reachable(self) -> Node:
        return next((node for node in self._pool.nodes if node.name not in self._away()), self._pool.nodes[0])

    def arm(self, step: int, fault: Fault) -> bool:
        """False while no node fits its selector."""
        assert isinstance(fault, ArmedFault)
        possible = eligible(self._pool, fault)
        if not (names := [name for name in fault.selector.candidates(self._situation()) if name in possible]):
            return False
        target = Target(self._pool, self._reachable(), f"chaos_{self._pool.tag}_{step}", [], self._situation)
        self._journal.promise(target.name, tuple(fault.undo(target)))
        target.start = self._pool.clock.now()
        fault.arm(target, [self._pool.node(name) for name in names])
        self._traps.append(_Trap(step, fault, target))
        self._recorder.fault(step, effect="the case ended while it was armed")
        self._recorder.note("arm", f"{fault.kind} waits on {', '.join(names)}")
        return True

    def sprung(self) -> bool:
        """Whether one has fired, and has yet to be taken."""
        for trap in (trap for trap in self._traps if not trap.firing):
            self._pool.clock.look_again_soon()  # no event tells of it
            with contextlib.suppress(PoolError):  # it is asked again
                trap.target.node = self._reachable()
                trap.firing = trap.fault.fired(trap.target)
        return any(trap.firing for trap in self._traps)

    def take(self) -> Iterator[tuple[int, Fault, Target, str]]:
        """For each that has fired: its step, the fault that takes over, its target, and what sprang it."""
        for trap in list(self._traps) if self.sprung() else ():
            if not (firing := trap.firing) or firing.node.name in self._away():
                continue
            situation, node = self._situation(), firing.node
            local = Role.EXECUTE in node.roles and Role.SUBMIT not in node.roles
            live = self._work.on_node(node.name, situation) if local else self._work.live(situation)
            start = min(max(firing.time, trap.target.start), self._pool.clock.now())
            victims, logs = list(firing.jobs or live), self._work.job_logs
            target = replace(trap.target, node=node, victims=victims, event_logs=logs, start=start)
            fault = trap.fault.for_node(node)
            target.take_aim(fault)
            self._traps.remove(trap)
            yield trap.step, fault, target, firing.what

    def disarm(self, *, all_: bool = False) -> None:
        """One that has fired stays to be taken. Without `all_`, the others then stay for its recovery."""
        for trap in () if self.sprung() and not all_ else list(self._traps):
            trap.target.node = self._reachable()
            if (why := trap.fault.disarm(trap.target)) is not None:
                self._traps.remove(trap)
                self._journal.done(trap.target.name)
                self._recorder.fault(trap.step, effect=why)
