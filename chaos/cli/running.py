"""What the commands that start a run share: prepare, ask, run, and write the reports."""

import contextlib
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from chaos.cli import consent, outlets, signals
from chaos.model.errors import ChaosError, InputError, crash_text
from chaos.model.results import RunResult

if TYPE_CHECKING:
    from chaos.engine.plan import PlannedCase
    from chaos.engine.runner import RunOptions, Supply
    from chaos.providers.spec import PoolSpec


def command_line() -> str:
    """This command, without the folder that it has now filled."""
    words, rest = [], iter(sys.argv[1:])
    for word in rest:
        if word == "--out":
            next(rest, None)
        elif not word.startswith("--out=") and word != "--resume":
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
) -> tuple[RunResult, Path]:
    """The result and its folder. `search` is given that folder, and supplies more cases."""
    from chaos.engine.runner import Run, new_run_folder
    from chaos.report.console import ConsoleProgress, new_console

    if settings.resume and not out:
        raise InputError("--resume needs --out, to say which run.")
    with ConsoleProgress(new_console(), quiet=search is not None) as progress:
        with signals.raising():
            prepared = Run(spec, settings, progress)
        if prepared.shared:
            consent.ask(spec.name, [*consent.terms(spec), *cases], yes=yes)
        folder = new_run_folder(label, out, resume=settings.resume)
        with signals.setting(settings.interrupt):
            try:
                result = prepared.execute(cases, folder, more=search(folder) if search else None)
            except InputError:  # the folder is another run's
                raise
            except ChaosError:
                with contextlib.suppress(ChaosError):
                    _report(folder, RunResult.load(folder))
                raise
            _report(folder, result)
    return result, folder


def _report(folder: Path, result: RunResult) -> None:
    """Without its reports, a run still has to say what it found and what it left on the pool."""
    from chaos.report.files import write_reports

    try:
        write_reports(folder, result)
    except Exception as error:
        said = error if isinstance(error, ChaosError) else crash_text(error)
        outlets.complain(f"The reports are incomplete: {said}")
