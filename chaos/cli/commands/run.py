"""`htcondor-chaos run`."""

import re
from typing import Annotated

import typer

from chaos.cli import completion, consent, options
from chaos.cli.running import command_line, run_cases
from chaos.pool import pace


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
    dry_run: options.DryRun = False,
    keep: Annotated[bool, typer.Option("--keep", help="Leave each case's pool up afterwards.")] = False,
    yes: options.Yes = False,
    copy: options.Copy = None,
    expect: options.Expect = None,
    site: options.Site = None,
    config_dir: options.ConfigDir = None,
    resume: options.Resume = False,
) -> None:
    """Run experiments, each case in a pool of its own."""
    from chaos.engine.plan import plan, share
    from chaos.providers.spec import load_pool

    spec = load_pool(pool, clock=clock, timers=timers and timers.value, site=site, config_dir=config_dir)
    whole = plan(
        experiments,
        parameters=parameters or (),
        submit=submit,
        dag=dag,
        copy=copy or (),
        expect=expect or (),
        repeat=repeat,
    )
    cases = share(whole, shard)
    if dry_run:
        head = [f"Pool {spec.name}: {spec.timers} timers {pace.described(spec.clock)}", *consent.terms(spec)]
        head += [f"Site {spec.site}"] if spec.site else []
        print("\n".join(head), *cases, sep="\n\n")
        return

    from chaos.engine.resuming import plan_terms
    from chaos.engine.runner import RunOptions
    from chaos.report.console import new_console, print_run

    label = re.sub(r"\W+", "-", experiments[0].rpartition("/")[2]).strip("-")[:40]
    settings = RunOptions(
        seed, timeout, jobs, keep, command_line(), resume=resume, terms=plan_terms(whole, shard)
    )
    result, folder = run_cases(spec, cases, settings, label=label, out=out, yes=yes)
    console = new_console()
    print_run(console, result, folder)
    if keep:
        console.print("  kept:   htcondor-chaos shell to look inside, htcondor-chaos down to remove")
    raise typer.Exit(result.exit_status)


def register(app: typer.Typer) -> None:
    app.command("run")(run)
