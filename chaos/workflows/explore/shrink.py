"""Makes a failing plan smaller for as long as the same signature recurs."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from chaos.model.results import CaseResult
from chaos.scenario.experiment import Case
from chaos.workflows.explore.edits import Edit, apply, removals, simplifications
from chaos.workflows.explore.signatures import errors_of

Trial = Callable[[Sequence[Case]], Sequence[CaseResult]]
"""Runs each case once."""

FIRST_TRIES = 3
_MOST_TRIES = 5
_RISK = 0.1
"""The accepted chance of keeping a part only because the failure happened not to recur without it."""


@dataclass(frozen=True)
class Shrunk:
    case: Case
    as_timed: Case
    """With as few steps, but with the original's triggers. Plain ones may turn an order into a race."""
    recurred: int
    """Out of FIRST_TRIES runs of the original."""
    complete: bool
    """False if it was stopped, so that it may not be the smallest."""


class Shrinker:
    def __init__(
        self,
        case: Case,
        signature: str,
        trial: Trial,
        budget: float,
        say: Callable[[str], None],
        interrupt: threading.Event,
    ) -> None:
        self._case, self._signature, self._trial, self._say = case, signature, trial, say
        self._deadline, self._interrupt = time.monotonic() + budget, interrupt
        self._made: frozenset[Edit] = frozenset()
        self._tries = 1
        self._complete = True

    def shrink(self) -> Shrunk:
        recurred = sum(self._recur([self._case] * FIRST_TRIES))
        self._say(f"The plan as recorded failed the same way {recurred} of {FIRST_TRIES} times.")
        as_timed = self._case
        if recurred:
            miss = 1 - recurred / FIRST_TRIES
            self._tries = min(_MOST_TRIES, math.ceil(math.log(_RISK, miss))) if miss else 1
            # A part may become needless once another has gone.
            while self._make([edit for edit in removals(self._case) if edit not in self._made]):
                pass
            as_timed = apply(self._case, self._made) or self._case
            details = simplifications(self._case, self._made)
            if details and not self._together(details):
                self._make(details)
        return Shrunk(apply(self._case, self._made) or self._case, as_timed, recurred, self._complete)

    def _recur(self, cases: Sequence[Case]) -> list[bool]:
        return [self._signature in errors_of(result) for result in self._trial(cases)]

    def _keeping_the_failure(self, options: Iterable[frozenset[Edit]]) -> list[frozenset[Edit]]:
        """Those that the failure survives, on top of the edits made so far."""
        open_ = {edits: case for edits in options if (case := apply(self._case, self._made | edits))}
        kept = []
        for _ in range(self._tries):
            if open_ and (time.monotonic() > self._deadline or self._interrupt.is_set()):
                self._complete = False
            if not open_ or not self._complete:
                break
            for edits, recurred in zip(list(open_), self._recur(list(open_.values())), strict=True):
                if recurred:
                    kept.append(edits)
                    del open_[edits]
        return kept

    def _accept(self, edits: frozenset[Edit]) -> None:
        self._made |= edits
        self._say(f"It still fails: {', '.join(sorted(map(str, edits)))}.")

    def _together(self, edits: Iterable[Edit]) -> bool:
        for kept in self._keeping_the_failure([frozenset(edits)]):
            self._accept(kept)
            return True
        return False

    def _make(self, edits: Sequence[Edit]) -> bool:
        """Tries each alone, side by side. Those that work alone may not work together."""
        good = self._keeping_the_failure(frozenset([edit]) for edit in edits)
        if good and not (good[1:] and self._together(frozenset().union(*good))):
            self._accept(good[0])
            for other in good[1:]:
                self._together(other)
        return bool(good)
