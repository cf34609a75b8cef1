"""Judges a stored run again, with no pool."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chaos.checks import codes
from chaos.checks.account import Accounted
from chaos.checks.judge import judge, recovery_seconds
from chaos.checks.own import OwnCheck
from chaos.model.errors import InputError
from chaos.model.evidence import CASE_FILE, Evidence
from chaos.model.findings import Finding, Verdict, verdict_of, worst
from chaos.model.results import RESULT_FILE, RESULT_FORMAT, CaseResult, RunResult
from chaos.workflows.unpacking import on_disk


def _again(case: CaseResult, folder: Path, checks: Sequence[OwnCheck]) -> CaseResult:
    if case.evidence is None or case.verdict is Verdict.SKIPPED:
        return case if case.verdict is Verdict.SKIPPED else replace(case, verdict=Verdict.INCONCLUSIVE)
    if (folder / case.evidence / CASE_FILE).is_file():
        evidence = Accounted.of(Evidence.load(folder / case.evidence))
        findings = judge(evidence, checks)
        case = replace(
            case,
            recovery_seconds=recovery_seconds(evidence),
            not_tested=case.not_tested or evidence.case.not_tested,
        )
    else:
        findings = [codes.FILE_LOST(f"The evidence folder {case.evidence} is missing.")]
    return replace(case, verdict=verdict_of(findings), findings=tuple(findings))


def recheck(path: Path, checks: Sequence[OwnCheck] = ()) -> RunResult:
    """`path` is a run's folder, or one case's. `checks` are the user's own that the run had."""
    if os.path.lexists(path / RESULT_FILE):
        run = RunResult.load(path)
    else:
        record = Evidence.load(path).case
        versions = tuple(sorted({node.version for node in record.nodes if node.version}))
        alone = CaseResult(record.id, Verdict.INCONCLUSIVE, condor_versions=versions, evidence=".")
        run = RunResult(RESULT_FORMAT, Verdict.INCONCLUSIVE, (alone,))
    cases = tuple(_again(case, path, checks) for case in run.cases)
    return replace(run, cases=cases, verdict=worst(case.verdict for case in cases))


def recheck_all(
    names: Sequence[str], checks: Sequence[OwnCheck] = ()
) -> tuple[dict[str, RunResult], list[Finding]]:
    """The result of each run, in a folder or an archive, and a finding for each that is damaged."""
    runs, unread = {}, []
    with on_disk(names) as folders:
        for name, folder in folders.items():
            try:
                runs[name] = recheck(folder, checks)
            except InputError as error:
                unread.append(codes.UNREADABLE(str(error).replace(str(folder), name)))
    return runs, unread
