"""A comparison or an upgrade, on the console."""

import textwrap
from itertools import takewhile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from chaos.model.findings import Severity, Verdict
from chaos.report.console import headline, print_findings
from chaos.report.page import versions_of
from chaos.report.text import legible, rolling_words
from chaos.workflows.compare import Change, Comparison
from chaos.workflows.upgrade.rolling import BACK
from chaos.workflows.upgrade.run import UpgradeResult
from chaos.workflows.upgrade.settings import SettingChanges

_STYLES = {
    Change.REGRESSED: "bold red",
    Change.FIXED: "bold green",
    Change.STILL_FAILING: "bold magenta",
    Change.UNCHANGED: "bold",
    Change.NOT_COMPARABLE: "bold yellow",
}
_VALUE_WIDTH = 60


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


def _print_settings(console: Console, settings: SettingChanges) -> None:
    if settings.added is None:
        why = settings.unread or "they aren't read from existing machines"
        console.print(f"\nThe defaults weren't compared: {legible(why)}.")
        return
    _heading(console, "defaults that changed", len(settings.defaults))
    for default in settings.defaults:
        yours = "  (you set it)" if default.yours else ""
        console.print(f"  {default.name}  {_from_to(default.old, default.new)}{yours}")
    _heading(console, "your settings that the new version no longer knows", len(settings.retired))
    for setting in settings.retired:
        console.print(legible(f"  {setting.name}  {setting.where}"))


def print_upgrade(console: Console, result: UpgradeResult, page: Path) -> None:
    """The verdict comes last, where the eye is."""
    _print_settings(console, result.settings)
    print_comparison(console, result.comparison)
    if result.rejected:
        _heading(console, "rejected by the new version", len(result.rejected), "bold red")
        console.print(*(f"  {legible(name)}" for name in result.rejected), sep="\n")
    console.print(
        Text.assemble("\n", ("rolling upgrade", "bold"), f": {rolling_words(result.rolling_verdict)}")
    )
    for case in result.directions:
        if case.id == BACK:
            counts = "" if result.way_back_required else " (it doesn't count without --way-back require)"
            words = f": {rolling_words(result.way_back_verdict)}{counts}"
            console.print(Text.assemble("\n", ("the way back", "bold"), words))
        if case.reason:
            console.print(f"  {legible(case.reason)}")
        for fault in case.faults:
            console.print(
                legible(f"  {fault.kind} on {fault.node or 'no node'}: {fault.effect}"), style="dim"
            )
        if case.verdict is not Verdict.PASS:
            print_findings(console, [found for found in case.findings if found.severity is not Severity.NOTE])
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
