"""Decides which cases run again before a difference is believed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from chaos.engine.plan import PlannedCase
from chaos.model.findings import Verdict
from chaos.model.results import RunResult
from chaos.workflows.compare import Change, Difference, Side

MOST_RUNS = 3


def wants_repeat(difference: Difference, side: Side, other: Side) -> bool:
    """A side that tells nothing runs again. So does each side of a difference, until it has told it twice."""
    if (
        len(side.runs) >= MOST_RUNS
        or not other.runs
        or side.having(Verdict.SKIPPED)
        or other.having(Verdict.SKIPPED)
    ):
        return False
    if side.rejections:
        return len(side.runs) < 2 and not other.rejections
    if not side.conclusive:
        return len(side.dead_canaries) < 2
    if difference.change is Change.STILL_FAILING and side is difference.new and side.having(Verdict.FAIL):
        # A third run tells whether a failure that was new in one of two runs recurs.
        return len(side.runs) == 2 and not all(map(side.shows_for_sure, difference.findings))
    if difference.change in (Change.UNCHANGED, Change.STILL_FAILING) or not other.conclusive:
        return False
    return len(side.having(Verdict.FAIL) or side.having(Verdict.PASS)) < 2


def again(cases: Sequence[PlannedCase], names: Iterable[str], result: RunResult) -> list[PlannedCase]:
    """The next repetition of each."""
    planned, ran = {case.id: case for case in cases}, [case.id for case in result.cases]
    return [replace(planned[name], repetition=ran.count(name) + 1) for name in names]
