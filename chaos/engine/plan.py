"""Turns the command line's names and options into the list of cases to run. It touches no pool."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from chaos.checks.own import name_of
from chaos.engine.discovery import ExperimentFile, load_experiment, locate
from chaos.faults.base import Fault
from chaos.model.errors import InputError, nearest
from chaos.scenario.experiment import Case
from chaos.scenario.recurring import unrolled
from chaos.workloads.base import Workload
from chaos.workloads.own import DagFile, SubmitFile, own_workloads
from chaos.workloads.parameters import Parameter, require_use


def _folder_name(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.")


@dataclass(frozen=True)
class PlannedCase:
    id: str
    case: Case
    description: str = ""
    repetition: int = 1

    @property
    def workloads(self) -> Sequence[Workload]:
        return cast(Sequence[Workload], self.case.workloads)

    @property
    def steps(self) -> Sequence[Fault]:
        return cast(Sequence[Fault], self.case.steps)

    @property
    def folder_name(self) -> str:
        name = _folder_name(self.id)
        if len(data := name.encode()) > 200:  # more than a file system takes
            name = f"{data[:190].decode(errors='ignore')}-{zlib.crc32(data):08x}"
        return name if self.repetition == 1 else f"{name}-{self.repetition}"

    def __str__(self) -> str:
        lines = [self.id]
        for workload in self.workloads:
            lines += [f"  submit {workload}", *(f"    {line}" for line in workload.details())]
        for number, step in enumerate(self.steps, 1):
            lines.append(f"  {number}. {step}; when: {step.when}; until: {step.until}")
        if self.case.promises:
            lines.append(f"  promises: {', '.join(map(str, self.case.promises))}")
        if self.case.checks:
            lines.append(f"  checks: {', '.join(map(name_of, self.case.checks))}")
        return "\n".join(lines)


def _chosen(selection: str) -> Iterator[tuple[ExperimentFile, str]]:
    match = re.fullmatch(r"(.+)\[(.*)\]", selection)
    name, wanted = (match[1], match[2]) if match else (selection, None)
    files = [load_experiment(path) for path in locate(name)]
    cases = [(file, case) for file in files for case in file.experiment.cases]
    if wanted is not None and all(case != wanted for _, case in cases):
        raise InputError(f"{name} has no case '{wanted}'. {nearest(wanted, {case for _, case in cases})}")
    yield from ((file, case) for file, case in cases if wanted in (None, case))


def _labelled(own: Sequence[SubmitFile | DagFile]) -> dict[str, Workload]:
    """By kind, or by file name where there are several of a kind. No two labels share a folder name."""
    labelled: dict[str, Workload] = {}
    for workload in own:
        alone = sum(other.kind == workload.kind for other in own) == 1
        label = name = workload.kind if alone else Path(workload.path).name
        copy = 1
        while _folder_name(label).lower() in (_folder_name(other).lower() for other in labelled):
            label = f"{name}~copy{(copy := copy + 1)}"
        labelled[label] = workload
    return labelled


def _with_own(name: str, case: Case, own: Mapping[str, Workload]) -> Iterator[tuple[str, Case]]:
    """Cases that differ only in their workload become one case, and so get one name."""
    if not own:
        yield name, case
    kind = re.search(r"\b(vanilla|parallel|dag)(-\d+)?$", name)
    for label, workload in own.items():
        renamed = name[: kind.start()] + label if kind else f"{name}-{label}" if len(own) > 1 else name
        yield renamed, replace(case, workloads=[workload])


def _paths(given: str | Sequence[str] | None) -> Sequence[str]:
    return [given] if isinstance(given, str) else given or ()


def plan(
    selections: Sequence[str],
    *,
    parameters: Sequence[str] = (),
    submit: str | Sequence[str] | None = None,
    dag: str | Sequence[str] | None = None,
    copy: Sequence[str] = (),
    expect: Sequence[str] = (),
    repeat: int = 1,
    shard: str | None = None,
) -> list[PlannedCase]:
    settings = [Parameter.parse(text) for text in parameters]
    own = _labelled(own_workloads(_paths(submit), _paths(dag), copy, expect))
    cases: dict[str, PlannedCase] = {}
    paths: dict[str, str] = {}
    for file, original in (chosen for selection in selections for chosen in _chosen(selection)):
        if paths.setdefault(file.name, str(file.path.resolve())) != str(file.path.resolve()):
            raise InputError(f"{file.path} and {paths[file.name]} have the same name. Rename one.")
        for name, case in _with_own(original, file.experiment.cases[original], own):
            cases.setdefault(
                f"{file.name}[{name}]", PlannedCase(f"{file.name}[{name}]", case, file.description)
            )
    require_use(settings, [workload for planned in cases.values() for workload in planned.workloads])
    tuned = [_tuned(planned, settings) for planned in cases.values()]
    return share([replace(p, repetition=n + 1) for n in range(repeat) for p in tuned], shard)


def _tuned(planned: PlannedCase, settings: Sequence[Parameter]) -> PlannedCase:
    workloads = list(planned.workloads)
    for setting in settings:
        workloads = [setting.apply(workload) for workload in workloads]
    try:
        steps = unrolled(planned.steps, max(getattr(workload, "span", 0) for workload in workloads))
    except InputError as error:
        raise InputError(f"{planned.id}: {error}") from None
    return replace(planned, case=replace(planned.case, workloads=workloads, steps=steps))


def share(cases: list[PlannedCase], shard: str | None) -> list[PlannedCase]:
    if shard is None:
        return cases
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard {shard}: write it as I/N with I from 1 to N, such as 2/4.")
    return cases[int(match[1]) - 1 :: int(match[2])]
