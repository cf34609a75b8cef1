"""A sweep's progress bar, its list of points, and its tables."""

from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from chaos.engine.plan import PlannedCase
from chaos.model.results import CaseResult, RunResult
from chaos.report.console import ConsoleProgress
from chaos.report.files import JUNIT_FILE, PAGE_FILE, put
from chaos.report.junit import run_document
from chaos.report.page import run_page
from chaos.workflows.explore.signatures import Group
from chaos.workflows.sweep.cases import Stop
from chaos.workflows.sweep.coverage import coverage

_BAR = 30


class SweepProgress(ConsoleProgress):
    """Without a terminal, the bar follows each case on a line of its own."""

    def __init__(self, console: Console) -> None:
        self._chosen: Callable[[], Sequence[Stop]] = tuple
        self._tried: set[str] = set()
        super().__init__(console, quiet=True)

    def count(self, chosen: Callable[[], Sequence[Stop]], earlier: Sequence[CaseResult]) -> None:
        """The points grow in number, as crashes show their recoveries."""
        self._chosen, self._tried = chosen, {case.id for case in earlier}

    def _bar(self) -> str:
        if not (stops := self._chosen()):
            return ""
        tried = sum(stop.id in self._tried for stop in stops)
        return f"[{'#' * (_BAR * tried // len(stops)):.<{_BAR}}] {tried} of {len(stops)} points"

    def _render(self) -> Text:
        return Text("\n").join(part for part in (super()._render(), Text(self._bar())) if part)

    def finished(self, case: PlannedCase, result: CaseResult) -> None:
        self._tried.add(case.id)
        super().finished(case, result)
        if bar := self._bar():
            self._console.print(f"  {case.description}" + ("" if self._console.is_terminal else f"\n  {bar}"))


def print_points(console: Console, stops: Sequence[Stop]) -> None:
    """Each line's daemon and the rest of it are the two arguments of `CrashAt`."""
    several, heading = len({stop.base for stop in stops}) > 1, ""
    for stop in stops:
        notes = [
            stop.point.kind.value,
            *["in recovery"] * bool(stop.first),
            *["not in every run"] * (not stop.steady),
        ]
        if heading != (heading := f"# {f'{stop.base}: ' * several}{', '.join(notes)}"):
            console.print(f"\n{heading}", style="bold")
        console.print(f"{stop.point.daemon:<11} {stop.point}")


def print_coverage(console: Console, stops: Sequence[Stop], cases: Sequence[CaseResult]) -> None:
    rows = coverage(stops, cases)
    table = Table("daemon", box=None, pad_edge=False)
    for name in rows[0].counts if rows else ():
        table.add_column(name, justify="right", footer=str(sum(row.counts[name] for row in rows)))
    for row in rows:
        table.add_row(row.daemon, *map(str, row.counts.values()))
    table.show_footer, table.columns[0].footer = True, "all"
    console.print()
    console.print(table)


def write_sweep_reports(
    folder: Path, result: RunResult, stops: Sequence[Stop], groups: Sequence[Group]
) -> None:
    daemons, functions = (coverage(stops, result.cases, by_function=each) for each in (False, True))
    put(folder / JUNIT_FILE, run_document(result))
    page = run_page(folder, result, "sweep.html", daemons=daemons, functions=functions, groups=groups)
    put(folder / PAGE_FILE, page)
