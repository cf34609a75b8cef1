"""A fault of one node's wall clock."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from chaos.faults import hangs, programs
from chaos.faults.base import BUSY_NODE, Fault, Target
from chaos.hosts.base import Undo
from chaos.model.case import ClockStep, Role
from chaos.model.duties import seconds_in
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.pool.settings import OWN_FOLDER
from chaos.scenario import values
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector

SKEW_FILE = f"{OWN_FOLDER}/skew"
_STEPS_FILE = f"{OWN_FOLDER}/skew-steps"
_MOST_SECONDS = 366 * 86400
_STOCK_TIME_SKIP = 1200
_LISTED = ("collector", "negotiator", "schedd", "startd")


@dataclass(frozen=True)
class _Undone:
    at: float | None = None
    daemons: frozenset[object] = frozenset()
    """Those that ran then."""


@dataclass(frozen=True)
class SkewClock(Fault):
    """Steps the node's wall clock `seconds` ahead, or back if they are negative. The undo steps it right.

    Only the node's own processes see that, and the machine's clock is left alone. The harness's own jobs
    keep the pool's time, and so do files' dates. It needs a pool of containers.
    """

    kind: ClassVar[str] = "skew_clock"
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.STALLS_TIMERS,)
    node: Selector = BUSY_NODE
    seconds: int = 60

    def __post_init__(self) -> None:
        super().__post_init__()
        values.whole_number("seconds", self.seconds, -_MOST_SECONDS, _MOST_SECONDS)
        if not self.seconds:
            values.refuse("seconds", "more or less than 0", self.seconds)

    def change(self) -> PoolChange:
        return PoolChange(skews=True)

    def _step(self, target: Target, seconds: int) -> list[str]:
        logs = {f"nodes/{target.node.name}/log": target.node.setting("LOG")}
        for log in target.event_logs if Role.SUBMIT in target.node.roles else ():
            name = posixpath.relpath(log, target.pool.work_folder).partition("/")[0]
            logs[f"jobs/{name}"] = f"{target.pool.work_folder}/{name}"
        folders = (f"{kept}={folder}" for kept, folder in logs.items())
        return programs.command(
            target, "step_clock", SKEW_FILE, _STEPS_FILE, target.name, str(seconds), *folders
        )

    def _steps(self, target: Target) -> list[Any]:
        """All that the node's clock has made. They become part of its time map."""
        steps = [json.loads(line) for line in (target.node.host.read(_STEPS_FILE) or b"").splitlines()]
        target.node.clock_steps = [
            ClockStep(
                step["time"], step["ahead"], {name: tuple(pair) for name, pair in step["lines"].items()}
            )
            for step in steps
        ]
        return steps

    def _shows(self, target: Target, ahead: int) -> bool:
        """Whether an ordinary process sees the clock that far ahead."""
        host = target.node.host
        first, told, last = host.ask("now"), float(target.run("date", "+%s.%N")), host.ask("now")
        return bool(first <= told - ahead <= last)

    def _restarts_daemons(self, target: Target) -> bool:
        """The master does that when its clock jumps by about MAX_TIME_SKIP, or more."""
        return abs(self.seconds) >= seconds_in(target.node.facts.config, "MAX_TIME_SKIP", _STOCK_TIME_SKIP)

    def _looks_like_a_hang(self, target: Target) -> bool:
        return hangs.looks_like_one(target, abs(self.seconds))

    def undo(self, target: Target) -> Iterable[Undo]:
        return [target.undo_by(*self._step(target, 0))]

    def inject(self, target: Target) -> None:
        programs.install(target, "step_clock")
        target.run(*self._step(target, self.seconds))

    def confirm(self, target: Target) -> str | None:
        if not (target.node.daemons("master") and self._shows(target, self._steps(target)[-1]["ahead"])):
            return None
        return f"its clock went {abs(self.seconds)} s {'ahead' if self.seconds > 0 else 'back'}"

    def recovered(self, target: Target) -> bool:
        steps = self._steps(target)
        own = [step for step in steps if step["fault"] == target.name]
        if own and (own[-1]["share"] or not self._shows(target, steps[-1]["ahead"])):
            return False
        if not own:
            return True
        now = frozenset[object](one.identity for name in _LISTED for one in target.node.daemons(name))
        if (undone := target.aimed(_Undone)).at is None:
            undone = target.keep(_Undone(own[-1]["time"], now))
        # Timers go by the wall clock, so a step back stalls them until it has caught up, or a restart.
        caught_up = target.pool.clock.now() > own[-1]["time"] + self.seconds
        return caught_up or (bool(now) and now.isdisjoint(undone.daemons))

    def extra_seconds(self, target: Target) -> float:
        return target.pool.clock.wall(min(max(0, self.seconds), _STOCK_TIME_SKIP))

    def excuses(self, target: Target) -> Iterator[Excuse]:
        hung = self._looks_like_a_hang(target)
        # A step ahead uses up so much of each lease, and a step back holds its renewals up for as long.
        if hung or self._restarts_daemons(target) or abs(self.seconds) > target.pool.timers.lease / 2:
            yield from target.for_runs(Effect.DISCONNECT, Effect.RERUN, Effect.OVERLAP, times=None)
        if hung:
            # Only the step ahead does that, which for a negative skew is the undo.
            first = target.start if self.seconds > 0 else target.aimed(_Undone).at or target.start
            yield from hangs.excuses(target, first, first)

    def restarts(self, target: Target) -> Iterable[Excuse]:
        times = 2 * self._restarts_daemons(target) + self._looks_like_a_hang(target)
        end = target.end and target.end + hangs.NOTICING
        return [target.excuse(Effect.RESTART, times=times, end=end)] if times else []

    def by_hand(self) -> Sequence[str]:
        return [f"date --set '{seconds:+} seconds'" for seconds in (self.seconds, -self.seconds)]
