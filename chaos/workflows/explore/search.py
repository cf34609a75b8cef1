"""Supplies a run with drawn plans until its budget is spent."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median

from chaos.engine.plan import PlannedCase
from chaos.engine.resuming import is_finished
from chaos.model.findings import Verdict
from chaos.model.results import RESULT_FILE, CaseResult, RunResult
from chaos.workflows.explore.crashes import Crashes, recording
from chaos.workflows.explore.draw import Sketch
from chaos.workflows.explore.novelty import behaviours

SEEDED_PLANS = 20
"""These come from the seed alone. Half of the later ones vary a plan that showed something new, and a
quarter add a crash point to an earlier one."""


def _planned(seed: int, number: int, sketch: Sketch, topologies: bool) -> PlannedCase:
    case = sketch.case(topologies=topologies)
    return PlannedCase(f"explore[{number:04}]", case, f"Plan {number}, drawn from seed {seed}.")


def first_plans(seed: int, *, topologies: bool = True) -> list[PlannedCase]:
    numbers = range(1, SEEDED_PLANS + 1)
    return [_planned(seed, number, Sketch.draw(Random(f"{seed}/{number}")), topologies) for number in numbers]


class Search:
    def __init__(
        self, seed: int, budget: float, folder: Path, *, topologies: bool = True, points: bool = False
    ) -> None:
        """With `points`, every plan records the crash points that it passes."""
        self._crashes, self._drawn = Crashes() if points else None, 0
        self._seed, self._folder, self._topologies = seed, folder, topologies
        self._deadline = time.monotonic() + budget
        self._sketches: dict[str, Sketch] = {}
        self._begun = False
        self._seen: set[str] = set()
        self._promise: dict[str, float] = {}
        """How much each finished plan showed that none before it had."""
        earlier = RunResult.load(folder).cases if (folder / RESULT_FILE).exists() else ()
        self._done = {case.id: case for case in earlier if is_finished(case)}
        """In an earlier sitting."""

    def __call__(self, finished: Sequence[tuple[PlannedCase, CaseResult]]) -> PlannedCase | None:
        usual = median(result.wall_seconds for _, result in finished) if finished else 0
        if self._begun and time.monotonic() + usual > self._deadline:
            return None
        for planned, result in list(finished):
            if planned.id not in self._promise:
                self._learn(planned, result)
        while (planned := self._draw()).id in self._done:
            # Later plans depend on the order in which others ended, so this may not be the one that ran.
            if self._drawn <= SEEDED_PLANS:
                self._learn(planned, self._done[planned.id])
        self._begun = True
        return planned

    def _draw(self) -> PlannedCase:
        number = self._drawn = self._drawn + 1
        dice = Random(f"{self._seed}/{number}")
        if self._crashes and number > SEEDED_PLANS and not number % 4 and (case := self._crashes.draw(dice)):
            return PlannedCase(
                f"explore[{number:04}]", case, f"Plan {number}, an earlier one with a crash point."
            )
        parents = [name for name, weight in self._promise.items() if weight and name in self._sketches]
        if number > SEEDED_PLANS and number % 2 and parents:
            (parent,) = dice.choices(parents, [self._promise[name] for name in parents])
            self._promise[parent] /= 2
            sketch = self._sketches[parent].vary(dice)
        else:
            sketch = Sketch.draw(dice)
        planned = _planned(self._seed, number, sketch, self._topologies)
        self._sketches[planned.id] = sketch
        return replace(planned, case=recording(planned.case)) if self._crashes else planned

    def _learn(self, planned: PlannedCase, result: CaseResult) -> None:
        new = behaviours(self._folder / result.evidence) - self._seen if result.evidence else set()
        self._seen |= new
        if self._crashes and result.evidence:
            passed = result.verdict is Verdict.PASS
            new |= self._crashes.learn(planned.case, self._folder / result.evidence, passed=passed)
        # To the first plans everything is new, so what counts is novelty that comes late.
        weight = min(len(new), 10) * len(self._promise)
        self._promise[planned.id] = 0 if result.verdict is Verdict.INCONCLUSIVE else weight
