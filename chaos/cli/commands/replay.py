"""`htcondor-chaos replay`."""

from dataclasses import replace
from typing import Annotated

import typer

from chaos.cli import options
from chaos.cli.running import command_line, run_cases
from chaos.pool import pace


def replay(
    run: options.StoredRun,
    case: options.StoredCase = None,
    repeat: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Run each plan N times.")] = 3,
    pool: options.OtherPool = None,
    clock: options.Clock = None,
    out: options.Out = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    yes: options.Yes = False,
) -> None:
    """Run the recorded plans of a run's failed cases again, and count how often they fail the same way."""
    from chaos.engine.runner import RunOptions
    from chaos.report.console import new_console, print_verdict
    from chaos.workflows.explore.recorded import recorded_cases
    from chaos.workflows.explore.signatures import errors_of

    recorded = recorded_cases(run, case)
    # A case that needs real time records a rate of 1, which says nothing of the others.
    spec = max(recorded, key=lambda one: (one.evidence.case.jumping, one.evidence.case.clock)).pool(
        pool, clock
    )
    cases = [replace(one.planned(), repetition=n + 1) for one in recorded for n in range(repeat)]
    console, settings = new_console(), RunOptions(recorded[0].run.seed, timeout, jobs, command=command_line())
    result, folder = run_cases(spec, cases, settings, label="replay", out=out, yes=yes)
    for one in recorded:
        again = [other for other in result.cases if other.id == one.result.id]
        console.print(f"\n{one.result.id}, {pace.described(spec.clock)} on {spec.name}:")
        for signature in errors_of(one.result):
            times = sum(signature in errors_of(other) for other in again)
            console.print(f"  failed the same way {times} of {len(again)} times: {signature}")
        console.print(f"  it was: {one.result.verdict}; now: {', '.join(other.verdict for other in again)}")
    print_verdict(console, result, folder)
    raise typer.Exit(result.exit_status)


def register(app: typer.Typer) -> None:
    app.command("replay")(replay)
