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
from chaos.pool import pace
from chaos.pool.release import Release
from chaos.pool.tables import BaseSpec
from chaos.providers import provider_of
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from chaos.workflows.upgrade.cargo import JOBS, PARALLEL, WORKLOADS, Cargo, without_parallel
from chaos.workflows.upgrade.one_pass import Roll, Stalled
from chaos.workflows.upgrade.settings import own_settings
from chaos.workloads.base import Workload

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


def has_parallel_jobs(spec: PoolSpec) -> bool:
    """A site that runs them names a dedicated scheduler. A pool without settings stands for any site."""
    names = {setting.name.upper().rpartition(".")[2] for setting in own_settings(spec)}
    return not names or "DEDICATEDSCHEDULER" in names


def _case(spec: BaseSpec, *, parallel: bool) -> Case:
    cpus = JOBS if spec.shape.cpus < JOBS else None
    lease = max(300, _LEASE_WALL_SECONDS * spec.clock)
    workloads = [workload for workload in WORKLOADS if parallel or workload != PARALLEL]
    return Case(workloads, pool=PoolChange(execute_nodes=2, cpus=cpus, lease=lease))


def _release(spec: PoolSpec, listener: Listener) -> Release:
    if release := provider_of(spec, listener.progress).release():
        return release
    raise InputError(
        f"Pool {spec.name} has existing machines or pods, which can't be replaced. Pass --no-rolling."
    )


class RollingRun(Run):
    """Each direction is a case in a pool of its own, so that each ends with finished jobs and every check."""

    def __init__(
        self, old: PoolSpec, new: PoolSpec, procedure: Procedure, options: RunOptions, listener: Listener
    ) -> None:
        # The nodes of one pool share one clock.
        old, new = (
            spec.model_copy(update={"clock": pace.shared(old.clock, new.clock)}) for spec in (old, new)
        )
        super().__init__(old, options, listener)
        self._old, self._new = (_release(spec, listener) for spec in (old, new))
        self._procedure = procedure
        self._versions: set[str] = set()
        self._no_parallel = (
            "" if has_parallel_jobs(old) else "your configuration names no DedicatedScheduler."
        )
        self._own: list[Workload] = []
        self._own_seconds = 0.0
        self._left_out = [
            f"The rolling upgrade replaces nodes and adds none, so {key} stayed as in {old.name}."
            for key, value in old.layout.items()
            if value != new.layout[key]
        ]
        self._refusals: list[str] = []
        self.stalls = 0
        """How often the jobs didn't start, with no node replaced."""

    def carry(self, workload: Workload, pool_seconds: float) -> None:
        self._own.append(workload)
        self._own_seconds += pool_seconds

    def leave_out(self, workload: Workload, why: str) -> None:
        self._left_out.append(f"The rolling upgrade didn't carry {workload}, because {why}")

    def roll(self, direction: str, repetition: int, folder: Path, earlier: RunResult | None) -> RunResult:
        case = _case(self._old.spec, parallel=not self._no_parallel)
        gaps = [*self._left_out, *([without_parallel(self._no_parallel)] if self._no_parallel else [])]
        result = self.execute(
            [PlannedCase(direction, case, _DESCRIPTIONS[direction], repetition)], folder, earlier
        )
        *before, last = result.cases
        last = replace(
            last,
            condor_versions=tuple(sorted(self._versions)),
            not_tested=(*last.not_tested, *gaps, *self._refusals),
        )
        result = replace(result, cases=(*before, last))
        stored.save(folder / RESULT_FILE, result)
        return result

    def conduct(self, session: Session, planned: PlannedCase) -> None:
        session.recorder.update(plan={})  # it lacks the steps, so a replay would pass for nothing
        cargo, procedure = Cargo(session, self._own, self._own_seconds), self._procedure
        self._versions, self._refusals = set(), cargo.not_tested
        session.begin(timeout=self._options.timeout)
        roll = Roll(session, self._versions, self._options.timeout, cargo)
        if planned.id == BACK:
            roll.at_once(self._new)
        with session.recorder.phase("submit"):
            cargo.load(planned.workloads)
        if sum(int(ad.get("Cpus", 1)) for ad in session.work.slots) <= cargo.width:
            raise Unsupported(
                f"a rolling upgrade needs {cargo.width + 1} cores: one for each job and for the canary"
            )
        try:
            if planned.id == BACK:
                roll.over(procedure.order[::-1], self._old, procedure.drain, with_fault=False)
            else:
                roll.over(procedure.order, self._new, procedure.drain, with_fault=True)
        except Stalled as stall:
            self.stalls += 1
            if cargo.has_parallel:  # it can count as a group's usage and not as its demand
                self._no_parallel = f"the first try stalled with one. {stall}"
            raise
        session.finish()
