"""A night's files, its job summary among them, and its words on the console."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from chaos.model.findings import Severity, Verdict
from chaos.report.changes import print_comparison
from chaos.report.console import print_run
from chaos.report.files import JUNIT_FILE, PAGE_FILE, SUMMARY_FILE, put
from chaos.report.junit import run_document
from chaos.report.page import run_page, versions_of
from chaos.report.text import case_name, gist, legible, tally
from chaos.workflows.compare import Change, Comparison
from chaos.workflows.nightly.run import Night

_MOST_ROWS = 200
"""GitHub takes a summary of up to 1 MiB."""


def _cell(text: str) -> str:
    """Markdown shows it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(legible(text).split())[:400])


def _table(heading: str, columns: str, rows: list[tuple[str, ...]]) -> Iterator[str]:
    if rows:
        yield from ("", f"### {heading}", "", f"| {columns} |", "|---" * len(rows[0]) + "|")
        yield from (f"| {' | '.join(map(_cell, row))} |" for row in rows[:_MOST_ROWS])
    if rows[_MOST_ROWS:]:
        yield f"\nThe report has {len(rows) - _MOST_ROWS} more."


def _changes(night: Night) -> Comparison:
    return Comparison(
        [one for one in night.comparison.differences if one.change in (Change.REGRESSED, Change.FIXED)]
    )


def summary(night: Night) -> str:
    result = night.result
    spent = " The budget ran out." if night.out_of_budget else ""
    since = (
        f"Since {_cell(night.baseline)}: {night.comparison.tally}."
        if night.baseline
        else "There is no baseline yet."
    )
    trouble = [
        c for verdict in (Verdict.FAIL, Verdict.INCONCLUSIVE) for c in result.cases if c.verdict is verdict
    ]
    lived_with = [case for case in result.cases if case.verdict is Verdict.PASS and case.reason]
    lines = [
        f"## {result.verdict.upper()}: {tally(result.cases)}",
        "",
        f"HTCondor {_cell(versions_of(result.cases))}, pool {_cell(result.pool)}. {since}{spent}",
        *_table("Left on the pool", "what", [(item,) for item in result.left_behind]),
        *_table(
            "Changes",
            "case | change | why",
            [(d.id, d.change.words, d.why) for d in _changes(night).differences],
        ),
        *_table("Didn't pass", "case | verdict | why", [(case_name(c), c.verdict, gist(c)) for c in trouble]),
        *_table("Accepted", "case | why", [(case_name(case), case.reason) for case in lived_with]),
        *_table(
            "Accepted, but no longer occurring", "case | finding", [(s.case, s.finding) for s in night.stale]
        ),
    ]
    return "\n".join(lines) + "\n"


def write_nightly_reports(folder: Path, night: Night) -> None:
    put(folder / JUNIT_FILE, run_document(night.result))
    put(folder / PAGE_FILE, run_page(folder, night.result, "nightly.html", night=night))
    put(folder / SUMMARY_FILE, summary(night).encode())


def _entries(night: Night) -> Iterator[str]:
    """Each lacks its reason, so it isn't valid until someone has thought about it."""
    errors: dict[tuple[str, tuple[str, ...]], set[str]] = {}
    for case in night.result.cases:
        for finding in (finding for finding in case.findings if finding.severity is Severity.ERROR):
            errors.setdefault((case.id, case.condor_versions), set()).add(finding.signature)
    for (name, versions), signatures in errors.items():
        values = {"case": name, "findings": sorted(signatures), "versions": versions, "reason": ""}
        yield "\n".join(["[[accept]]", *(f"{key} = {json.dumps(value)}" for key, value in values.items())])


def print_night(console: Console, night: Night, folder: Path, accepted_file: Path) -> None:
    if entries := list(_entries(night)):
        console.print(
            f"\nTo accept a failure, add it to {accepted_file} with a reason:", *entries, sep="\n\n"
        )
    print_comparison(console, _changes(night))
    console.print(
        f"\nSince {night.baseline}: {night.comparison.tally}."
        if night.baseline
        else "\nThere is no baseline yet."
    )
    for stale in night.stale:
        console.print(
            legible(f"No longer occurs: {stale.finding} in {stale.case}. Take it out of {accepted_file}.")
        )
    if night.out_of_budget:
        console.print("The budget ran out. What it didn't reach goes first in the next run.")
    print_run(console, night.result, folder)
