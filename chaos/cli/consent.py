"""Asks before a run touches machines that the harness didn't make."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from chaos.model.errors import InputError

if TYPE_CHECKING:
    from chaos.providers.spec import PoolSpec


def terms(spec: "PoolSpec") -> list[str]:
    """What may be done to each existing machine."""
    from chaos.providers import provider_of

    return provider_of(spec).terms()


def obtain(spec: "PoolSpec", plan: Sequence[object], *, yes: bool) -> None:
    """Asks, unless the harness makes the pool's machines itself."""
    from chaos.providers import provider_of

    if provider_of(spec).shared:
        ask(spec.name, [*terms(spec), *plan], yes=yes)


def ask(pool: str, plan: Sequence[object], *, yes: bool) -> None:
    print(f"The plan for the existing machines of pool {pool}:", *plan, "", sep="\n")
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(
            f"Pool {pool} has existing machines, and there is no terminal to ask on. Pass --yes."
        )
    try:
        answer = input("Go ahead? [y/N] ")
    except (EOFError, KeyboardInterrupt):
        answer = ""
    if answer.strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was run.")
