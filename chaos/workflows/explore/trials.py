"""Runs the plans that shrinking asks for, each batch as an ordinary run in a folder of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chaos.engine.plan import PlannedCase
from chaos.engine.runner import Listener, Run, RunOptions
from chaos.model.evidence import Evidence
from chaos.model.results import CaseResult
from chaos.providers.spec import PoolSpec
from chaos.scenario.experiment import Case
from chaos.workflows.explore.signatures import errors_of


@dataclass(frozen=True)
class _Tried:
    case: Case
    result: CaseResult
    folder: Path


class Trials:
    def __init__(self, spec: PoolSpec, options: RunOptions, listener: Listener, folder: Path) -> None:
        self.left_behind: list[str] = []
        self._spec, self._options, self._listener, self._folder = spec, options, listener, folder
        self._tried: list[_Tried] = []

    def __call__(self, cases: Sequence[Case], *, clock: int | None = None) -> Sequence[CaseResult]:
        first = len(self._tried) + 1
        planned = [PlannedCase(f"trial[{number}]", case) for number, case in enumerate(cases, first)]
        spec = self._spec.model_copy(update={"clock": clock or self._spec.clock})
        folder = self._folder / f"trials-{first:03}"
        run = Run(spec, self._options, self._listener).execute(planned, folder)
        self.left_behind += run.left_behind
        self._tried += [_Tried(case, result, folder) for case, result in zip(cases, run.cases, strict=True)]
        return run.cases

    def latest_failure(self, case: Case, signature: str) -> tuple[CaseResult, Evidence]:
        tried = next(t for t in reversed(self._tried) if t.case == case and signature in errors_of(t.result))
        return tried.result, Evidence.load(tried.folder / str(tried.result.evidence))
