"""A night's run: within a budget, against the nights before, and with the accepted findings set aside."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chaos.engine.plan import PlannedCase
from chaos.engine.runner import Run
from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.findings import Verdict, worst
from chaos.model.results import RESULT_FILE, CaseResult, RunResult
from chaos.workflows import repeats
from chaos.workflows.compare import Comparison, Side, load_sides, sides_of
from chaos.workflows.nightly import accepted
from chaos.workflows.nightly.accepted import Acceptance, Stale
from chaos.workflows.nightly.history import NIGHTLY_FILE, History, Inputs, Onset


@dataclass(frozen=True)
class Baseline:
    """Last night's run; and for a case that it couldn't judge, the newest earlier run that could."""

    name: str | None
    sides: Mapping[str, Side]
    age: Mapping[str, int]
    """How many nights ago each case last had its turn."""
    history: History = field(default_factory=History)

    @classmethod
    def of(cls, runs: Sequence[Path], warn: Callable[[str], None]) -> "Baseline":
        name, sides, age = None, dict[str, Side](), dict[str, int]()
        readable = []
        for nights_ago, folder in enumerate(runs):
            try:
                found = load_sides(folder)
            except InputError as error:  # one damaged night mustn't stop all later ones
                warn(f"Left out of the baseline: {error}")
                continue
            readable.append((folder, found))
            name = name or folder.name
            for case, side in found.items():
                if side.conclusive:
                    sides.setdefault(case, side)
                if _had_its_turn(side):
                    age.setdefault(case, nights_ago)
        history = History()
        for folder, found in reversed(readable):
            history = history.with_stored(folder, found)
        return cls(name, sides, age, history)

    def in_turn(self, cases: Sequence[PlannedCase]) -> list[PlannedCase]:
        """What the budget didn't reach comes first."""
        return sorted(cases, key=lambda case: -self.age.get(case.id, math.inf))


def _had_its_turn(side: Side) -> bool:
    return any(
        run.verdict is not Verdict.INCONCLUSIVE
        or (run.evidence and all(finding.code != "interrupted" for finding in run.findings))
        for run in side.runs
    )


def _telling(runs: Sequence[CaseResult]) -> CaseResult:
    verdict = worst(run.verdict for run in runs)
    alike = [run for run in runs if run.verdict is verdict] or runs
    if verdict is not Verdict.FAIL or len(runs) == 1:
        return alike[0]
    # A later run may show an error that the first doesn't.
    fullest = max(alike, key=lambda run: len(Side([run]).failures))
    return replace(fullest, reason=f"It failed in {len(alike)} of {len(runs)} runs. {fullest.reason}".strip())


@dataclass(frozen=True)
class Night:
    result: RunResult
    """With the accepted findings set aside. `result.json` keeps them as errors."""
    baseline: str | None
    comparison: Comparison
    stale: Sequence[Stale]
    out_of_budget: bool
    accepted: Sequence[str] = ()
    """The cases with an accepted error."""
    failing_since: Mapping[str, Onset] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=Inputs)

    @property
    def by_case(self) -> RunResult:
        """One run of each case, since the repeats were the harness's choice: the worst, or else the first."""
        runs: dict[str, list[CaseResult]] = {}
        for case in self.result.cases:
            runs.setdefault(case.id, []).append(case)
        return replace(self.result, cases=tuple(map(_telling, runs.values())))

    def as_data(self) -> dict[str, Any]:
        return self.comparison.as_data() | {
            "verdict": self.result.verdict,
            "baseline": self.baseline,
            "accepted": self.accepted,
            "no_longer_occurring": self.stale,
            "out_of_budget": self.out_of_budget,
            "failing_since": self.failing_since,
            "inputs": self.inputs,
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
    inputs: Inputs | None = None,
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
    inputs, tonight = inputs or Inputs(), sides_of(folder, result)
    onsets = baseline.history.with_night(folder.name, tonight, inputs).onsets
    night = Night(
        accepted.apply(result, entries),
        baseline.name,
        _compare(baseline, folder, result),
        list(accepted.stale(result, entries)),
        spent.is_set(),
        accepted.accepted_cases(result, entries),
        onsets,
        inputs,
    )
    stored.save(folder / NIGHTLY_FILE, night.as_data())
    return night
