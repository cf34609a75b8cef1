"""What changed between two runs, case by case. A pure function of their folders."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from chaos.model import stored
from chaos.model.case import EVIDENCE_FORMAT, CaseRecord
from chaos.model.errors import InputError
from chaos.model.evidence import CASE_FILE
from chaos.model.findings import Severity, Verdict
from chaos.model.results import RESULT_FILE, CaseResult, RunResult

COMPARISON_FORMAT = 1
COMPARISON_FILE = "comparison.json"
_REJECTED = "evidence/submit_rejected"


class Change(StrEnum):
    REGRESSED = "regressed"
    FIXED = "fixed"
    STILL_FAILING = "still_failing"
    UNCHANGED = "unchanged"
    NOT_COMPARABLE = "not_comparable"

    @property
    def words(self) -> str:
        return self.value.replace("_", " ")


def _rejection(case: CaseResult) -> str | None:
    return next((finding.summary for finding in case.findings if finding.signature == _REJECTED), None)


@dataclass(frozen=True)
class Side:
    """Every run of one case on one pool."""

    runs: Sequence[CaseResult] = ()
    submitted: bool = False
    """HTCondor took the jobs at least once, whatever became of them."""

    def having(self, verdict: Verdict) -> list[CaseResult]:
        return [run for run in self.runs if run.verdict is verdict]

    @property
    def rejections(self) -> list[str]:
        return list(filter(None, map(_rejection, self.runs)))

    @property
    def conclusive(self) -> bool:
        return bool(self.having(Verdict.PASS) or self.having(Verdict.FAIL))

    @property
    def fails_for_sure(self) -> bool:
        """Of a case that was repeated, one failure may have been chance."""
        return len(self.having(Verdict.FAIL)) >= min(2, max(1, len(self.runs)))

    @property
    def errors(self) -> set[str]:
        return {f.signature for run in self.runs for f in run.findings if f.severity is Severity.ERROR}

    @property
    def errors_are_whole(self) -> bool:
        """On a starved clock, some errors are told as warnings."""
        return any(all(f.code != "starved" for f in run.findings) for run in self.having(Verdict.FAIL))

    def __str__(self) -> str:
        return ", ".join("rejected" if _rejection(run) else run.verdict for run in self.runs) or "not run"


@dataclass(frozen=True)
class Difference:
    id: str
    change: Change
    why: str
    old: Side
    new: Side


def _why_unknown(side: Side, which: str) -> str:
    if not side.runs:
        return f"The {which} run doesn't have it."
    last = side.runs[-1]
    said = last.reason or next((found.summary for found in last.findings if found.inconclusive), "")
    return f"It was {last.verdict} on the {which} pool: {said}"


def _checks(signatures: set[str]) -> set[str]:
    return {signature.partition("/")[0] for signature in signatures}


def _listed(signatures: set[str]) -> str:
    return ", ".join(sorted(signatures))


def _judge(old: Side, new: Side) -> tuple[Change, str]:
    if new.rejections and not new.submitted and old.submitted:
        return Change.REGRESSED, f"Newly rejected: {new.rejections[-1]}"
    if old.rejections and not old.submitted and new.having(Verdict.PASS) and not new.having(Verdict.FAIL):
        return Change.FIXED, "It is no longer rejected."
    for side, which in ((new, "new"), (old, "old")):
        if not side.conclusive:
            return Change.NOT_COMPARABLE, _why_unknown(side, which)
    failed, fails = old.having(Verdict.FAIL), new.having(Verdict.FAIL)
    if failed and fails:
        moved = _checks(old.errors).isdisjoint(_checks(new.errors))
        if moved and new.fails_for_sure and old.errors_are_whole and new.errors_are_whole:
            return (
                Change.REGRESSED,
                f"It breaks another guarantee: {_listed(new.errors)}, not {_listed(old.errors)}.",
            )
        more = f" New: {_listed(fresh)}." if (fresh := new.errors - old.errors) else ""
        return Change.STILL_FAILING, f"{_listed(new.errors)}.{more}"
    if not failed and not fails:
        return Change.UNCHANGED, ""
    side, which = (new, "new") if fails else (old, "old")
    if not side.fails_for_sure:
        return (
            Change.NOT_COMPARABLE,
            f"It failed only once in {len(side.runs)} runs on the {which} pool: {_listed(side.errors)}.",
        )
    return (
        (Change.REGRESSED, f"{_listed(new.errors)}.")
        if fails
        else (Change.FIXED, f"No more {_listed(old.errors)}.")
    )


def _submitted(case: CaseResult, folder: Path) -> bool:
    if _rejection(case):
        return False
    if case.verdict is not Verdict.INCONCLUSIVE or case.evidence is None:
        return case.verdict in (Verdict.PASS, Verdict.FAIL)
    try:
        record = stored.load(folder / case.evidence / CASE_FILE, CaseRecord, newest_format=EVIDENCE_FORMAT)
    except InputError:  # result.json is enough for every other judgement
        return False
    return bool(record.submissions)


def sides_of(folder: Path, result: RunResult) -> dict[str, Side]:
    runs = defaultdict(list)
    for case in result.cases:
        runs[case.id].append(case)
    return {
        name: Side(cases, any(_submitted(case, folder) for case in cases)) for name, cases in runs.items()
    }


@dataclass(frozen=True)
class Comparison:
    differences: Sequence[Difference]

    @classmethod
    def of(cls, old: Mapping[str, Side], new: Mapping[str, Side]) -> "Comparison":
        pairs = {name: (old.get(name, Side()), new.get(name, Side())) for name in (*new, *old)}
        return cls([Difference(name, *_judge(*pair), *pair) for name, pair in pairs.items()])

    def having(self, change: Change) -> list[Difference]:
        return [difference for difference in self.differences if difference.change == change]

    @property
    def verdict(self) -> Verdict:
        if self.having(Change.REGRESSED):
            return Verdict.FAIL
        return (
            Verdict.PASS
            if self.differences and not self.having(Change.NOT_COMPARABLE)
            else Verdict.INCONCLUSIVE
        )

    @property
    def tally(self) -> str:
        counts = ((len(self.having(change)), change) for change in Change)
        return ", ".join(f"{count} {change.words}" for count, change in counts if count) or "no case"

    def as_data(self) -> dict[str, Any]:
        cases = [
            {
                "id": one.id,
                "change": one.change,
                "why": one.why,
                "old": [run.verdict for run in one.old.runs],
                "new": [run.verdict for run in one.new.runs],
            }
            for one in self.differences
        ]
        lists = {change.value: [one.id for one in self.having(change)] for change in Change}
        return {"format": COMPARISON_FORMAT, "verdict": self.verdict, **lists, "cases": cases}


def load_sides(path: Path) -> dict[str, Side]:
    """`path` is a run's folder, or its `result.json`."""
    folder = path.parent if path.name == RESULT_FILE and path.is_file() else path
    if not (folder / RESULT_FILE).is_file():
        if (folder / COMPARISON_FILE).is_file():
            raise InputError(
                f"{path}: is an upgrade's folder. Its runs are {path / 'from'} and {path / 'to'}."
            )
        raise InputError(f"{path}: has no {RESULT_FILE}. Name the folder of a run.")
    return sides_of(folder, RunResult.load(folder))
