"""`htcondor-chaos explore`."""

from functools import partial
from typing import Annotated

import typer

from chaos.cli import options
from chaos.cli.running import command_line, run_cases
from chaos.model import stored
from chaos.model.errors import InputError


def explore(
    pool: options.Pool = "default",
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same first plans.")] = 0,
    budget: options.Budget = 600,
    out: options.Out = None,
    clock: options.Clock = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the first plans and start nothing.")
    ] = False,
    site: options.Site = None,
    resume: options.Resume = False,
) -> None:
    """Search for failures with plans drawn from a seed."""
    from chaos.engine.runner import RunOptions
    from chaos.providers import provider_of
    from chaos.providers.spec import load_pool
    from chaos.report.console import new_console, print_signatures, print_verdict
    from chaos.workflows.explore.search import Search, first_plans
    from chaos.workflows.explore.signatures import SIGNATURES_FILE, SIGNATURES_FORMAT, group

    spec = load_pool(pool, clock=clock, site=site)
    if provider_of(spec).shared:
        raise InputError(
            f"Pool {spec.name} has existing machines, and explore needs a pool that it can make anew."
        )
    if dry_run:
        print(*first_plans(seed, topologies=not spec.site), sep="\n\n")
        return
    console, settings = new_console(), RunOptions(seed, timeout, jobs, command=command_line(), resume=resume)
    search = partial(Search, seed, budget, topologies=not spec.site, points=not spec.kubernetes)
    result, folder = run_cases(spec, [], settings, label="explore", out=out, search=search)
    groups = group(result.cases)
    stored.save(folder / SIGNATURES_FILE, {"format": SIGNATURES_FORMAT, "signatures": groups})
    print_signatures(console, groups, folder)
    print_verdict(console, result, folder)
    raise typer.Exit(result.exit_status)


def register(app: typer.Typer) -> None:
    app.command("explore")(explore)
