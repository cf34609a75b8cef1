"""Steps that come again and again, for as long as a stream of jobs lasts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from chaos.model.errors import InputError
from chaos.scenario import values
from chaos.scenario.situation import Situation
from chaos.scenario.trigger import Trigger, Wait

_MOST_STEPS = 1000
_USED = 0.9
"""Of the stream's time. The rest allows for the waits of the steps themselves."""


@dataclass(frozen=True)
class every(Trigger):
    """As a step's whole `when`: the step recurs at this interval while `workloads.Stream` lasts."""

    interval: float

    def __post_init__(self) -> None:
        values.seconds("the interval of every()", self.interval)
        if self.interval < 1:
            values.refuse("the interval of every()", "at least 1 second", self.interval)

    def holds(self, situation: Situation, wait: Wait) -> bool:
        return situation.now >= wait.since + self.interval

    @property
    def seconds(self) -> float:
        return self.interval

    def __str__(self) -> str:
        return f"every {self.interval:g} s"


def _refuse_misplaced(steps: Sequence[Any]) -> None:
    for step in steps:
        parts = [*step.until.parts(), *(() if isinstance(step.when, every) else step.when.parts())]
        if any(isinstance(part, every) for part in parts):
            raise InputError("when.every() has to be a step's whole when=. Elsewhere, use when.after().")


def unrolled(steps: Sequence[Any], span: float) -> list[Any]:
    """The steps that happen once, and then each turn of the others, spread out over their interval."""
    from chaos.scenario.when import after  # which exports `every`

    _refuse_misplaced(steps)
    recurring, used = [step for step in steps if isinstance(step.when, every)], _USED * span
    if recurring and not span:
        raise InputError("when.every() needs workloads.Stream(), which says how long the steps recur.")
    intervals = [min(step.when.interval, used) for step in recurring]  # each comes at least once
    if sum(used / interval for interval in intervals) > _MOST_STEPS:
        raise InputError(
            f"the steps would recur over {_MOST_STEPS} times. Lengthen the intervals of every()."
        )
    turns = sorted(
        (round(time), place)
        for place, interval in enumerate(intervals)
        for turn in range(int(used / interval) + 1)
        if (time := interval * (turn + (place + 0.6) / len(recurring))) < used
    )
    planned, last = [step for step in steps if not isinstance(step.when, every)], 0
    for time, place in turns:
        planned.append(replace(recurring[place], when=after(time - last)))
        last = time
    return planned
