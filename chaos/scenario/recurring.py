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


def unrolled(steps: Sequence[Any], span: float) -> list[Any]:
    """The steps that happen once, and then each turn of the others, spread out over their interval."""
    from chaos.scenario.when import after  # which exports `every`

    recurring = [step for step in steps if isinstance(step.when, every)]
    for trigger in (
        one
        for step in steps
        for one in (step.until, step.when)
        if one is not step.when or step not in recurring
    ):
        if any(isinstance(part, every) for part in trigger.parts()):
            raise InputError("when.every() has to be a step's whole when=. Elsewhere, use when.after().")
    if recurring and not span:
        raise InputError("when.every() needs workloads.Stream(), which says how long the steps recur.")
    if sum(span / step.when.interval for step in recurring) > _MOST_STEPS:
        raise InputError(
            f"when.every(): the steps would recur over {_MOST_STEPS} times. Lengthen the intervals."
        )
    turns = sorted(
        (time, place)
        for place, step in enumerate(recurring)
        for turn in range(int(span / step.when.interval) + 1)
        if (time := round(step.when.interval * (turn + (place + 0.6) / len(recurring)))) < _USED * span
    )
    times = [0, *(time for time, _ in turns)]
    again = (
        replace(recurring[place], when=after(time - last))
        for (time, place), last in zip(turns, times, strict=False)
    )
    return [*(step for step in steps if step not in recurring), *again]
