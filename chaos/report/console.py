"""Progress and findings on a terminal, or as plain lines without one."""

import shlex
import textwrap
import threading
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from chaos.engine.plan import PlannedCase
from chaos.engine.runner import Listener
from chaos.model.case import Entry
from chaos.model.findings import GUARANTEES, Finding, Severity, Verdict
from chaos.model.results import CaseResult, RunResult
from chaos.workflows.explore.signatures import Group

_STYLES = {
    Verdict.PASS: "bold green",
    Verdict.FAIL: "bold red",
    Verdict.INCONCLUSIVE: "bold yellow",
    Verdict.SKIPPED: "dim",
}
_INDENT = " " * 15
_MILESTONES = ("ready", "inject", "confirm", "undo", "problem")


def new_console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def headline(verdict: Verdict, rest: str) -> Text:
    return Text.assemble((verdict.upper(), _STYLES[verdict]), " ", _printable(rest))


def _case_line(case: CaseResult) -> Text:
    again = f" #{case.repetition}" if case.repetition > 1 else ""
    times = (
        f"  {case.wall_seconds:.1f} s ({case.pool_seconds:.0f} s of pool time)" if case.pool_seconds else ""
    )
    return headline(case.verdict, f"{case.id}{again}{times}" + (f"  {case.reason}" if case.reason else ""))


class ConsoleProgress(Listener):
    """On a terminal, one live line for each running case. Elsewhere, a line for each milestone."""

    def __init__(self, console: Console, *, quiet: bool = False) -> None:
        """`quiet` leaves the milestones out."""
        self._console, self._quiet = console, quiet
        self._running: dict[str, str] = {}
        self._lock = threading.Lock()
        self._live = Live(console=console, transient=True, get_renderable=self._render, refresh_per_second=4)

    def __enter__(self) -> "ConsoleProgress":
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def _render(self) -> Text:
        with self._lock:
            return Text("\n".join(self._running.values()), style="dim", no_wrap=True, overflow="ellipsis")

    def progress(self, message: str) -> None:
        self._console.print(message, style="dim")

    def entry(self, case: PlannedCase, entry: Entry) -> None:
        line = _printable(f"  {case.id} {entry.wall:5.1f} s  {entry.kind}: {entry.message}")
        if self._console.is_terminal:
            with self._lock:
                self._running[case.folder_name] = line
            self._live.start()  # not sooner: setting up may ask a question
        elif entry.kind in _MILESTONES and not self._quiet:
            self._console.print(line)

    def finished(self, case: PlannedCase, result: CaseResult) -> None:
        with self._lock:
            self._running.pop(case.folder_name, None)
        self._console.print(_case_line(result))


def print_findings(console: Console, findings: Sequence[Finding]) -> None:
    checks = list(dict.fromkeys(finding.check for finding in findings))
    for check, group in groupby(sorted(findings, key=lambda f: checks.index(f.check)), key=lambda f: f.check):
        console.print(Text.assemble((f"  {check:<12} ", "bold"), GUARANTEES.get(check, "")))
        for finding in group:
            label = (
                ""
                if finding.severity is Severity.ERROR
                else "unknown: "
                if finding.inconclusive
                else f"{finding.severity}: "
            )
            lines = [(f"{label}{f'{finding.node}: ' if finding.node else ''}{finding.summary}", "")]
            lines += [(f"{proof.file}:{proof.line}  {proof.text}", "dim") for proof in finding.proofs[:2]]
            if finding.advice and finding.severity is not Severity.NOTE:
                lines.append((finding.advice, "cyan"))
            if finding.race:
                lines.append((f"Known bug; see {finding.race} in docs/known-bugs.md.", "cyan"))
            elif finding.known_bug:
                lines.append((f"Known bug; see it with: htcondor-chaos run {finding.known_bug}", "cyan"))
            for text, style in lines:
                console.print(textwrap.indent(_printable(text), _INDENT), style=style)


def print_run(console: Console, result: RunResult, folder: Path, *, every_case: bool = False) -> None:
    """The cases that have something to say, then the verdict."""
    for case in result.cases:
        loud = [finding for finding in case.findings if finding.severity is not Severity.NOTE]
        if loud or every_case:
            console.print(*([Text("\n")] if loud else []), _case_line(case), sep="")
            print_findings(console, loud)
    print_verdict(console, result, folder)


def print_signatures(console: Console, groups: Sequence[Group], folder: Path) -> None:
    for group in groups:
        status = "NEW" if not group.known_bugs else "known" if group.named else "with known"
        console.print(Text.assemble("\n", (status, "bold"), f" {_printable(group.signature)}"))
        lines = [group.example, f"in {len(group.cases)}: {' '.join(group.cases[:6])}", *group.known_bugs]
        if not group.known_bugs:
            which = shlex.join([str(folder), "--case", group.cases[0], "--signature", group.signature])
            lines.append(f"htcondor-chaos shrink {which}")
        console.print(textwrap.indent(_printable("\n".join(lines)), "  "))


def print_verdict(console: Console, result: RunResult, folder: Path) -> None:
    for leftover in result.left_behind:
        console.print(f"Left on the pool: {_printable(leftover)}. Run: htcondor-chaos heal", style="bold red")
    counts = Counter(case.verdict for case in result.cases)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]) or "no case"
    ended = "; interrupted" if result.interrupted else ""
    console.print(
        Text("\n"), headline(result.verdict, f"{tally} in {result.wall_seconds:.0f} s{ended}"), sep=""
    )
    report = folder / "report.html"
    console.print(f"  report: {report if report.exists() else folder}")
    if result.command and result.verdict is not Verdict.PASS:
        console.print(f"  again:  {result.command}")
