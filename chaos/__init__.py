"""Break a real HTCondor pool on purpose and check that it ends up clean.

Experiment files import all that they need from here. The imports are lazy, to keep the command quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from chaos import moved

if TYPE_CHECKING:
    from chaos import faults, workloads
    from chaos.model.case import Promise
    from chaos.scenario import nodes, when
    from chaos.scenario.changes import PoolChange
    from chaos.scenario.experiment import Case, Experiment

__all__ = ["Case", "Experiment", "PoolChange", "Promise", "faults", "nodes", "when", "workloads"]

moved.install()

_MODULES = {
    "faults": "chaos.faults",
    "workloads": "chaos.workloads",
    "nodes": "chaos.scenario.nodes",
    "when": "chaos.scenario.when",
}
_CLASSES = {
    "Case": "chaos.scenario.experiment",
    "Experiment": "chaos.scenario.experiment",
    "PoolChange": "chaos.scenario.changes",
    "Promise": "chaos.model.case",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(_MODULES[name])
    if name in _CLASSES:
        return getattr(importlib.import_module(_CLASSES[name]), name)
    raise AttributeError(f"module 'chaos' has no attribute '{name}'", name=name)
