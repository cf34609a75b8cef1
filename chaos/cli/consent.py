"""Asks before a run touches machines that the harness didn't make."""

import sys
from collections.abc import Sequence

from chaos.model.errors import InputError


def ask(pool: str, plan: Sequence[object], *, yes: bool) -> None:
    print(f"The plan for the existing machines of pool {pool}:", *plan, "", sep="\n")
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(
            f"Pool {pool} has existing machines, and there is no terminal to ask on. Pass --yes."
        )
    if input("Go ahead? [y/N] ").strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was run.")
