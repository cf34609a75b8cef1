"""A run whose cases come one at a time from another test runner."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaos.engine.plan import PlannedCase
from chaos.engine.runner import Run, RunOptions, new_run_folder, new_tag, thrown_away
from chaos.engine.session import Session
from chaos.model.case import CaseRecord
from chaos.model.findings import Verdict
from chaos.model.results import CaseResult, RunResult
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.scenario.expectations import Expectations, checks_of, probes_of
from chaos.scenario.promises import AnyPromise


class Suite(Run):
    def __init__(self, spec: PoolSpec, options: RunOptions, out: Path | None) -> None:
        super().__init__(spec, options)
        self.folder = new_run_folder("pytest", out).resolve()  # a test may change the working folder
        self.result: RunResult = self.execute([], self.folder)

    def _repetition(self, name: str) -> int:
        return 1 + sum(case.id == name for case in self.result.cases)

    def run(self, planned: PlannedCase) -> CaseResult:
        planned = replace(planned, repetition=self._repetition(planned.id))
        self.result = self.execute([planned], self.folder, self.result)
        if self.result.interrupted:
            raise KeyboardInterrupt
        return self.result.cases[-1]

    def open(
        self,
        name: str,
        description: str,
        change: PoolChange,
        promises: Sequence[AnyPromise],
        checks: Sequence[Any] = (),
        probes: Mapping[str, Any] | None = None,
    ) -> Session:
        """Raises Unsupported if the pool can't make the change. Otherwise `close` is due."""
        tag, spec = new_tag(), self._spec
        expected = Expectations(promises, checks_of(checks), probes_of(probes or {}))
        pool = self._provider.pool(tag, change)
        record = CaseRecord(name, tag, description=description, pool=spec.name, timers=spec.timers)
        words = re.sub(r"[^\w.]+", "-", name.rpartition("::")[2])[:60].strip("-.")
        return Session(
            pool,
            self.folder / f"{words}-{tag}",
            record,
            seed=f"{self._options.seed}/{name}",
            expectations=expected,
        )

    def close(self, session: Session, *, skipped: str | None = None) -> CaseResult:
        result = session.close()
        if skipped is not None and result.verdict is not Verdict.FAIL:
            result = replace(result, verdict=Verdict.SKIPPED, reason=skipped, findings=())
        if disturbance := session.pool.disturbance:
            result = thrown_away(result.id, session.recorder.folder, session.pool.tag, disturbance)
        self._left_behind += session.left_behind
        cases = (*self.result.cases, replace(result, repetition=self._repetition(result.id)))
        seconds = self.result.wall_seconds + result.wall_seconds
        self.result = self.execute([], self.folder, replace(self.result, cases=cases, wall_seconds=seconds))
        return result
