"""`upgrade` and `compare`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chaos.cli import completion, consent, options, signals
from chaos.cli.running import command_line
from chaos.model.errors import InputError
from chaos.model.results import ExitStatus


class Drain(StrEnum):
    GRACEFUL = "graceful"
    FAST = "fast"
    NONE = "none"


class WayBack(StrEnum):
    TRY = "try"
    REQUIRE = "require"
    SKIP = "skip"


def upgrade(
    old: Annotated[
        str,
        typer.Option(
            "--from", metavar="NAME|FILE", help="The pool as it is.", autocompletion=completion.pools
        ),
    ],
    new: Annotated[
        str,
        typer.Option(
            "--to", metavar="NAME|FILE", help="The pool as it will be.", autocompletion=completion.pools
        ),
    ],
    experiments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[EXPERIMENT]...",
            help="As for run. Default: all, unless there is a --submit or a --dag.",
            autocompletion=completion.experiments,
        ),
    ] = None,
    submits: Annotated[
        list[str] | None,
        typer.Option("--submit", metavar="FILE", help="Also run this submit file. Repeatable."),
    ] = None,
    dags: Annotated[
        list[str] | None, typer.Option("--dag", metavar="FILE", help="Also run this DAG. Repeatable.")
    ] = None,
    config_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your config.d, for every node of both pools.")
    ] = None,
    order: Annotated[
        str, typer.Option(metavar="ROLES", help="The order in which nodes are replaced.")
    ] = "manager,submit,execute",
    drain: Annotated[
        Drain, typer.Option(help="How a node is emptied before it is replaced.")
    ] = Drain.GRACEFUL,
    way_back: Annotated[
        WayBack, typer.Option(help="Downgrade a live pool too. Only with require can that fail the run.")
    ] = WayBack.TRY,
    rolling: Annotated[bool, typer.Option(help="Upgrade a live pool node by node.")] = True,
    out: options.Out = None,
    parameters: options.Parameters = None,
    timeout: options.Timeout = None,
    clock: options.Clock = None,
    timers: options.Timers = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    copy: options.Copy = None,
    expect: options.Expect = None,
    site: options.Site = None,
) -> None:
    """Find out whether to upgrade HTCondor, and what it changes for your pool."""
    from chaos.engine.runner import RunOptions, new_run_folder
    from chaos.providers.spec import load_pool
    from chaos.report.changes import print_upgrade
    from chaos.report.console import ConsoleProgress, new_console
    from chaos.report.files import PAGE_FILE
    from chaos.report.upgrade import write_upgrade_reports
    from chaos.workflows.upgrade.result import NEW, OLD, ROLLING
    from chaos.workflows.upgrade.rolling import Procedure, parse_order
    from chaos.workflows.upgrade.run import Upgrade, plan_upgrade, with_config

    before, after = (
        with_config(load_pool(name, clock=clock, timers=timers and timers.value, site=site), config_dir)
        for name in (old, new)
    )
    procedure = Procedure(parse_order(order), drain.value, way_back.value)
    cases = plan_upgrade(
        experiments or (), parameters or (), submits or (), dags or (), copy or (), expect or ()
    )
    if out and any((out / name).exists() for name in (OLD, NEW, ROLLING)):
        raise InputError(f"--out {out}: holds an earlier upgrade. Choose another folder, or remove it.")
    if dry_run:
        then = [procedure] if rolling else []
        print(f"On pool {before.name} and on pool {after.name}:", *cases, *then, sep="\n\n")
        return

    settings = RunOptions(seed, timeout, jobs, command=command_line())
    # Standard output starts with the decision, so that it can be mailed as it is.
    with ConsoleProgress(new_console(stderr=True)) as progress:
        with signals.raising():
            prepared = Upgrade(before, after, procedure if rolling else None, settings, progress)
        for spec in (before, after):
            consent.obtain(spec, cases, yes=yes)
        folder = new_run_folder("upgrade", out)
        with signals.setting(settings.interrupt):
            result = prepared.execute(cases, folder)
            write_upgrade_reports(folder, result)
    print_upgrade(new_console(), result, folder / PAGE_FILE)
    raise typer.Exit(result.exit_status)


def compare(
    old: Annotated[
        Path, typer.Argument(metavar="RUN_A", help="The folder of the earlier run, or the old pool's.")
    ],
    new: Annotated[
        Path, typer.Argument(metavar="RUN_B", help="The folder of the later run, or the new pool's.")
    ],
    as_json: options.Json = False,
) -> None:
    """Say which cases regressed between two stored runs. Needs no pool."""
    from chaos.workflows.compare import Comparison, load_sides

    comparison = Comparison.of(load_sides(old), load_sides(new))
    if as_json:
        print(json.dumps(comparison.as_data(), indent=1))
    else:
        from chaos.report.changes import print_comparison
        from chaos.report.console import headline, new_console

        console = new_console()
        print_comparison(console, comparison)
        console.print()
        console.print(headline(comparison.verdict, comparison.tally))
    raise typer.Exit(ExitStatus.of(comparison.verdict))


def register(app: typer.Typer) -> None:
    app.command("upgrade")(upgrade)
    app.command("compare")(compare)
