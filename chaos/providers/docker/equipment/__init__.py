"""The features that a pool of containers can have. Each module here has one subclass of `Equipment`."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from chaos.providers.docker import labels
from chaos.providers.docker.equipment.base import Equipment


@cache
def kinds() -> list[type[Equipment]]:
    """In the order of their modules' names, which is the order in which their hooks are called."""
    modules = [importlib.import_module(f"{__name__}.{one.name}") for one in pkgutil.iter_modules(__path__)]
    return [
        kind
        for module in modules
        for kind in Equipment.__subclasses__()
        if kind.__module__ == module.__name__
    ]


def added_up(configs: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    total: dict[str, Any] = {}
    for key, value in (item for config in configs for item in config.items()):
        if isinstance(value, list):
            total[key] = [*total.get(key, ()), *(one for one in value if one not in total.get(key, ()))]
        else:
            total[key] = total.get(key, {}) | value if type(value) is dict else value
    return total


def remove(tag: str) -> list[str]:
    """All of a pool, in the engine and outside it. Returns what is left."""
    for kind in kinds():
        kind.release(tag)
    return [*labels.remove(tag), *(left for kind in kinds() for left in kind.remove(tag))]
