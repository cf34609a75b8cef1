"""`htcondor-chaos bug-report`."""

from pathlib import Path
from typing import Annotated

import typer

from chaos.cli import completion, options
from chaos.cli.running import command_line, run_cases
from chaos.model.evidence import CASE_FILE
from chaos.model.results import RESULT_FILE, ExitStatus


def bug_report(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="EXPERIMENT...|RUN",
            help="Experiments to run, such as known_bugs/frozen_slot, or the folder of a stored run.",
            autocompletion=completion.experiments,
        ),
    ],
    pool: options.Pool = "default",
    clock: options.Clock = None,
    timers: options.Timers = None,
    out: options.Out = None,
    jobs: options.Jobs = None,
    yes: options.Yes = False,
) -> None:
    """Write a report for HTCondor's developers on each case that fails. Nothing is sent."""
    from chaos.engine.plan import plan
    from chaos.engine.runner import RunOptions, new_run_folder
    from chaos.providers.spec import load_pool
    from chaos.report.bug_report import write_bug_reports

    run = Path(names[0])
    if len(names) == 1 and any((run / name).is_file() for name in (RESULT_FILE, CASE_FILE)):
        folder = new_run_folder("bug-report", out) if out else run
    else:
        spec, settings = (
            load_pool(pool, clock=clock, timers=timers),
            RunOptions(jobs=jobs, command=command_line()),
        )
        result, run = run_cases(spec, plan(names), settings, label="bug-report", out=out, yes=yes)
        folder = run
        if result.left_behind:
            raise typer.Exit(result.exit_status)
    written = write_bug_reports(run, folder)
    print(
        "\n".join(f"report: {path}" for path in written) or "No case failed, so there is nothing to report."
    )
    raise typer.Exit(ExitStatus.PASS if written else ExitStatus.INCONCLUSIVE)


def register(app: typer.Typer) -> None:
    app.command("bug-report")(bug_report)
