"""A night's run: within a budget, against the nights before, and with the accepted findings set aside."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from chaos.engine.plan import PlannedCase
from chaos.engine.runner import Run
from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.findings import Verdict
from chaos.model.results import RESULT_FILE, RunResult
from chaos.workflows import repeats
from chaos.workflows.compare import Comparison, Side, load_sides, sides_of
from chaos.workflows.nightly import accepted
from chaos.workflows.nightly.accepted import Acceptance, Stale

NIGHTLY_FILE = "nightly.json"


@dataclass(frozen=True)
class Baseline:
    """Last night's run; and for a case that it couldn't judge, the newest earlier run that could."""

    name: str | None
    sides: Mapping[str, Side]
    age: Mapping[str, int]
    """How many nights ago each case last had its turn."""

    @classmethod
    def of(cls, runs: Sequence[Path], warn: Callable[[str], None]) -> "Baseline":
        name, sides, age = None, dict[str, Side](), dict[str, int]()
        for nights_ago, folder in enumerate(runs):
            try:
                found = load_sides(folder)
            except InputError as error:  # one damaged night mustn't stop all later ones
                warn(f"Left out of the baseline: {error}")
                continue
            name = name or folder.name
            for case, side in found.items():
                if side.conclusive:
                    sides.setdefault(case, side)
                if _had_its_turn(side):
                    age.setdefault(case, nights_ago)
        return cls(name, sides, age)

    def in_turn(self, cases: Sequence[PlannedCase]) -> list[PlannedCase]:
        """What the budget didn't reach comes first."""
        return sorted(cases, key=lambda case: -self.age.get(case.id, math.inf))


def _had_its_turn(side: Side) -> bool:
    return any(
        run.verdict is not Verdict.INCONCLUSIVE
        or (run.evidence and all(finding.code != "interrupted" for finding in run.findings))
        for run in side.runs
    )


@dataclass(frozen=True)
class Night:
    result: RunResult
    """With the accepted findings set aside. `result.json` keeps them as errors."""
    baseline: str | None
    comparison: Comparison
    stale: Sequence[Stale]
    out_of_budget: bool

    def as_data(self) -> dict[str, Any]:
        accepted_in = [case.id for case in self.result.cases if case.reason.startswith(accepted.MARK)]
        return self.comparison.as_data() | {
            "verdict": self.result.verdict,
            "baseline": self.baseline,
            "accepted": list(dict.fromkeys(accepted_in)),
            "no_longer_occurring": self.stale,
            "out_of_budget": self.out_of_budget,
        }


def _compare(baseline: Baseline, folder: Path, result: RunResult) -> Comparison:
    tonight = sides_of(folder, result)
    known = [name for name in tonight if name in baseline.sides]
    return Comparison.of(
        {name: baseline.sides[name] for name in known}, {name: tonight[name] for name in known}
    )


def _suspects(
    baseline: Baseline, folder: Path, result: RunResult, entries: Sequence[Acceptance]
) -> list[str]:
    """Cases with a failure that is new tonight, and has been seen only once."""
    failing = {case.id for case in accepted.apply(result, entries).cases if case.verdict is Verdict.FAIL}
    return [
        one.id
        for one in _compare(baseline, folder, result).differences
        if one.id in failing and repeats.wants_repeat(one, one.new, one.old)
    ]


def run_night(
    run: Run,
    cases: Sequence[PlannedCase],
    folder: Path,
    baseline: Baseline,
    entries: Sequence[Acceptance],
    *,
    budget: float,
    interrupt: threading.Event,
    left_behind: Sequence[str] = (),
) -> Night:
    """When the budget is spent, the cases under way are stopped, collected and judged."""
    spent = threading.Event()

    def stop() -> None:
        spent.set()
        interrupt.set()

    timer = threading.Timer(min(budget, threading.TIMEOUT_MAX), stop)
    timer.start()
    try:
        result = run.execute(baseline.in_turn(cases), folder)
        while not interrupt.is_set() and (suspects := _suspects(baseline, folder, result, entries)):
            result = run.execute(repeats.again(cases, suspects, result), folder, result)
    finally:
        timer.cancel()
    if spent.is_set():
        late = f"The budget of {budget:g} s was spent before it could start. It goes first in the next run."
        told = (
            replace(c, reason=late) if c.verdict is Verdict.INCONCLUSIVE and not c.evidence else c
            for c in result.cases
        )
        result = replace(result, cases=tuple(told))
    result = replace(result, left_behind=(*left_behind, *result.left_behind))
    stored.save(folder / RESULT_FILE, result)
    night = Night(
        accepted.apply(result, entries),
        baseline.name,
        _compare(baseline, folder, result),
        list(accepted.stale(result, entries)),
        spent.is_set(),
    )
    stored.save(folder / NIGHTLY_FILE, night.as_data())
    return night
