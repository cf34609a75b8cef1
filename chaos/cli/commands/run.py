"""`htcondor-chaos run`."""

import re
import shlex
import sys
from typing import Annotated

import typer

from chaos.cli import completion, consent, options, signals


def command_line() -> str:
    """This command, without the folder that it has now filled."""
    words, rest = [], iter(sys.argv[1:])
    for word in rest:
        if word == "--out":
            next(rest, None)
        elif not word.startswith("--out="):
            words.append(word)
    return shlex.join(["htcondor-chaos", *words])


def run(
    experiments: Annotated[
        list[str],
        typer.Argument(
            metavar="EXPERIMENT...",
            help="A name, one case as 'name[case]', a file, a folder, or all.",
            autocompletion=completion.experiments,
        ),
    ],
    pool: options.Pool = "default",
    out: options.Out = None,
    parameters: options.Parameters = None,
    submit: options.Submit = None,
    dag: options.Dag = None,
    timeout: options.Timeout = None,
    clock: options.Clock = None,
    timers: options.Timers = None,
    seed: options.Seed = 0,
    repeat: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="Run each case N times.")] = 1,
    jobs: options.Jobs = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Run only the Ith of N shares.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and start nothing.")] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Leave each case's pool up afterwards.")] = False,
    yes: options.Yes = False,
) -> None:
    """Run experiments, each case in a pool of its own."""
    from chaos.engine.plan import plan
    from chaos.pool.spec import load_pool

    spec = load_pool(pool, clock=clock, timers=timers and timers.value)
    cases = plan(experiments, parameters=parameters or (), submit=submit, dag=dag, repeat=repeat, shard=shard)
    if dry_run:
        head = [f"Pool {spec.name}: {spec.timers} timers at {spec.clock}x", *consent.terms(spec)]
        print("\n".join(head), *cases, sep="\n\n")
        return

    from chaos.engine.runner import Run, RunOptions, new_run_folder
    from chaos.report.console import ConsoleProgress, new_console, print_run
    from chaos.report.files import write_reports

    console = new_console()
    settings = RunOptions(seed, timeout, jobs, keep, command_line())
    with ConsoleProgress(console) as progress:
        with signals.raising():
            prepared = Run(spec, settings, progress)
        if prepared.shared:
            consent.ask(spec.name, [*consent.terms(spec), *cases], yes=yes)
        folder = new_run_folder(re.sub(r"\W+", "-", experiments[0].rpartition("/")[2]).strip("-")[:40], out)
        with signals.setting(settings.interrupt):
            result = prepared.execute(cases, folder)
            write_reports(folder, result)
    print_run(console, result, folder)
    if keep:
        console.print("  kept:   htcondor-chaos shell to look inside, htcondor-chaos down to remove")
    raise typer.Exit(result.exit_status)


def register(app: typer.Typer) -> None:
    app.command("run")(run)
