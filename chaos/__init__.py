"""Break a real HTCondor pool on purpose and check that it ends up clean.

Experiment files import all that they need from here. The imports are lazy, to keep the command quick.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chaos import faults, workloads
    from chaos.checks.account import Account
    from chaos.model.case import Promise, Role
    from chaos.model.evidence import Evidence
    from chaos.model.findings import Finding, Severity
    from chaos.scenario import nodes, promises, when
    from chaos.scenario.changes import PoolChange
    from chaos.scenario.expectations import Probe
    from chaos.scenario.experiment import Case, Experiment

__all__ = [
    "Account",
    "Case",
    "Evidence",
    "Experiment",
    "Finding",
    "PoolChange",
    "Probe",
    "Promise",
    "Role",
    "Severity",
    "faults",
    "nodes",
    "promises",
    "when",
    "workloads",
]


class _MovedModules:
    """pytest loads the plugin in every project on the machine, so even moved.py waits until it is needed."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if not name.startswith("chaos.") or name in ("chaos.moved", "chaos.pytest_plugin"):
            return None
        return importlib.import_module("chaos.moved").OldNames().find_spec(name, path, target)


sys.meta_path.insert(0, _MovedModules())

_MODULES = {
    "faults": "chaos.faults",
    "workloads": "chaos.workloads",
    "nodes": "chaos.scenario.nodes",
    "promises": "chaos.scenario.promises",
    "when": "chaos.scenario.when",
}
_CLASSES = {
    "Case": "chaos.scenario.experiment",
    "Experiment": "chaos.scenario.experiment",
    "PoolChange": "chaos.scenario.changes",
    "Promise": "chaos.model.case",
    "Role": "chaos.model.case",
    "Probe": "chaos.scenario.expectations",
    "Account": "chaos.checks.account",
    "Evidence": "chaos.model.evidence",
    "Finding": "chaos.model.findings",
    "Severity": "chaos.model.findings",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(_MODULES[name])
    if name in _CLASSES:
        return getattr(importlib.import_module(_CLASSES[name]), name)
    raise AttributeError(f"module 'chaos' has no attribute '{name}'", name=name)
