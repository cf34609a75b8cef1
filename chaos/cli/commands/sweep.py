"""`htcondor-chaos sweep`."""

import shlex
import time
from dataclasses import replace
from typing import Annotated

import typer

from chaos.cli import completion, options, signals
from chaos.cli.running import command_line
from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.results import ExitStatus


def sweep(
    experiment: Annotated[
        str,
        typer.Argument(
            metavar="EXPERIMENT",
            help="A name, one case as 'name[case]', or a file.",
            autocompletion=completion.experiments,
        ),
    ],
    daemon: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this daemon's points. Repeatable.")
    ] = None,
    budget: options.Budget = 600,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Try only the Ith of N shares.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Record the points and list them, but crash nothing.")
    ] = False,
    out: options.Out = None,
    durable: Annotated[bool, typer.Option("--durable", help="Only the writes to files that last.")] = False,
    match: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Only points whose id or name has this. Repeatable."),
    ] = None,
    recovery: Annotated[bool, typer.Option(help="Also try points that only a first crash leads to.")] = True,
    action: Annotated[
        str, typer.Option(metavar="WHAT", help="kill, pause, power_cut, ENOSPC, EIO or short_write.")
    ] = "kill",
    after: Annotated[bool, typer.Option("--after", help="Act just after each call, not before.")] = False,
    nth: Annotated[
        int, typer.Option(metavar="N", min=1, max=10**6, help="Act at each point's Nth pass.")
    ] = 1,
    pool: options.Pool = "default",
    site: options.Site = None,
    config_dir: options.ConfigDir = None,
    parameters: options.Parameters = None,
    submit: options.Submit = None,
    dag: options.Dag = None,
    copy: options.Copy = None,
    expect: options.Expect = None,
    timeout: options.Timeout = None,
    clock: options.Clock = None,
    timers: options.Timers = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Crash each daemon at each of its writes, one case a point. With the same --out, it resumes."""
    from chaos.engine.plan import plan
    from chaos.engine.resuming import plan_terms
    from chaos.engine.runner import Run, RunOptions, new_run_folder
    from chaos.providers import provider_of
    from chaos.providers.spec import load_pool
    from chaos.report.console import new_console, print_run, print_signatures, print_verdict
    from chaos.report.files import write_reports
    from chaos.report.sweep import SweepProgress, print_coverage, print_points, write_sweep_reports
    from chaos.workflows.explore.signatures import SIGNATURES_FILE, SIGNATURES_FORMAT, group
    from chaos.workflows.sweep.cases import Manner
    from chaos.workflows.sweep.course import RECORDINGS, SWEEP_FILE, Course, Scope

    deadline = time.monotonic() + budget
    manner, scope = Manner(action, after, nth), Scope(daemon or (), shard, durable, match or (), recovery)
    spec = load_pool(pool, clock=clock, timers=timers and timers.value, site=site, config_dir=config_dir)
    if provider_of(spec).shared:
        raise InputError(
            f"Pool {spec.name} has existing machines, and sweep needs a pool that it can make anew."
        )
    bases = plan(
        [experiment],
        parameters=parameters or (),
        submit=submit,
        dag=dag,
        copy=copy or (),
        expect=expect or (),
    )
    terms = plan_terms(bases, shard) | {"choice of points": f"{manner} {replace(scope, shard=None)}"}
    console, settings = new_console(), RunOptions(seed, timeout, jobs, command=command_line(), terms=terms)
    progress = SweepProgress(console)
    with progress:
        with signals.raising():
            run = Run(spec, settings, progress)
        folder = out if out and (out / SWEEP_FILE).is_file() else new_run_folder("sweep", out)
        course = Course(folder, spec, bases, manner, scope)
        with signals.setting(settings.interrupt):
            if not course.recorded:
                console.print("Recording the points, with no crash.")
                recorded = course.record(run)
                if recorded.left_behind or not course.recorded:
                    write_reports(folder / RECORDINGS, recorded)
                    print_run(console, recorded, folder / RECORDINGS)
                    console.print("Nothing was swept, since the experiment has to pass with no crash first.")
                    raise typer.Exit(recorded.exit_status or ExitStatus.INCONCLUSIVE)
            earlier = result.cases if (result := course.earlier()) else ()
            if dry_run:
                print_points(console, course.chosen)
                print_coverage(console, course.chosen, earlier)
                console.print(f"\nTo try them, leave out --dry-run and pass --out {shlex.quote(str(folder))}")
                return
            if not course.chosen:
                raise InputError(
                    f"None of the {len(course.found)} points that were recorded fits these options. "
                    "List them with --dry-run."
                )
            progress.count(lambda: course.chosen, earlier)
            result = course.sweep(run, deadline)
            groups = group(result.cases)
            stored.save(folder / SIGNATURES_FILE, {"format": SIGNATURES_FORMAT, "signatures": groups})
            write_sweep_reports(folder, result, course.found, groups)
    print_coverage(console, course.found, result.cases)
    print_signatures(console, groups, folder)
    print_verdict(console, result, folder)
    if left := len({stop.id for stop in course.chosen} - {case.id for case in result.cases}):
        console.print(
            f"  {left} points weren't tried. Go on with: {settings.command} --out {shlex.quote(str(folder))}"
        )
    raise typer.Exit(result.exit_status)


def register(app: typer.Typer) -> None:
    app.command("sweep")(sweep)
