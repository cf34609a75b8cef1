"""A comparison or an upgrade, on the console."""

import textwrap
from collections.abc import Sequence
from itertools import groupby, takewhile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from chaos.model.findings import Verdict
from chaos.report.console import headline, print_finding, print_not_tested
from chaos.report.decision import Point, decide
from chaos.report.page import versions_of
from chaos.report.text import legible, rolling_words
from chaos.workflows.compare import Change, Comparison
from chaos.workflows.upgrade.result import UpgradeResult
from chaos.workflows.upgrade.settings import SettingChanges
from chaos.workflows.upgrade.upstream_check import TOOL, Remark

_STYLES = {
    Change.REGRESSED: "bold red",
    Change.FIXED: "bold green",
    Change.STILL_FAILING: "bold magenta",
    Change.UNCHANGED: "bold",
    Change.NOT_COMPARABLE: "bold yellow",
}
_VALUE_WIDTH = 100


def _heading(console: Console, words: str, count: int, style: str = "bold") -> None:
    console.print(Text.assemble("\n", (words, style), f" ({count})"))


def print_comparison(console: Console, comparison: Comparison) -> None:
    for change in Change:
        if found := comparison.having(change):
            _heading(console, change.words, len(found), _STYLES[change])
        for one in found:
            console.print(Text.assemble(f"  {legible(one.id)}  ", (f"{one.old} -> {one.new}", "dim")))
            if one.why:
                console.print(textwrap.indent(legible(one.why), " " * 6))
    if comparison.slower:
        _heading(console, "slower to recover", len(comparison.slower), "bold yellow")
    for one in comparison.slower:
        console.print(f"  {legible(one.id)}  {one.slower}")


def _from_to(old: str, new: str) -> str:
    """Long values from where they begin to differ."""
    before, after, same = old.split(), new.split(), 0
    if max(len(old), len(new)) > _VALUE_WIDTH:
        same = sum(takewhile(bool, map(str.__eq__, before, after)))
    values = (" ".join(["..."] * bool(same) + words[same:]) for words in (before, after))
    cut = (value if len(value) <= _VALUE_WIDTH else f"{value[: _VALUE_WIDTH - 3]}..." for value in values)
    return legible(" -> ".join(value or "(empty)" for value in cut))


def _print(console: Console, text: str, indent: int, style: str = "") -> None:
    console.print(textwrap.indent(legible(text), " " * indent), style=style)


def _print_points(console: Console, points: Sequence[Point]) -> None:
    for point in points:
        if point.finding:
            print_finding(console, point.finding, "  " if point.words else "    ")
        if point.words:
            _print(console, point.words, 6 if point.finding else 2)


def _print_defaults(console: Console, settings: SettingChanges) -> None:
    if settings.that_matter:
        console.print("\nChanged defaults that matter to you:", style="bold")
    for why, group in groupby(settings.that_matter, key=lambda default: default.matters):
        for default in group:
            _print(console, f"{default.name}  {_from_to(default.old, default.new)}", 2)
        _print(console, why, 6, "cyan")
    if others := len(settings.defaults) - len(settings.that_matter):
        console.print(f"\nThe report lists {others} changed defaults that you override or don't seem to use.")


def _print_remarks(console: Console, remarks: Sequence[Remark]) -> None:
    if general := [one for one in remarks if not one.yours]:
        console.print(f"\n{TOOL} tells every site this; the report has it in full:", style="bold")
    for one in general:
        _print(console, f"{one.title}: {textwrap.shorten(one.text, 200, placeholder=' ...')}", 2)


def print_upgrade(console: Console, result: UpgradeResult, page: Path) -> None:
    """The decision comes first, and the verdict again last, where the eye is on a terminal."""
    decision = decide(result)
    console.print(headline(result.verdict, decision.answer))
    _print_points(console, decision.reasons)
    if decision.cautions:
        console.print("\nBefore you upgrade:", style="bold")
        _print_points(console, decision.cautions)
    print_not_tested(console, result.not_tested)
    _print_defaults(console, result.settings)
    _print_remarks(console, result.remarks)
    differences = result.comparison.differences
    print_comparison(
        console,
        Comparison([one for one in differences if one.change in (Change.FIXED, Change.STILL_FAILING)]),
    )
    for leftover in result.left_behind:
        console.print(f"Left on the pool: {legible(leftover)}. Run: htcondor-chaos heal", style="bold red")
    versions = f"{versions_of(result.old.cases)} to {versions_of(result.new.cases)}"
    ended = "; interrupted" if result.interrupted else ""
    rolled = f"rolling upgrade {rolling_words(result.rolling_verdict)}"
    if result.way_back_verdict is not Verdict.SKIPPED:
        rolled += f"; way back {rolling_words(result.way_back_verdict)}"
    console.print()
    console.print(
        headline(result.verdict, f"HTCondor {versions}: {result.comparison.tally}; {rolled}{ended}")
    )
    console.print(f"  report: {page}")
