"""Keeps the modules of earlier releases importable under the names that they had."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

MOVED = {
    "chaos.checks.jobs": "chaos.checks.guarantees.jobs",
    "chaos.checks.queue": "chaos.checks.guarantees.queue",
    "chaos.checks.replacements": "chaos.checks.guarantees.replacements",
    "chaos.checks.processes": "chaos.checks.guarantees.processes",
    "chaos.checks.profiles": "chaos.checks.guarantees.profiles",
    "chaos.checks.allocations": "chaos.checks.guarantees.allocations",
    "chaos.checks.events": "chaos.checks.guarantees.events",
    "chaos.checks.dag": "chaos.checks.guarantees.dag",
    "chaos.checks.daemons": "chaos.checks.guarantees.daemons",
    "chaos.checks.daemon_logs": "chaos.checks.guarantees.daemon_logs",
    "chaos.checks.scratch": "chaos.checks.guarantees.scratch",
    "chaos.checks.accounting": "chaos.checks.guarantees.accounting",
    "chaos.checks.harness": "chaos.checks.guarantees.harness",
    "chaos.checks.event_rules": "chaos.checks.rules.event_rules",
    "chaos.checks.dag_rules": "chaos.checks.rules.dag_rules",
    "chaos.checks.trouble": "chaos.checks.rules.trouble",
    "chaos.checks.witnesses": "chaos.checks.rules.witnesses",
    "chaos.checks.proofs": "chaos.checks.rules.proofs",
    "chaos.checks.run_logs": "chaos.checks.rules.run_logs",
    "chaos.checks.snapshots": "chaos.checks.rules.snapshots",
    "chaos.checks.dedicated_claims": "chaos.checks.rules.dedicated_claims",
    "chaos.checks.lag": "chaos.checks.rules.lag",
    "chaos.checks.job_stories": "chaos.checks.account.stories",
    "chaos.logs.catalogue:known_bug": "chaos.model.known_bugs",
    "chaos.checks.recognition": "chaos.checks.known_bugs",
    "chaos.engine.comparison": "chaos.workflows.compare",
    "chaos.engine.repeats": "chaos.workflows.repeats",
    "chaos.engine.recheck": "chaos.workflows.recheck",
    "chaos.engine.audit": "chaos.workflows.audit",
    "chaos.engine.upkeep": "chaos.workflows.upkeep",
    "chaos.engine.explore": "chaos.workflows.explore",
    "chaos.engine.nightly": "chaos.workflows.nightly.run",
    "chaos.engine.nights": "chaos.workflows.nightly.folders",
    "chaos.engine.accepted": "chaos.workflows.nightly.accepted",
    "chaos.engine.upgrade": "chaos.workflows.upgrade.run",
    "chaos.engine.rolling": "chaos.workflows.upgrade.rolling",
    "chaos.engine.roll": "chaos.workflows.upgrade.one_pass",
    "chaos.engine.defaults": "chaos.workflows.upgrade.settings",
    "chaos.engine.replacing": "chaos.faults.node",
    "chaos.engine.lag": "chaos.pool.probing",
    "chaos.engine.probing": "chaos.pool.probing",
    "chaos.engine.scripted": "chaos.workflows.scripted",
    "chaos.engine.suite": "chaos.workflows.suite",
    "chaos.pool.spec": "chaos.providers.spec",
    "chaos.providers.spec:ByRole": "chaos.pool.tables",
    "chaos.providers.spec:MAX_CLOCK": "chaos.pool.tables",
    "chaos.pool.host_spec": "chaos.providers.existing.spec",
    "chaos.pool.docker.settings": "chaos.pool.settings",
    "chaos.pool.docker": "chaos.providers.docker",
    "chaos.providers.docker.pool:DockerProvider": "chaos.providers.docker.provider",
    "chaos.providers.docker.pool:side_by_side": "chaos.providers.docker.provider",
    "chaos.pool.existing": "chaos.providers.existing",
    "chaos.pool.libvirt": "chaos.providers.existing.libvirt",
    "chaos.pool.command": "chaos.providers.existing.command",
    "chaos.workloads.named_files": "chaos.workloads.copying.named_files",
    "chaos.pool.providers": "chaos.providers",
}
"""A package takes its modules with it, unless they have a row of their own.

`module:name` is a function, class or constant that has left that module, by its present name, for the
one given.
"""


def _new_name(name: str) -> str | None:
    package, _, module = name.rpartition(".")
    return MOVED.get(name) or (f"{MOVED[package]}.{module}" if package in MOVED else None)


_SPLIT = {key.partition(":")[0] for key in MOVED if ":" in key}


class _Forwarding(SourceFileLoader):
    """Loads a module that still answers for the names that have left it."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)

        def find(name: str) -> object:
            if home := MOVED.get(f"{self.name}:{name}"):
                return getattr(importlib.import_module(home), name)
            raise AttributeError(f"module '{self.name}' has no attribute '{name}'", name=name, obj=module)

        vars(module)["__getattr__"] = find


class OldNames:
    """Gives the very same module for both names, so that classes and patches are shared."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _SPLIT and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _Forwarding(name, spec.origin)
            return spec
        new = _new_name(name)
        return ModuleSpec(name, self, loader_state=new) if new else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)
