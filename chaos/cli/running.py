"""What the commands that start a run share: prepare, ask, run, and write the reports."""

import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from chaos.cli import consent, signals

if TYPE_CHECKING:
    from chaos.engine.plan import PlannedCase
    from chaos.engine.runner import RunOptions, Supply
    from chaos.model.results import RunResult
    from chaos.providers.spec import PoolSpec


def command_line() -> str:
    """This command, without the folder that it has now filled."""
    words, rest = [], iter(sys.argv[1:])
    for word in rest:
        if word == "--out":
            next(rest, None)
        elif not word.startswith("--out="):
            words.append(word)
    return shlex.join(["htcondor-chaos", *words])


def run_cases(
    spec: "PoolSpec",
    cases: Sequence["PlannedCase"],
    settings: "RunOptions",
    *,
    label: str,
    out: Path | None,
    yes: bool = False,
    search: Callable[[Path], "Supply"] | None = None,
) -> tuple["RunResult", Path]:
    """The result and its folder. `search` is given that folder, and supplies more cases."""
    from chaos.engine.runner import Run, new_run_folder
    from chaos.report.console import ConsoleProgress, new_console
    from chaos.report.files import write_reports

    with ConsoleProgress(new_console(), quiet=search is not None) as progress:
        with signals.raising():
            prepared = Run(spec, settings, progress)
        if prepared.shared:
            consent.ask(spec.name, [*consent.terms(spec), *cases], yes=yes)
        folder = new_run_folder(label, out)
        with signals.setting(settings.interrupt):
            result = prepared.execute(cases, folder, more=search(folder) if search else None)
            write_reports(folder, result)
    return result, folder
