"""`htcondor-chaos shrink`."""

import shlex
from typing import Annotated

import typer

from chaos.cli import options, signals
from chaos.model.errors import InputError, nearest
from chaos.model.results import ExitStatus
from chaos.pool import pace

EXPERIMENT_FILE = "shrunk.py"
REPORT_FILE = "shrunk.md"
_REAL_CLOCK_TRIES = 3


def shrink(
    run: options.StoredRun,
    case: options.StoredCase = None,
    signature: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The start of the signature to keep. Default: the first."),
    ] = None,
    budget: options.Budget = 1800,
    pool: options.OtherPool = None,
    clock: options.Clock = None,
    out: options.Out = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
) -> None:
    """Cut a failing plan down, and write it as an experiment file with a draft bug report."""
    from chaos.engine.runner import RunOptions, new_run_folder
    from chaos.providers import provider_of
    from chaos.report.bug_report import bug_report
    from chaos.report.console import ConsoleProgress, new_console
    from chaos.workflows.explore.recorded import recorded_cases
    from chaos.workflows.explore.shrink import Shrinker
    from chaos.workflows.explore.signatures import errors_of
    from chaos.workflows.explore.source import experiment_file
    from chaos.workflows.explore.trials import Trials

    failures = [(one, found) for one in recorded_cases(run, case) for found in errors_of(one.result)]
    if not failures:
        raise InputError(f"{run}: no case failed, so there is nothing to shrink.")
    chosen = [(one, found) for one, found in failures if found.startswith(signature or "")]
    if not chosen:
        raise InputError(
            f"--signature: no error starts so. {nearest(str(signature), {f for _, f in failures})}"
        )
    recorded, kept = chosen[0]
    original, spec = recorded.planned().case, recorded.pool(pool, clock)
    if provider_of(spec).shared:
        raise InputError(
            f"Pool {spec.name} has existing machines. Pass --pool with one that has no [[hosts]]."
        )
    if out and (out / EXPERIMENT_FILE).exists():
        raise InputError(f"--out {out}: holds an earlier result. Choose another folder, or remove it.")

    console, settings = new_console(), RunOptions(recorded.run.seed, timeout, jobs)
    folder = new_run_folder("shrink", out)
    console.print(f"Shrinking {recorded.result.id} while it shows {kept}")
    with ConsoleProgress(console, quiet=True) as progress, signals.setting(settings.interrupt):
        trials = Trials(spec, settings, progress, folder)
        shrunk = Shrinker(original, kept, trials, budget, console.print, settings.interrupt).shrink()
        if not shrunk.recurred:
            console.print("It didn't recur, so there is nothing to shrink. Try it with: replay --repeat 10")
            raise typer.Exit(ExitStatus.LEFT_BEHIND if trials.left_behind else ExitStatus.INCONCLUSIVE)
        console.print("Running it on a real clock.")
        tries = [shrunk.case, *[shrunk.as_timed] * (_REAL_CLOCK_TRIES - 1)]
        was_real = pace.is_real(spec.clock)
        confirmed = (one for one in tries if was_real or kept in errors_of(trials([one], clock=1)[0]))
        real = next(confirmed, None)
    smallest, summary = real or shrunk.case, errors_of(recorded.result)[kept].summary
    text = experiment_file(smallest, f"Shrunk from {recorded.result.id}, which showed: {summary}")
    (folder / EXPERIMENT_FILE).write_text(text, encoding="utf-8")
    console.print(f"\n{text}")
    standing = (
        "It recurred on a real clock."
        if real
        else f"It recurred {pace.described(spec.clock)} but not on a real clock, "
        "so don't count it as HTCondor's yet."
    )
    report = bug_report(smallest, kept, *trials.latest_failure(smallest, kept), standing)
    (folder / REPORT_FILE).write_text(report, encoding="utf-8")
    early = "" if shrunk.complete else " Shrinking stopped early, so it may not be the smallest."
    console.print(f"{len(original.steps)} steps became {len(smallest.steps)}. {standing}{early}")
    again = ["htcondor-chaos", "run", str(folder / EXPERIMENT_FILE), "--pool", spec.source]
    again += ["--site", spec.site] if spec.site else []
    again += ["--config-dir", spec.config_dirs.all] if spec.config_dirs.all else []
    console.print(f"  run it:     {shlex.join(again)}")
    console.print(f"  bug report: {folder / REPORT_FILE}")
    status = ExitStatus.PASS if real else ExitStatus.INCONCLUSIVE
    raise typer.Exit(ExitStatus.LEFT_BEHIND if trials.left_behind else status)


def register(app: typer.Typer) -> None:
    app.command("shrink")(shrink)
