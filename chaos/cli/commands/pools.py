"""`up`, `shell`, `down` and `heal`."""

import os
import sys
from typing import Annotated

import typer

from chaos.cli import consent, options, signals
from chaos.model.errors import InputError
from chaos.model.results import ExitStatus

_Kept = Annotated[str | None, typer.Option("--pool", metavar="TAG|NAME", help="Which kept pool.")]


def _exit_if_left(left: list[str]) -> None:
    for leftover in left:
        print(f"Still there: {leftover}", file=sys.stderr)
    if left:
        raise typer.Exit(ExitStatus.LEFT_BEHIND)


def up(
    pool: options.Pool = "default",
    clock: options.Clock = None,
    timers: options.Timers = None,
    yes: options.Yes = False,
    site: options.Site = None,
) -> None:
    """Bring a pool up and leave it running."""
    from chaos.providers.spec import load_pool
    from chaos.workflows.upkeep import bring_up, kept_pools

    spec = load_pool(pool, clock=clock, timers=timers and timers.value, site=site)
    consent.obtain(spec, ["run a canary, and stay"], yes=yes)
    with signals.raising():
        live, seconds = bring_up(spec, print)
    print(f"Pool {live.tag} ({spec.name}, {live.clock.rate}x) ran its canary after {seconds:.1f} s.")
    look = "htcondor-chaos shell, " if any(kept.shells for kept in kept_pools(live.tag)) else ""
    print(f"Nodes: {', '.join(node.name for node in live.nodes)}. Next: {look}htcondor-chaos down")


def shell(
    node: Annotated[str, typer.Argument(help="cm, ap, ep1, ...")] = "ap",
    command: Annotated[list[str] | None, typer.Argument(help="After --, a command to run instead.")] = None,
    pool: _Kept = None,
    root: Annotated[bool, typer.Option("--root", help="Be root on the access point too.")] = False,
) -> None:
    """Open a shell on a node of a kept pool: as the submitting user on the access point, else as root."""
    from chaos.workflows.upkeep import shell_command

    argv = shell_command(pool, node, command or (), root=root, terminal=sys.stdin.isatty())
    os.execvp(argv[0], argv)


def down(pool: _Kept = None) -> None:
    """Remove the pools that `up` and `--keep` left running."""
    from chaos.workflows import upkeep

    _exit_if_left(upkeep.down(pool, print))


def heal(
    pool: Annotated[
        str | None,
        typer.Option("--pool", metavar="FILE", help="Only the hosts or the namespace of this file."),
    ] = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="TAG", help="With --pool: a dead run from another machine.")
    ] = None,
) -> None:
    """Undo and remove what a killed harness left. Live and kept pools are spared."""
    from chaos.providers.spec import load_pool
    from chaos.workflows import upkeep

    if run and not pool:
        raise InputError("--run needs --pool, to say where to look.")
    _exit_if_left(upkeep.heal_hosts(load_pool(pool), run, print) if pool else upkeep.heal(print))
    print("Nothing is left to heal.")


def register(app: typer.Typer) -> None:
    app.command("up")(up)
    app.command("shell")(shell)
    app.command("down")(down)
    app.command("heal")(heal)
