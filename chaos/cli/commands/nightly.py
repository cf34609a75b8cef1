"""`htcondor-chaos nightly`."""

from pathlib import Path
from typing import Annotated

import typer

from chaos.cli import completion, consent, options, signals
from chaos.cli.running import command_line
from chaos.model.errors import InputError

ACCEPTED_FILE = Path("accepted.toml")


def nightly(
    experiments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[EXPERIMENT]...", help="As for run. Default: all.", autocompletion=completion.experiments
        ),
    ] = None,
    pool: options.Pool = "default",
    budget: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.001, help="Wall time for all of the cases.")
    ] = 7200,
    accepted: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"Accepted findings. Default: {ACCEPTED_FILE}, if it exists."),
    ] = None,
    runs: Annotated[Path, typer.Option(metavar="DIR", help="Holds a folder of runs for each pool.")] = Path(
        "runs/nightly"
    ),
    keep_runs: Annotated[
        int, typer.Option(metavar="N", min=1, help="Remove all but the newest N runs.")
    ] = 14,
    baseline: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Compare with this run. Default: last night's.")
    ] = None,
    parameters: options.Parameters = None,
    timeout: options.Timeout = None,
    clock: options.Clock = None,
    timers: options.Timers = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    yes: options.Yes = False,
    submit: options.Submit = None,
    dag: options.Dag = None,
    copy: options.Copy = None,
    expect: options.Expect = None,
    site: options.Site = None,
) -> None:
    """Run unattended: within a budget, against last night's run, and with accepted findings set aside."""
    from chaos.engine.plan import plan
    from chaos.engine.runner import Run, RunOptions
    from chaos.providers import provider_of
    from chaos.providers.spec import load_pool
    from chaos.report.console import ConsoleProgress, new_console
    from chaos.report.nightly import print_night, write_nightly_reports
    from chaos.workflows import upkeep
    from chaos.workflows.compare import load_sides
    from chaos.workflows.nightly.accepted import accept, load_accepted
    from chaos.workflows.nightly.folders import Nights
    from chaos.workflows.nightly.inputs import inputs_of
    from chaos.workflows.nightly.run import Baseline, run_night

    if not budget > 0:
        raise InputError("--budget should be a number of seconds.")
    spec = load_pool(pool, clock=clock, timers=timers and timers.value, site=site)
    cases = plan(
        experiments or ["all"],
        parameters=parameters or (),
        submit=submit,
        dag=dag,
        copy=copy or (),
        expect=expect or (),
    )
    entries = load_accepted(accepted or ACCEPTED_FILE) if accepted or ACCEPTED_FILE.exists() else []
    if baseline:
        load_sides(baseline)  # one that is asked for has to be readable
    inputs = inputs_of(spec, cases, seed)
    console, nights = new_console(), Nights(runs, spec.name)
    settings = RunOptions(seed, timeout, jobs, command=command_line())
    with nights.locked(), ConsoleProgress(console, judged=lambda case: accept(case, entries)) as progress:
        before = Baseline.of([baseline] if baseline else nights.runs(), progress.progress)
        consent.obtain(spec, cases, yes=yes)
        with signals.raising():
            provider_of(spec, progress.progress).wake()
            left = upkeep.heal(progress.progress)
            prepared = Run(spec, settings, progress)
        folder = nights.begin()
        with signals.setting(settings.interrupt):
            night = run_night(
                prepared,
                cases,
                folder,
                before,
                entries,
                budget=budget,
                interrupt=settings.interrupt,
                left_behind=left,
                inputs=inputs,
            )
            write_nightly_reports(folder, night)
        for gone in nights.prune(folder, keep_runs, spare=baseline):
            progress.progress(f"Removed the old run {gone}.")
    print_night(console, night, folder, accepted or ACCEPTED_FILE)
    raise typer.Exit(night.result.exit_status)


def register(app: typer.Typer) -> None:
    app.command("nightly")(nightly)
