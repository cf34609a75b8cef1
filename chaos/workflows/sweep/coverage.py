"""How much of what a sweep found it has tried, by daemon and by function."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from chaos.model.findings import Verdict
from chaos.model.points import DAEMONS, Kind
from chaos.model.results import CaseResult
from chaos.workflows.sweep.cases import Stop


@dataclass(frozen=True)
class Row:
    daemon: str
    function: str
    """Empty in the row of a whole daemon."""
    points: tuple[tuple[Stop, CaseResult | None], ...]

    def _with(self, *verdicts: Verdict) -> int:
        return sum(case is not None and case.verdict in verdicts for _, case in self.points)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "found": len(self.points),
            "durable": sum(stop.point.kind is Kind.DURABLE for stop, _ in self.points),
            "in recovery": sum(stop.first is not None for stop, _ in self.points),
            "tried": self._with(Verdict.PASS, Verdict.FAIL, Verdict.INCONCLUSIVE),
            "failed": self._with(Verdict.FAIL),
            "inconclusive": self._with(Verdict.INCONCLUSIVE),
        }


def coverage(stops: Sequence[Stop], cases: Sequence[CaseResult], *, by_function: bool = False) -> list[Row]:
    results = {case.id: case for case in cases}
    groups = defaultdict(list)
    for stop in stops:
        function = (stop.point.function or "(not exported)") if by_function else ""
        groups[stop.point.daemon, function].append((stop, results.get(stop.id)))
    order = sorted(groups, key=lambda key: (DAEMONS.index(key[0]), key[1]))
    return [Row(*key, tuple(groups[key])) for key in order]
