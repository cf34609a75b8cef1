"""Judges a stored run again, with no pool."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chaos.checks import codes
from chaos.checks.account import Accounted
from chaos.checks.judge import judge, recovery_seconds
from chaos.checks.own import OwnCheck
from chaos.model.evidence import CASE_FILE, Evidence
from chaos.model.findings import Verdict, verdict_of, worst
from chaos.model.results import RESULT_FILE, RESULT_FORMAT, CaseResult, RunResult


def _again(case: CaseResult, folder: Path, checks: Sequence[OwnCheck]) -> CaseResult:
    if case.evidence is None or case.verdict is Verdict.SKIPPED:
        return case if case.verdict is Verdict.SKIPPED else replace(case, verdict=Verdict.INCONCLUSIVE)
    if (folder / case.evidence / CASE_FILE).is_file():
        evidence = Accounted.of(Evidence.load(folder / case.evidence))
        findings = judge(evidence, checks)
        case = replace(case, recovery_seconds=recovery_seconds(evidence))
    else:
        findings = [codes.FILE_LOST(f"The evidence folder {case.evidence} is missing.")]
    return replace(case, verdict=verdict_of(findings), findings=tuple(findings))


def recheck(path: Path, checks: Sequence[OwnCheck] = ()) -> RunResult:
    """`path` is a run's folder, or one case's. `checks` are the user's own that the run had."""
    if (path / RESULT_FILE).is_file():
        run = RunResult.load(path)
    else:
        alone = CaseResult(Evidence.load(path).case.id, Verdict.INCONCLUSIVE, evidence=".")
        run = RunResult(RESULT_FORMAT, Verdict.INCONCLUSIVE, (alone,))
    cases = tuple(_again(case, path, checks) for case in run.cases)
    return replace(run, cases=cases, verdict=worst(case.verdict for case in cases))
