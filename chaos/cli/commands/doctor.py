"""`htcondor-chaos doctor`."""

import typer

from chaos.cli import options
from chaos.model.results import ExitStatus
from chaos.pool.pace import Jump, described


def doctor(pool: options.Pool = "default") -> None:
    """Say whether this machine can run a pool, and what to do if not. Changes nothing."""
    from chaos.providers import provider_of
    from chaos.providers.spec import load_pool

    spec, healthy = load_pool(pool), True
    provider = provider_of(spec)
    pace = (
        "one case at a time" if (cases := provider.side_by_side(None)) == 1 else f"{cases} cases side by side"
    )
    print(f"ok      pool {spec.name}: {spec.timers} timers {described(spec.clock)}, {pace}")
    for good, text in provider.doctor():
        healthy &= good
        print(f"{'ok     ' if good else 'PROBLEM'} {text}")
    if healthy and isinstance(spec.clock, Jump) and (why := provider.why_no_jumps()):
        healthy = not spec.clock.required
        print(f"{'ok     ' if healthy else 'PROBLEM'} the clock can't jump here: {why}")
    raise typer.Exit(ExitStatus.PASS if healthy else ExitStatus.BAD_INPUT)


def register(app: typer.Typer) -> None:
    app.command("doctor")(doctor)
