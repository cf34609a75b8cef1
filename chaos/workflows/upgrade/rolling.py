"""Upgrades a live pool node by node under running jobs, and takes it back again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from chaos.engine.plan import PlannedCase
from chaos.engine.runner import Listener, Run, RunOptions
from chaos.engine.session import Session
from chaos.faults.node import Draining
from chaos.model import stored
from chaos.model.case import Role
from chaos.model.errors import InputError, Unsupported, nearest
from chaos.model.results import RESULT_FILE, RunResult
from chaos.pool.release import Release
from chaos.pool.tables import BaseSpec
from chaos.providers import provider_of
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from chaos.workflows.upgrade.one_pass import JOBS, WORKLOADS, Roll

FORWARD, BACK = "rolling_upgrade[forward]", "rolling_upgrade[back]"
_DESCRIPTIONS = {
    FORWARD: "The nodes are upgraded one by one under running jobs, and the mixed pool takes a fault.",
    BACK: "A pool that has been upgraded goes back to the old version node by node, under running jobs.",
}
_LEASE_WALL_SECONDS = 90
"""It takes real time to replace the access point, and the jobs' lease has to outlast that."""


@dataclass(frozen=True)
class Procedure:
    order: Sequence[Role] = (Role.MANAGER, Role.SUBMIT, Role.EXECUTE)
    drain: Draining = "graceful"
    way_back: Literal["try", "require", "skip"] = "try"
    """Only with `require` does its verdict count towards the exit status."""

    def __str__(self) -> str:
        back = ", and then the way back" if self.way_back != "skip" else ""
        return f"A rolling upgrade in the order {', '.join(self.order)}, with drain {self.drain}{back}"


def parse_order(text: str) -> list[Role]:
    words, roles = [word.strip().lower() for word in text.split(",")], [role.value for role in Role]
    for word in words:
        if word not in roles:
            raise InputError(f"--order: there is no role '{word}'. {nearest(word, roles)}")
    if sorted(words) != sorted(roles):
        raise InputError(f"--order: name each role once, such as {','.join(roles)}.")
    return [Role(word) for word in words]


def _case(spec: BaseSpec) -> Case:
    cpus = JOBS if spec.shape.cpus < JOBS else None
    lease = max(300, _LEASE_WALL_SECONDS * spec.clock)
    return Case(WORKLOADS, pool=PoolChange(execute_nodes=2, cpus=cpus, lease=lease))


def _release(spec: PoolSpec, listener: Listener) -> Release:
    if release := provider_of(spec, listener.progress).release():
        return release
    raise InputError(f"Pool {spec.name} has existing machines, which can't be replaced. Pass --no-rolling.")


class RollingRun(Run):
    """Each direction is a case in a pool of its own, so that each ends with finished jobs and every check."""

    def __init__(
        self, old: PoolSpec, new: PoolSpec, procedure: Procedure, options: RunOptions, listener: Listener
    ) -> None:
        # The nodes of one pool share one clock.
        old, new = (spec.model_copy(update={"clock": min(old.clock, new.clock)}) for spec in (old, new))
        super().__init__(old, options, listener)
        self._old, self._new = (_release(spec, listener) for spec in (old, new))
        self._procedure = procedure
        self._versions: set[str] = set()

    def roll(self, direction: str, repetition: int, folder: Path, earlier: RunResult | None) -> RunResult:
        planned = PlannedCase(direction, _case(self._old.spec), _DESCRIPTIONS[direction], repetition)
        result = self.execute([planned], folder, earlier)
        both = tuple(sorted(self._versions))
        result = replace(result, cases=tuple(replace(case, condor_versions=both) for case in result.cases))
        stored.save(folder / RESULT_FILE, result)
        return result

    def conduct(self, session: Session, planned: PlannedCase) -> None:
        session.recorder.update(plan={})  # it lacks the steps, so a replay would pass for nothing
        session.begin(timeout=self._options.timeout)
        roll, procedure = Roll(session, self._versions, self._options.timeout), self._procedure
        if planned.id == BACK:
            roll.at_once(self._new)
        with session.recorder.phase("submit"):
            for workload in planned.workloads:
                session.work.submit(workload)
        if sum(int(ad.get("Cpus", 1)) for ad in session.work.slots) <= JOBS:
            raise Unsupported(
                f"a rolling upgrade needs {JOBS + 1} cores: one for each job and for the canary"
            )
        if planned.id == BACK:
            roll.over(procedure.order[::-1], self._old, procedure.drain, with_fault=False)
        else:
            roll.over(procedure.order, self._new, procedure.drain, with_fault=True)
        session.finish()
