"""Draws crash points for a search, from those that its earlier plans have passed."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

from chaos.faults.crash_point import CrashAt
from chaos.model.points import Kind, Point, points_in
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from chaos.workflows.sweep.cases import Manner, preceded

_WEIGHTS = {Kind.DURABLE: 8, Kind.PROCESS: 4, Kind.FLEETING: 1, Kind.MESSAGE: 1}
_MOST_CRASHES = 2


def recording(case: Case) -> Case:
    return replace(case, pool=case.pool | PoolChange(points=True))


class Crashes:
    def __init__(self) -> None:
        self._plans: Counter[str] = Counter()
        """By point, how many plans have passed it."""
        self._untried: dict[str, tuple[Case, Point]] = {}
        """Each with the first plan that passed it, and so is likely to pass it again."""

    def learn(self, case: Case, evidence: Path, *, passed: bool) -> set[str]:
        """Returns the points that no plan had reached. A crash is added only to a plan that passed."""
        points = points_in(evidence)
        new = {point.id for point in points if point.id not in self._plans}
        self._plans.update(point.id for point in points)
        if passed and sum(isinstance(step, CrashAt) for step in case.steps) < _MOST_CRASHES:
            self._untried |= {point.id: (case, point) for point in points if point.id in new}
        return new

    def draw(self, dice: Random) -> Case | None:
        """An earlier plan with a crash added. A point that few plans reach is the likelier."""
        if not (untried := sorted(self._untried)):
            return None
        weights = [_WEIGHTS[self._untried[name][1].kind] / self._plans[name] for name in untried]
        case, point = self._untried.pop(dice.choices(untried, weights)[0])
        nth = dice.randint(1, max(1, (point.passes + point.passes_in_recovery) // 2))
        return preceded(case, [Manner(after=dice.random() < 0.5, nth=nth).at(point)])
