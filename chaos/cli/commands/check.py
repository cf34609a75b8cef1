"""`htcondor-chaos check`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from chaos.cli import options
from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.evidence import CASE_FILE
from chaos.model.findings import Finding, Verdict, verdict_of
from chaos.model.results import RESULT_FILE, RESULT_FORMAT, ExitStatus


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


def _check_run(folder: Path, *, as_json: bool) -> Verdict:
    from chaos.report.console import new_console, print_run
    from chaos.workflows.recheck import recheck

    result = recheck(folder)
    if as_json:
        findings = [
            stored.plain(found) | {"case": case.id} for case in result.cases for found in case.findings
        ]
        print_json(result.verdict, findings, cases=result.cases)
    else:
        print_run(new_console(), result, folder, every_case=True)
    return result.verdict


def check(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="A run's folder; or logs, folders, archives, or - for stdin."),
    ],
    as_json: options.Json = False,
    finished: Annotated[
        bool, typer.Option("--finished", help="Every job is known to have left the queue.")
    ] = False,
) -> None:
    """Judge a stored run again, or diagnose any HTCondor logs. Needs no pool."""
    runs = [
        path for path in map(Path, paths) if (path / RESULT_FILE).is_file() or (path / CASE_FILE).is_file()
    ]
    if runs and len(paths) > 1:
        raise InputError(f"{runs[0]}: is a run's folder. Check it on its own.")
    if runs:
        verdict = _check_run(runs[0], as_json=as_json)
    else:
        from chaos.checks.loose import check_paths

        diagnosis = check_paths(paths, finished=finished)
        more = f"\n  and {len(diagnosis.read) - 12} more files" if diagnosis.read[12:] else ""
        subject = "".join(f"\n  read {line}" for line in diagnosis.read[:12]) + more
        verdict = report(diagnosis.findings, subject, as_json=as_json, read=diagnosis.read)
    raise typer.Exit(ExitStatus.of(verdict))


def register(app: typer.Typer) -> None:
    app.command("check")(check)
