"""`htcondor-chaos check`."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chaos.cli import options
from chaos.model import stored
from chaos.model.evidence import CASE_FILE
from chaos.model.findings import Finding, Verdict, verdict_of, worst
from chaos.model.results import RESULT_FILE, RESULT_FORMAT, ExitStatus, RunResult

if TYPE_CHECKING:
    from chaos.checks.own import OwnCheck

_MOST_READ = 12


def print_json(verdict: Verdict, findings: Sequence[Any], **more: Any) -> None:
    print(
        json.dumps(
            stored.plain({"format": RESULT_FORMAT, "verdict": verdict, "findings": findings} | more), indent=1
        )
    )


def report(findings: Sequence[Finding], subject: str, *, as_json: bool, **more: Any) -> Verdict:
    """Findings that belong to no case."""
    verdict = verdict_of(findings)
    if as_json:
        print_json(verdict, findings, **more)
    else:
        from chaos.report.console import headline, new_console, print_findings

        console = new_console()
        console.print(headline(verdict, subject))
        print_findings(console, findings)
    return verdict


def _own_checks(experiments: Sequence[str]) -> list["OwnCheck"]:
    if not experiments:
        return []
    from chaos.engine.discovery import load_experiment, locate

    files = (load_experiment(path) for name in experiments for path in locate(name))
    return [check for file in files for case in file.experiment.cases.values() for check in case.checks]


def _subject(read: Sequence[str]) -> str:
    more = f"\n  and {len(read) - _MOST_READ} more files" if read[_MOST_READ:] else ""
    return "".join(f"\n  read {line}" for line in read[:_MOST_READ]) + more


def _report_runs(
    runs: Mapping[str, RunResult], beside: Sequence[Finding], read: Sequence[str], *, as_json: bool
) -> Verdict:
    """`beside` are the findings about whatever else was given, and `read` names that."""
    cases = [case for run in runs.values() for case in run.cases]
    of_runs = worst(case.verdict for case in cases)
    verdict = worst([of_runs, verdict_of(beside)])
    if as_json:
        findings = [
            stored.plain(found) | {"case": case.id, "run": name}
            for name, run in runs.items()
            for case in run.cases
            for found in case.findings
        ]
        told = [{"path": name, "verdict": run.verdict} for name, run in runs.items()]
        print_json(verdict, [*findings, *beside], cases=cases, runs=told, read=read)
        return verdict
    from chaos.checks.rules.proofs import shown_name
    from chaos.report.console import headline, new_console, print_run

    console, alone = new_console(), len(runs) == 1 and not (beside or read)
    for name, run in runs.items():
        if not alone:
            console.print(f"\nRun {shown_name(name)}", style="bold")
        print_run(console, run, Path(name), every_case=True)
    if beside or read:
        console.print()
        report(beside, f"beside the runs{_subject(read)}", as_json=False)
    if not alone:
        counts = Counter(run.verdict for run in runs.values())
        tally = ", ".join(f"{counts[one]} {one}" for one in Verdict if counts[one]) or "none judged"
        console.print("\n", headline(verdict, f"in all. Runs: {tally}"), sep="")
    return verdict


def check(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...", help="Runs or logs; folders or archives that hold any; or - for stdin."
        ),
    ],
    as_json: options.Json = False,
    finished: Annotated[
        bool, typer.Option("--finished", help="Every job is known to have left the queue.")
    ] = False,
    checks: Annotated[
        list[str] | None,
        typer.Option("--checks", metavar="EXPERIMENT", help="Where the run's own checks are defined."),
    ] = None,
) -> None:
    """Judge stored runs again, or diagnose any HTCondor logs. Needs no pool."""
    own = _own_checks(checks or ())
    if len(paths) == 1 and _is_a_run(folder := paths[0]):
        from chaos.workflows.recheck import recheck

        verdict = _report_runs({folder: recheck(Path(folder), own)}, (), (), as_json=as_json)
        raise typer.Exit(ExitStatus.of(verdict))

    from chaos.checks.loose import check_paths

    diagnosis = check_paths(paths, finished=finished)
    if diagnosis.runs:
        from chaos.workflows.recheck import recheck_all

        runs, unread = recheck_all(diagnosis.runs, own)
        verdict = _report_runs(runs, [*unread, *diagnosis.findings], diagnosis.read, as_json=as_json)
    else:
        verdict = report(diagnosis.findings, _subject(diagnosis.read), as_json=as_json, read=diagnosis.read)
    raise typer.Exit(ExitStatus.of(verdict))


def _is_a_run(path: str) -> bool:
    return bool(path) and any(os.path.lexists(os.path.join(path, name)) for name in (RESULT_FILE, CASE_FILE))


def register(app: typer.Typer) -> None:
    app.command("check")(check)
