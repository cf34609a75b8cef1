"""Finds the cases of a stored run, and rebuilds the plans that they recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any

from chaos import faults, workloads
from chaos.engine.plan import PlannedCase
from chaos.model import plugins
from chaos.model.case import Promise, Role
from chaos.model.errors import InputError, nearest
from chaos.model.evidence import CASE_FILE, Evidence
from chaos.model.findings import Verdict
from chaos.model.results import RESULT_FILE, CaseResult, RunResult
from chaos.pool import pace
from chaos.providers import provider_of
from chaos.providers.spec import PoolSpec, load_pool, with_folders
from chaos.scenario import changes, expectations, experiment, nodes, promises, trigger, when
from chaos.workflows.recheck import recheck

# Only these can be built, whatever a stored file names.
_CLASSES: dict[str, Any] = {
    name: value
    for module in (faults, workloads, changes, expectations, experiment, nodes, promises, trigger, when)
    for name, value in vars(module).items()
    if isinstance(value, type) and is_dataclass(value)
}


def from_data(data: Any) -> Any:
    """The reverse of `as_data`."""
    if isinstance(data, list):
        return tuple(map(from_data, data))
    if not isinstance(data, Mapping):
        return data
    values = {key: from_data(value) for key, value in data.items() if key != "class"}
    if "class" not in data:
        return values
    module, _, name = data["class"].rpartition(".")
    if not module.startswith("chaos.") and name in plugins.names(plugins.FAULTS):
        return plugins.load(plugins.FAULTS, name)(**values)
    if absent := set(values.get("checks", ()) if name == "Case" else ()) - plugins.names(plugins.CHECKS):
        name, module = f"the check {min(absent)}", ""
    if not module.startswith("chaos.") or name not in _CLASSES:
        raise InputError(f"it uses {name}, which its experiment file defines. Run that file again instead")
    if "promises" in values:
        values["promises"] = tuple(
            Promise(one) if isinstance(one, str) else one for one in values["promises"]
        )
    if values.get("role") and name == "Selector":
        values["role"] = Role(values["role"])
    return _CLASSES[name](**values)


@dataclass(frozen=True)
class Recorded:
    result: CaseResult
    evidence: Evidence
    run: RunResult

    def planned(self) -> PlannedCase:
        record = self.evidence.case
        try:
            case = from_data(record.plan)
            if not isinstance(case, experiment.Case):
                raise InputError("it records no plan")
        except (InputError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{self.evidence.folder / CASE_FILE}: can't be run again: {error}.") from None
        return PlannedCase(record.id, case, record.description)

    def pool(self, name: str | None, clock: int | None) -> PoolSpec:
        """The pool that it ran on, unless `name` or `clock` say otherwise."""
        record = self.evidence.case
        site, config_dir = (Path(path) if path else None for path in (self.run.site, self.run.config_dir))
        if name is not None:
            other = load_pool(name, clock=clock)
            brings_own = provider_of(other).shared or other.site or other.config_dirs.all
            return other if brings_own else with_folders(other, site, config_dir)
        source = self.run.pool_source or record.pool
        return load_pool(
            source,
            clock=clock or (pace.Jump(1) if record.jumping else int(record.clock)),
            timers=record.timers,
            site=site,
            config_dir=config_dir,
        )


def recorded_cases(path: Path, wanted: str | None) -> list[Recorded]:
    """`path` is a run's folder or one case's. Without `wanted`, the cases that fail, or else all."""
    if not (path / RESULT_FILE).is_file() and not (path / CASE_FILE).is_file():
        raise InputError(f"{path}: holds no {RESULT_FILE} or {CASE_FILE}. Name a run's folder, or a case's.")
    run = recheck(path)
    cases = [case for case in run.cases if case.evidence and (path / case.evidence / CASE_FILE).is_file()]
    if wanted is not None:
        names = {case.id for case in cases}
        cases = [case for case in cases if wanted in (case.id, case.evidence)]
        if not cases:
            raise InputError(f"{path}: has no case '{wanted}'. {nearest(wanted, names)}")
    if not cases:
        raise InputError(f"{path}: none of its cases was run, so there is no plan to run again.")
    if not (path / RESULT_FILE).is_file() and (path.resolve().parent / RESULT_FILE).is_file():
        run = RunResult.load(path.resolve().parent)
    chosen = [case for case in cases if case.verdict is Verdict.FAIL] or cases
    once = {case.id: case for case in reversed(chosen)}
    return [
        Recorded(case, Evidence.load(path / str(case.evidence)), run)
        for case in chosen
        if once[case.id] is case
    ]
