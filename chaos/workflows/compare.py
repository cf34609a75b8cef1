"""What changed between two runs, case by case. A pure function of their folders."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from chaos.model.errors import InputError
from chaos.model.evidence import load_case
from chaos.model.findings import Finding, Severity, Verdict
from chaos.model.results import RESULT_FILE, CaseResult, RunResult
from chaos.workflows.sameness import could_have_told, identity_of, same

COMPARISON_FORMAT = 1
COMPARISON_FILE = "comparison.json"
_REJECTED = "evidence/submit_rejected"
_NO_CANARY = "evidence/canary_failed"
_SLOWER_BY = 1.5
_NOISE_POOL_SECONDS, _NOISE_WALL_SECONDS = 10, 3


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


def _starved(case: CaseResult) -> bool:
    """On a starved clock, some errors are told as warnings."""
    return any(finding.code == "starved" for finding in case.findings)


def _errors(case: CaseResult) -> list[Finding]:
    return [finding for finding in case.findings if finding.severity is Severity.ERROR]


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
    def skipped(self) -> bool:
        return bool(self.runs) and len(self.having(Verdict.SKIPPED)) == len(self.runs)

    @property
    def dead_canaries(self) -> list[Finding]:
        """Of the runs whose pool didn't form, or didn't run a simple job before the case began."""
        return [found for run in self.runs for found in run.findings if found.signature == _NO_CANARY]

    @property
    def ran_a_canary(self) -> bool:
        return self.submitted or bool(self.rejections)

    @property
    def runs_no_job(self) -> bool:
        return len(self.dead_canaries) >= self._enough and not self.ran_a_canary

    @property
    def _enough(self) -> int:
        """Of a case that was repeated, what was seen once may have been chance."""
        return min(2, max(1, len(self.runs)))

    @property
    def fails_for_sure(self) -> bool:
        return len(self.having(Verdict.FAIL)) >= self._enough

    @property
    def failures(self) -> list[Finding]:
        """One error for each identity."""
        found: dict[str, Finding] = {}
        for error in (error for run in self.runs for error in _errors(run)):
            found.setdefault(identity_of(error), error)
        return list(found.values())

    @property
    def errors(self) -> set[str]:
        return {finding.signature for finding in self.failures}

    @property
    def errors_are_whole(self) -> bool:
        return not all(map(_starved, self.having(Verdict.FAIL)))

    def shows(self, error: Finding) -> bool:
        """A warning counts where the clock was starved, or an earlier release weighed it."""
        return any(
            same(found, error) and (found.severity is Severity.ERROR or _starved(run) or not found.identity)
            for run in self.runs
            for found in run.findings
        )

    def shows_for_sure(self, error: Finding) -> bool:
        return sum(any(same(found, error) for found in _errors(run)) for run in self.runs) >= self._enough

    def only_warned_of(self, error: Finding) -> bool:
        """An earlier release saw the same, and let it pass."""
        return any(
            same(found, error) and not found.identity and found.severity is Severity.WARNING
            for run in self.having(Verdict.PASS)
            for found in run.findings
        )

    @property
    def recoveries(self) -> list[float]:
        runs = (run for run in self.runs if run.verdict is not Verdict.INCONCLUSIVE and not _starved(run))
        return [run.recovery_seconds for run in runs if run.recovery_seconds is not None]

    def __str__(self) -> str:
        return ", ".join("rejected" if _rejection(run) else run.verdict for run in self.runs) or "not run"


@dataclass(frozen=True)
class Difference:
    id: str
    change: Change
    why: str
    old: Side
    new: Side
    findings: Sequence[Finding] = ()
    """Those of the new side that the old one didn't have."""

    @property
    def untested(self) -> bool:
        """Neither pool can host the case, so it says nothing against the new one."""
        return self.old.skipped and self.new.skipped

    @property
    def slower(self) -> str:
        """Says so if every new recovery took much longer than every old one. It changes no verdict."""
        if not (self.old.recoveries and self.new.recoveries):
            return ""
        before, now = max(self.old.recoveries), min(self.new.recoveries)
        # A fast clock magnifies the machine's own delays.
        rate = max(run.clock for run in (*self.old.runs, *self.new.runs))
        noise = max(_NOISE_POOL_SECONDS, _NOISE_WALL_SECONDS * rate)
        grew = now > max(before * _SLOWER_BY, before + noise)
        return f"Recovery took {now:.0f} s, up from {before:.0f} s." if grew else ""


def _why_unknown(side: Side, which: str) -> str:
    if not side.runs:
        return f"The {which} run doesn't have it."
    last = side.runs[-1]
    said = last.reason or next((found.summary for found in last.findings if found.inconclusive), "")
    return f"It was {last.verdict} on the {which} pool: {said}"


def _listed(findings: Iterable[Finding]) -> str:
    return "; ".join(sorted(map(identity_of, findings)))


def _novelties(old: Side, new: Side) -> list[Finding]:
    if new.runs_no_job and old.ran_a_canary:
        return new.dead_canaries[-1:]
    return [error for error in new.failures if not old.shows(error)]


def _judge_failures(old: Side, new: Side) -> tuple[Change, str]:
    fresh = _novelties(old, new)
    sure = [
        error
        for error in fresh
        if new.shows_for_sure(error) and any(could_have_told(earlier, error) for earlier in old.failures)
    ]
    if sure and old.errors_are_whole and new.errors_are_whole:
        return Change.REGRESSED, f"It failed before, but not like this. New: {_listed(sure)}."
    more = f" Perhaps new: {_listed(fresh)}." if fresh else ""
    return Change.STILL_FAILING, f"{_listed(new.failures)}.{more}"


def _judge(old: Side, new: Side) -> tuple[Change, str]:
    if new.runs_no_job and old.ran_a_canary:
        return Change.REGRESSED, f"Only the old pool ran a simple job. {new.dead_canaries[-1].summary}"
    if new.rejections and not new.submitted and old.submitted:
        return Change.REGRESSED, f"Newly rejected: {new.rejections[-1]}"
    if old.rejections and not old.submitted and new.having(Verdict.PASS) and not new.having(Verdict.FAIL):
        return Change.FIXED, "It is no longer rejected."
    for side, which in ((new, "new"), (old, "old")):
        if not side.conclusive:
            return Change.NOT_COMPARABLE, _why_unknown(side, which)
    failed, fails = old.having(Verdict.FAIL), new.having(Verdict.FAIL)
    if failed and fails:
        return _judge_failures(old, new)
    if not failed and not fails:
        return Change.UNCHANGED, ""
    if fails and all(error.identity and old.only_warned_of(error) for error in new.failures):
        return Change.STILL_FAILING, f"{_listed(new.failures)}. An earlier htcondor-chaos only warned of it."
    side, which = (new, "new") if fails else (old, "old")
    if not side.fails_for_sure:
        return (
            Change.NOT_COMPARABLE,
            f"It failed only once in {len(side.runs)} runs on the {which} pool: {_listed(side.failures)}.",
        )
    return (
        (Change.REGRESSED, f"{_listed(new.failures)}.")
        if fails
        else (Change.FIXED, f"No more {_listed(old.failures)}.")
    )


def _submitted(case: CaseResult, folder: Path) -> bool:
    if _rejection(case) or any(finding.signature == _NO_CANARY for finding in case.findings):
        return False
    if case.verdict is not Verdict.INCONCLUSIVE or case.evidence is None:
        return case.verdict in (Verdict.PASS, Verdict.FAIL)
    try:
        record = load_case(folder / case.evidence)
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
        return cls(
            [Difference(name, *_judge(*pair), *pair, _novelties(*pair)) for name, pair in pairs.items()]
        )

    def having(self, change: Change) -> list[Difference]:
        return [difference for difference in self.differences if difference.change == change]

    @property
    def slower(self) -> list[Difference]:
        return [difference for difference in self.differences if difference.slower]

    @property
    def verdict(self) -> Verdict:
        if self.having(Change.REGRESSED):
            return Verdict.FAIL
        tested = [one.change for one in self.differences if not one.untested]
        return Verdict.PASS if tested and Change.NOT_COMPARABLE not in tested else Verdict.INCONCLUSIVE

    @property
    def tally(self) -> str:
        counts = ((len(self.having(change)), change) for change in Change)
        told = ", ".join(f"{count} {change.words}" for count, change in counts if count) or "no case"
        return f"{told}; {len(self.slower)} slower to recover" if self.slower else told

    def as_data(self) -> dict[str, Any]:
        cases = [
            {
                "id": one.id,
                "change": one.change,
                "why": one.why,
                "new_failures": [identity_of(finding) for finding in one.findings],
                "old": [run.verdict for run in one.old.runs],
                "new": [run.verdict for run in one.new.runs],
                "old_recovery_seconds": one.old.recoveries,
                "new_recovery_seconds": one.new.recoveries,
            }
            for one in self.differences
        ]
        lists = {change.value: [one.id for one in self.having(change)] for change in Change}
        lists["slower_to_recover"] = [one.id for one in self.slower]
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
