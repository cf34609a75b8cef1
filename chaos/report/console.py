"""Progress and findings on a terminal, or as plain lines without one."""

import shlex
import textwrap
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from chaos.engine.plan import PlannedCase
from chaos.engine.runner import Listener
from chaos.model.case import Entry
from chaos.model.findings import Finding, Severity, Verdict
from chaos.model.results import CaseResult, RunResult
from chaos.report.text import (
    known_bug_words,
    not_tested,
    on_the_cluster,
    proof_line,
    tally,
    weight,
    what_broke,
)
from chaos.workflows.explore.signatures import Group

_STYLES = {
    Verdict.PASS: "bold green",
    Verdict.FAIL: "bold red",
    Verdict.INCONCLUSIVE: "bold yellow",
    Verdict.SKIPPED: "dim",
}
_MILESTONES = ("ready", "inject", "confirm", "undo", "soak", "problem")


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
    if case.recovery_seconds is not None:
        times += f", recovered in {case.recovery_seconds:.0f} s"
    return headline(case.verdict, f"{case.id}{again}{times}" + (f"  {case.reason}" if case.reason else ""))


class ConsoleProgress(Listener):
    """On a terminal, one live line for each running case. Elsewhere, a line for each milestone."""

    def __init__(
        self,
        console: Console,
        *,
        quiet: bool = False,
        judged: Callable[[CaseResult], CaseResult] = lambda case: case,
    ) -> None:
        """`quiet` leaves the milestones out. `judged` gives a finished case the verdict that will count."""
        self._console, self._quiet, self._judged = console, quiet, judged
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
        self._console.print(_case_line(self._judged(result)))


def print_finding(console: Console, finding: Finding, indent: str = "  ") -> None:
    """What broke comes first, then the proof, then what to do."""
    label = "" if finding.severity is Severity.ERROR else f"{weight(finding)}: "
    first, _, rest = _printable(what_broke(finding)).partition("\n")
    console.print(
        Text.assemble(
            indent, (f"{label}{first}", "" if label else "bold"), (f"  [{finding.signature}]", "dim")
        )
    )
    lines = [(textwrap.dedent(rest), ""), *((proof_line(proof), "dim") for proof in finding.proofs[:2])]
    lines += [
        ("" if finding.severity is Severity.NOTE else finding.advice, "cyan"),
        (known_bug_words(finding), "cyan"),
    ]
    for text, style in lines:
        if text:
            console.print(textwrap.indent(_printable(text), indent + " " * 4), style=style)


def print_findings(console: Console, findings: Sequence[Finding]) -> None:
    for finding in sorted(findings, key=lambda found: found.severity is not Severity.ERROR):
        print_finding(console, finding)


def print_not_tested(console: Console, sentences: Sequence[str]) -> None:
    if sentences:
        console.print("\nNot tested:", style="bold")
    for sentence in sentences:
        console.print(textwrap.indent(_printable(sentence), "  "))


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
    print_not_tested(console, not_tested(result.cases))
    ended = "; interrupted" if result.interrupted else ""
    console.print(
        Text("\n"),
        headline(result.verdict, f"{tally(result.cases)} in {result.wall_seconds:.0f} s{ended}"),
        sep="",
    )
    for line in on_the_cluster(result.cases):
        console.print(f"  {_printable(line)}")
    report = folder / "report.html"
    console.print(f"  report: {report if report.exists() else folder}")
    if result.command and result.verdict is not Verdict.PASS:
        console.print(f"  again:  {result.command}")
