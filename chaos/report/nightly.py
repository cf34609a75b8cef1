"""A night's files, and its words on the console."""

from pathlib import Path

from rich.console import Console

from chaos.report.changes import print_comparison
from chaos.report.console import print_run
from chaos.report.files import JUNIT_FILE, PAGE_FILE, SUMMARY_FILE, put
from chaos.report.junit import run_document
from chaos.report.night_summary import failing_since, summary
from chaos.report.page import run_page
from chaos.report.text import legible
from chaos.workflows.compare import Change, Comparison
from chaos.workflows.nightly.accepted import suggestions
from chaos.workflows.nightly.run import Night

__all__ = ["print_night", "summary", "write_nightly_reports"]


def write_nightly_reports(folder: Path, night: Night) -> None:
    page = run_page(folder, night.by_case, "nightly.html", night=night, failing=failing_since(night))
    put(folder / JUNIT_FILE, run_document(night.by_case))
    put(folder / PAGE_FILE, page)
    put(folder / SUMMARY_FILE, summary(night, folder).encode())


def print_night(console: Console, night: Night, folder: Path, accepted_file: Path) -> None:
    if entries := list(suggestions(night.result)):
        console.print(
            f"\nTo accept a failure, add it to {accepted_file} with a reason:", *entries, sep="\n\n"
        )
    news = (Change.REGRESSED, Change.FIXED)
    differences = night.comparison.differences
    print_comparison(console, Comparison([one for one in differences if one.change in news or one.slower]))
    console.print(
        f"\nSince {night.baseline}: {night.comparison.tally}."
        if night.baseline
        else "\nThere is no baseline yet."
    )
    for name, words in failing_since(night).items():
        console.print(legible(f"{name}: {words}"))
    for stale in night.stale:
        console.print(
            legible(f"No longer occurs: {stale.finding} in {stale.case}. Take it out of {accepted_file}.")
        )
    if night.out_of_budget:
        console.print("The budget ran out. What it didn't reach goes first in the next run.")
    print_run(console, night.by_case, folder)
