"""Judges a stored run again, with no pool."""

from dataclasses import replace
from pathlib import Path

from chaos.checks import codes
from chaos.checks.judge import judge
from chaos.model.evidence import CASE_FILE, Evidence
from chaos.model.findings import Verdict, verdict_of, worst
from chaos.model.results import RESULT_FILE, RESULT_FORMAT, CaseResult, RunResult


def _again(case: CaseResult, folder: Path) -> CaseResult:
    if case.evidence is None or case.verdict is Verdict.SKIPPED:
        return case if case.verdict is Verdict.SKIPPED else replace(case, verdict=Verdict.INCONCLUSIVE)
    if (folder / case.evidence / CASE_FILE).is_file():
        findings = judge(Evidence.load(folder / case.evidence))
    else:
        findings = [codes.FILE_LOST(f"The evidence folder {case.evidence} is missing.")]
    return replace(case, verdict=verdict_of(findings), findings=tuple(findings))


def recheck(path: Path) -> RunResult:
    """`path` is a run's folder, or one case's."""
    if (path / RESULT_FILE).is_file():
        run = RunResult.load(path)
    else:
        alone = CaseResult(Evidence.load(path).case.id, Verdict.INCONCLUSIVE, evidence=".")
        run = RunResult(RESULT_FORMAT, Verdict.INCONCLUSIVE, (alone,))
    cases = tuple(_again(case, path) for case in run.cases)
    return replace(run, cases=cases, verdict=worst(case.verdict for case in cases))
