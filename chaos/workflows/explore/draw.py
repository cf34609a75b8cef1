"""Draws plans from a seed. Nothing here knows of any bug: every choice is uniform over what is possible."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from chaos import faults, workloads
from chaos.faults.base import Fault
from chaos.scenario import when
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from chaos.scenario.when import Trigger
from chaos.workflows.explore.menu import Scene, Step, coin, draw_step
from chaos.workloads.base import Workload

MOST_FAULTS = 6
_LONGEST = 90
"""Seconds that a fault may last, which is more than the shortest leases."""
_MOMENT_MISSED = 20
"""A moment that hasn't come after this many seconds is given up, and the fault lands anyway."""
_JOBS_FINISH = 5
_TRANSFER = 4 << 20
"""Enough for a transfer to be caught in progress."""
_AT_A_TIME = 3
_RARELY = 1 / 8
"""How often a plan has each feature of a topology. They add up, and each makes a case dearer."""


@dataclass(frozen=True)
class Sketch:
    """A plan as its seeds, one for each part, so that one part can be drawn again and the rest kept."""

    work: int
    pool: int
    steps: tuple[int, ...]

    @classmethod
    def draw(cls, dice: Random) -> "Sketch":
        work, pool, *steps = (dice.getrandbits(32) for _ in range(2 + dice.randint(1, MOST_FAULTS)))
        return cls(work, pool, tuple(steps))

    def vary(self, dice: Random) -> "Sketch":
        """The same plan with one part changed or added."""
        fresh, at = dice.getrandbits(32), dice.randrange(len(self.steps))
        before, after = self.steps[:at], self.steps[at + 1 :]
        choices = [replace(self, work=fresh), replace(self, pool=fresh)]
        choices += [replace(self, steps=(*before, fresh, *after))]
        if len(self.steps) < MOST_FAULTS:
            choices += 2 * [replace(self, steps=(*before, self.steps[at], fresh, *after))]
        return dice.choice(choices)

    def case(self, *, topologies: bool = True) -> Case:
        """Without `topologies`, the pool keeps its nodes and their ways to each other, as a site's must."""
        others, pool = _other_workloads(Random(self.work)), _pool(Random(self.pool), topologies=topologies)
        dags = [work for work in others if isinstance(work, workloads.Dag)]
        steps: list[Step] = []
        for number, seed in enumerate(self.steps, 1):
            if number == 1 and any(dag.stalled_script for dag in dags):
                steps.append(Step(faults.KillScript()))
                continue
            dag = any(not any(_may_end(dag, step.fault) for step in steps) for dag in dags)
            steps.append(_timed(Random(seed), steps, Scene(pool, dag, last=number == len(self.steps))))
        chosen = [step.fault for step in steps]
        return Case([_supply(chosen), *others], chosen, pool)


def _may_end(dag: workloads.Dag, fault: Fault) -> bool:
    if isinstance(fault, faults.CrashDaemon):
        return fault.daemon == "dagman"
    if isinstance(fault, faults.KillScript | faults.Remove | faults.CrashJob):
        return not (dag.retries and isinstance(fault, faults.KillScript))
    return isinstance(fault, faults.RemoveDag)


def _other_workloads(dice: Random) -> list[Workload]:
    shape, scripts = dice.choice(("chain", "diamond", "fanout")), coin(dice)
    stalled = dice.choice(("", "", "PRE", "POST")) if scripts else ""
    serial = [
        workloads.Vanilla(1, shared=True),
        workloads.UrlInput(1),
        workloads.Spooled(1),
        workloads.Checkpointing(1),
        workloads.Gpu(1),
    ]
    possible = [
        workloads.Parallel(ranks=dice.randint(1, 2), procs=dice.randint(1, 2)),
        workloads.Dag(shape, dice.randint(3, 4), dice.randint(0, 1), scripts, stalled_script=stalled),
        dice.choice(serial),
    ]
    return [workload for workload in possible if dice.random() < 1 / 3]


def _supply(steps: Sequence[Fault]) -> Workload:
    """Jobs that materialize as others end, so that every step has live work to hit."""
    ending = sum(isinstance(step, faults.Remove | faults.CrashJob) for step in steps[:-1])
    leaving = sum(_mentions(step.when, when.job_exiting(), when.job_transferring_output()) for step in steps)
    jobs = _AT_A_TIME * (1 + ending) + leaving
    moments = when.job_transferring_input(), when.job_transferring_output()
    incoming, outgoing = (any(_mentions(step.when, moment) for step in steps) for moment in moments)
    return workloads.Vanilla(
        jobs,
        _AT_A_TIME if jobs > _AT_A_TIME else 0,
        input_size=_TRANSFER if incoming else 1024,
        output_size=_TRANSFER if outgoing else 1024,
    )


def _mentions(trigger: Trigger, *wanted: Trigger) -> bool:
    return any(part in wanted for part in trigger.parts())


def _pool(dice: Random, *, topologies: bool) -> PoolChange:
    def rarely(*, allowed: bool = True) -> bool:
        return dice.random() < _RARELY and allowed

    first_cluster = f"SCHEDD_CLUSTER_INITIAL_VALUE = {dice.randrange(1, 1 << 20)}"
    return PoolChange(
        config={"submit": first_cluster} if coin(dice) else {},
        run_accounts=coin(dice),
        slots=dice.choice(("static", "partitionable")),
        lease=dice.choice((0, 60, 120)),
        managers=1 + rarely(allowed=topologies),
        access_points=1 + rarely(allowed=topologies),
        schedd_failover=rarely(allowed=topologies),
        ccb=rarely(allowed=topologies),
        flocking=rarely(allowed=topologies),
        shared_file_system=rarely() or None,
        fsync=rarely() or None,
        cgroups=rarely(),
        packaged_unit=rarely(),
    )


def _moment(dice: Random, earlier: Sequence[Step], running: Trigger) -> Trigger:
    """Right after the step before, which catches jobs that are suspended or being removed, or a later one."""
    moments: list[Callable[[], Trigger]] = [when.job_transferring_output, when.job_exiting, when.job_started]
    moments += [when.job_matched, when.job_transferring_input]
    if not earlier:
        return dice.choice([running, *(m() | when.after(_MOMENT_MISSED) for m in moments)])
    moments.append(when.job_reconnecting)
    if getattr(earlier[-1].fault, "daemon", "") in ("dagman", "schedd"):
        moments.append(when.dagman_recovering)
    return when.now() if coin(dice) else dice.choice(moments)() | when.after(_MOMENT_MISSED)


def _timed(dice: Random, earlier: Sequence[Step], scene: Scene) -> Step:
    step = draw_step(dice, scene)
    # An earlier step may have ended a workload, and `jobs_running` would wait for its jobs too.
    running = when.pool_calm() if earlier else when.jobs_running()
    # A script is killed before any job runs.
    earlier = [one for one in earlier if not isinstance(one.fault, faults.KillScript)]
    seconds = round(math.exp(dice.uniform(math.log(2), math.log(_LONGEST))))
    moment = _moment(dice, earlier, running)
    if not step.forced:
        # A command needs daemons that answer, and jobs that run.
        moment = running
    until: Trigger = when.after(seconds) if step.lasts else when.now()
    if step.opens_gate:
        until = when.gate_open().then(when.after(_JOBS_FINISH + seconds))
    fault = replace(step.fault, when=moment, until=until)
    return replace(step, fault=fault)
