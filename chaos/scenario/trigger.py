"""What a trigger is, and how triggers combine. when.py has the triggers themselves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace

from chaos.model.case import FaultRecord
from chaos.model.errors import InputError
from chaos.model.snapshot import job_id
from chaos.scenario import values
from chaos.scenario.situation import Situation


@dataclass(frozen=True)
class Wait:
    """One wait for one trigger."""

    since: float
    fault: FaultRecord | None = None
    last: bool = True
    """No step is still to come, so the jobs needn't stay at the gate for one."""
    marks: dict["Trigger", float] = field(default_factory=dict)
    chosen: list[str] = field(default_factory=list)
    """The job that was let through the gate for this wait."""

    def victims(self, situation: Situation) -> Sequence[str]:
        return self.fault.victims if self.fault else [job_id(ad) for ad in situation.jobs]

    @property
    def injected(self) -> float:
        return self.fault.start or 0 if self.fault else 0


@dataclass(frozen=True)
class Trigger(ABC):
    @abstractmethod
    def holds(self, situation: Situation, wait: Wait) -> bool: ...

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        """Whether it can't come true while the jobs are held."""
        return False

    def lets_finish(self, situation: Situation, wait: Wait) -> Sequence[str]:
        """The jobs that must pass the gate alone, for it to come true."""
        return ()

    def due(self, situation: Situation, wait: Wait) -> float:
        """The next pool time at which the mere passing of time may change it. No jump passes over that."""
        return float("inf")

    @property
    def seconds(self) -> float:
        """How long it waits on purpose."""
        return 0

    @property
    def reads_slots(self) -> bool:
        """The collector is asked only for triggers that need it."""
        return False

    @property
    def reads_gate(self) -> bool:
        """The execute nodes are asked which jobs are at the gate only for triggers that need it."""
        return False

    def parts(self) -> Iterator["Trigger"]:
        """The simple triggers that it is made of."""
        yield self

    def mapped(self, change: Callable[["Trigger"], "Trigger"]) -> "Trigger":
        """With each of its simple triggers changed."""
        return change(self)

    def __bool__(self) -> bool:
        raise InputError("'and', 'or' and 'not' would drop a trigger. Combine triggers as a & b, or a | b")

    def then(self, other: "Trigger") -> "Trigger":
        return Then(self, other)

    def __and__(self, other: "Trigger") -> "Trigger":
        return Both(self, other)

    def __or__(self, other: "Trigger") -> "Trigger":
        return Either(self, other)

    def __str__(self) -> str:
        given = [getattr(self, item.name) for item in fields(self)]
        words = type(self).__name__.replace("_", " ")
        return " ".join([words, *(str(value) for value in given if value is not None)])


@dataclass(frozen=True)
class Pair(Trigger):
    first: Trigger
    second: Trigger

    def __post_init__(self) -> None:
        for part in (self.first, self.second):
            if not isinstance(part, Trigger):
                values.refuse("each side of &, | and then()", "a trigger, such as when.after(30)", part)

    def parts(self) -> Iterator[Trigger]:
        yield from self.first.parts()
        yield from self.second.parts()

    def mapped(self, change: Callable[[Trigger], Trigger]) -> Trigger:
        return replace(self, first=self.first.mapped(change), second=self.second.mapped(change))

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        return self.first.opens_gate(situation, wait) or self.second.opens_gate(situation, wait)

    def lets_finish(self, situation: Situation, wait: Wait) -> Sequence[str]:
        return [*self.first.lets_finish(situation, wait), *self.second.lets_finish(situation, wait)]

    def due(self, situation: Situation, wait: Wait) -> float:
        times = (self.first.due(situation, wait), self.second.due(situation, wait))
        return min((time for time in times if time > situation.now), default=float("inf"))

    @property
    def seconds(self) -> float:
        return self.first.seconds + self.second.seconds

    @property
    def reads_slots(self) -> bool:
        return self.first.reads_slots or self.second.reads_slots

    @property
    def reads_gate(self) -> bool:
        return self.first.reads_gate or self.second.reads_gate


@dataclass(frozen=True)
class Both(Pair):
    def holds(self, situation: Situation, wait: Wait) -> bool:
        return self.first.holds(situation, wait) & self.second.holds(situation, wait)

    def __str__(self) -> str:
        return f"({self.first} and {self.second})"


@dataclass(frozen=True)
class Either(Pair):
    def holds(self, situation: Situation, wait: Wait) -> bool:
        return self.first.holds(situation, wait) | self.second.holds(situation, wait)

    def __str__(self) -> str:
        return f"({self.first} or {self.second})"


@dataclass(frozen=True)
class Then(Pair):
    def holds(self, situation: Situation, wait: Wait) -> bool:
        if self not in wait.marks and self.first.holds(situation, wait):
            wait.marks[self] = situation.now
        return self in wait.marks and self.second.holds(situation, replace(wait, since=wait.marks[self]))

    def opens_gate(self, situation: Situation, wait: Wait) -> bool:
        return (self.second if self in wait.marks else self.first).opens_gate(situation, wait)

    def lets_finish(self, situation: Situation, wait: Wait) -> Sequence[str]:
        return (self.second if self in wait.marks else self.first).lets_finish(situation, wait)

    def due(self, situation: Situation, wait: Wait) -> float:
        if self in wait.marks:
            return self.second.due(situation, replace(wait, since=wait.marks[self]))
        return self.first.due(situation, wait)

    def __str__(self) -> str:
        return f"{self.first}, then {self.second}"
