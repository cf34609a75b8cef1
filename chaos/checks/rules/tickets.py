"""The one matcher of excuses. Each is a ticket for one effect, node, subject and span, and is used up."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from chaos.model.case import CaseRecord, FaultRecord
from chaos.model.duties import Standing
from chaos.model.excuses import Effect, Excuse


@dataclass(frozen=True)
class Subject:
    """What suffered an effect: a run of a job, or a daemon."""

    first: float
    last: float
    """It was exposed to faults from `first` to `last`."""
    nodes: Collection[str] | None = ()
    """Where it ran. None if no witness says."""
    job: str | None = None
    daemon: str | None = None
    access_point: str | None = None
    """A job's, whose faults reach it wherever it runs."""
    shown: float | None = None
    """When the effect showed, if it is one that must show soon after its fault."""
    delay: float = 0
    """How long after the fault's end that may be."""
    copies: int = 1
    """How many go by this name, such as the startds of one node."""


@dataclass(frozen=True, eq=False)
class Ticket:
    excuse: Excuse
    fault: FaultRecord
    schedd: str | None
    """The one whose jobs it reaches wherever they run."""

    def fits(self, subject: Subject) -> bool:
        excuse = self.excuse
        over = max(excuse.end, self.fault.end or -math.inf) if excuse.end is not None else math.inf
        return (
            (subject.job is None or excuse.job in (None, subject.job))
            and excuse.daemon in (None, subject.daemon)
            and self._reaches(subject)
            and excuse.overlaps(subject.first, subject.last)
            and (subject.shown is None or subject.shown <= over + subject.delay)
        )

    def _reaches(self, subject: Subject) -> bool:
        under_it = self.schedd is not None and self.schedd == subject.access_point
        return subject.nodes is None or under_it or self.excuse.node in (None, *subject.nodes)


class Tickets:
    def __init__(self, faults: Iterable[FaultRecord], case: CaseRecord | None = None) -> None:
        """`case` tells which node ran a schedd that several share."""
        self._all = [
            Ticket(_bounded(one, fault), fault, _schedd(one.node, fault, case))
            for fault in faults
            for one in fault.excuses
        ]
        self._used: Counter[tuple[Ticket, str | None, str | None]] = Counter()

    def of(self, *effects: Effect) -> Iterator[Ticket]:
        return (ticket for ticket in self._all if ticket.excuse.effect in effects)

    def find(self, effect: Effect, subject: Subject) -> Ticket | None:
        """One that fits, used up or not."""
        return next((ticket for ticket in self.of(effect) if ticket.fits(subject)), None)

    def log_was_full(self, nodes: Collection[str], first: float, last: float) -> bool:
        """Whether a fault kept the daemons of one of the nodes from logging at some moment of that span."""
        return any(
            one.node in nodes and one.message == "log_write_failed" and one.overlaps(first, last)
            for one in (ticket.excuse for ticket in self.of(Effect.MESSAGE))
        )

    def use(self, effect: Effect, subject: Subject) -> Ticket | None:
        """Of those that fit and aren't used up, the one that expires first."""
        fitting = (ticket for ticket in self.of(effect) if ticket.fits(subject))
        for ticket in sorted(fitting, key=lambda one: one.excuse.end or math.inf):
            key, times = (ticket, subject.job, subject.daemon), ticket.excuse.times
            if times is None or self._used[key] < times * subject.copies:
                self._used[key] += 1
                return ticket
        return None


def _schedd(node: str | None, fault: FaultRecord, case: CaseRecord | None) -> str | None:
    """A fault on a node that only stands by reaches no job."""
    if node is None or case is None or not case.topology.shares(node, "schedd"):
        return node
    own = [turn for turn in case.turns if turn.node == node and turn.first <= (fault.end or math.inf)]
    since = max((turn.first for turn in own if turn.first <= (fault.start or 0)), default=0)
    ran = any(turn.first >= since and turn.standing in (Standing.ACTIVE, Standing.STOPPED) for turn in own)
    return case.topology.primary_of(node) if ran or (node == fault.node and fault.victims) else None


def _bounded(excuse: Excuse, fault: FaultRecord) -> Excuse:
    start = fault.start if excuse.start is None else excuse.start
    return replace(excuse, start=start, end=fault.end if excuse.end is None else excuse.end)
