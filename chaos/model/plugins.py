"""Faults and checks that installed packages offer through entry points."""

from importlib.metadata import entry_points
from typing import Any

from chaos.model.errors import InputError, nearest

FAULTS = "htcondor_chaos.faults"
CHECKS = "htcondor_chaos.checks"


def names(group: str) -> set[str]:
    return entry_points(group=group).names


def load(group: str, name: str) -> Any:
    offered = entry_points(group=group, name=name)
    sources = sorted({one.value for one in offered})
    if not sources:
        raise InputError(f"no installed package offers '{name}' in {group}. {nearest(name, names(group))}")
    if sources[1:]:
        raise InputError(
            f"'{name}' in {group} is both {' and '.join(sources)}. Uninstall one of the packages"
        )
    try:
        return offered[name].load()
    except Exception as error:
        raise InputError(f"{sources[0]}, which offers '{name}', can't be loaded: {error!r}") from None
