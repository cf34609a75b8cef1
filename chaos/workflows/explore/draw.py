"""Draws plans from a seed. Nothing here knows of any bug: every choice is uniform over what is possible."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from chaos import faults, workloads
from chaos.faults.base import Fault
from chaos.faults.children import CHILDREN
from chaos.scenario import nodes, when
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from chaos.scenario.nodes import Selector
from chaos.scenario.when import Trigger
from chaos.workloads.base import Workload

MOST_FAULTS = 6
_LONGEST = 90
"""Seconds that a fault may last, which is more than the shortest leases."""
_MOMENT_MISSED = 20
"""A moment that hasn't come after this many seconds is given up, and the fault lands anyway."""
_TRANSFER = 4 << 20
"""Enough for a transfer to be caught in progress."""
_AT_A_TIME = 3

_ON_EXECUTE = ("master", "startd", "starter", "procd", "shared_port")
_ON_SUBMIT = ("master", "schedd", "shadow", "procd", "shared_port")
_ON_MANAGER = ("master", "collector", "negotiator", "shared_port")
_LISTED = ("master", "startd", "schedd", "collector", "negotiator")


@dataclass(frozen=True)
class _Step:
    fault: Fault
    forced: bool = True
    """It needs no daemon's help, so it can land on top of any other fault."""
    lasts: bool = False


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

    def case(self) -> Case:
        others = _other_workloads(Random(self.work))
        steps: list[_Step] = []
        for seed in self.steps:
            steps.append(_timed(Random(seed), steps, dag=any(work.kind == "dag" for work in others)))
        chosen = [step.fault for step in steps]
        return Case([_supply(chosen), *others], chosen, _pool(Random(self.pool)))


def _other_workloads(dice: Random) -> list[Workload]:
    shape = dice.choice(("chain", "diamond", "fanout"))
    possible = [
        workloads.Parallel(ranks=dice.randint(1, 2), procs=dice.randint(1, 2)),
        workloads.Dag(shape, jobs=dice.randint(3, 4), retries=dice.randint(0, 1), scripts=_coin(dice)),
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


def _pool(dice: Random) -> PoolChange:
    first_cluster = f"SCHEDD_CLUSTER_INITIAL_VALUE = {dice.randrange(1, 1 << 20)}"
    return PoolChange(
        config={"submit": first_cluster} if _coin(dice) else {},
        run_accounts=_coin(dice),
        slots=dice.choice(("static", "partitionable")),
        lease=dice.choice((0, 60, 120)),
    )


def _coin(dice: Random) -> bool:
    return dice.random() < 0.5


def _daemon(dice: Random, execute: Selector, among: Sequence[str] = (), *, dag: bool) -> tuple[str, Selector]:
    places = [
        *((name, execute) for name in _ON_EXECUTE),
        *((name, nodes.access_point()) for name in (*_ON_SUBMIT, *["dagman"] * dag)),
        *((name, nodes.manager()) for name in _ON_MANAGER),
    ]
    return dice.choice([place for place in places if not among or place[0] in among])


def _fault(dice: Random, *, dag: bool) -> _Step:
    claimed, busy = nodes.claimed(), nodes.execute(busy=True)
    node = dice.choice((claimed, claimed, nodes.access_point(), nodes.manager()))
    daemon, listed = _daemon(dice, claimed, dag=dag), _daemon(dice, busy, _LISTED, dag=dag)
    children = dice.sample(CHILDREN, dice.randint(1, len(CHILDREN)))
    how, direction = dice.choice(("drop", "reject")), dice.choice(("both", "in", "out"))
    disk = dice.choice([faults.FillDisk("EXECUTE"), faults.FillDisk("SPOOL"), faults.FillDisk("LOG")])

    def asked(fault: Fault, *, lasts: bool = False) -> _Step:
        return _Step(fault, forced=False, lasts=lasts)

    # A fault that can hit many daemons is listed more than once, or each daemon would be hit too rarely.
    return dice.choice(
        [
            *4 * [_Step(faults.KillDaemon(*daemon))],
            *2 * [_Step(faults.FreezeDaemon(*daemon), lasts=True)],
            _Step(faults.CrashDaemon(*daemon)),
            _Step(faults.KeepDown(*listed, crash=True), lasts=True),
            _Step(faults.KillNode(node), lasts=True),
            _Step(faults.PauseNode(node), lasts=True),
            _Step(faults.RestartNode(node, hard=_coin(dice))),
            *2 * [_Step(faults.Partition(node, how=how, direction=direction), lasts=True)],
            _Step(disk, lasts=True),
            _Step(faults.UnwritableLog(), lasts=True),
            asked(faults.RestartDaemon(*listed, fast=True)),
            asked(faults.Reconfigure(*listed)),
            asked(faults.Suspend(), lasts=True),
            asked(faults.SuspendByPolicy(), lasts=True),
            asked(faults.Hold(), lasts=True),
            asked(faults.Drain(fast=_coin(dice)), lasts=True),
            asked(faults.Vacate()),
            asked(faults.Remove()),
            asked(faults.CrashChild(children=children)),
            asked(faults.CrashJob(children=children)),
        ]
    )


def _moment(dice: Random, earlier: Sequence[_Step]) -> Trigger:
    """Right after the step before, which catches jobs that are suspended or being removed, or a later one."""
    moments: list[Callable[[], Trigger]] = [when.job_transferring_output, when.job_exiting, when.job_started]
    moments += [when.job_matched, when.job_transferring_input]
    if not earlier:
        return dice.choice([when.jobs_running(), *(m() | when.after(_MOMENT_MISSED) for m in moments)])
    moments.append(when.job_reconnecting)
    if getattr(earlier[-1].fault, "daemon", "") in ("dagman", "schedd"):
        moments.append(when.dagman_recovering)
    return when.now() if _coin(dice) else dice.choice(moments)() | when.after(_MOMENT_MISSED)


def _timed(dice: Random, earlier: Sequence[_Step], *, dag: bool) -> _Step:
    step = _fault(dice, dag=dag)
    seconds = round(math.exp(dice.uniform(math.log(2), math.log(_LONGEST))))
    moment = _moment(dice, earlier)
    if not step.forced:
        # A command needs daemons that answer, and jobs that run.
        moment = when.pool_calm() if earlier else when.jobs_running()
    fault = replace(step.fault, when=moment, until=when.after(seconds) if step.lasts else when.now())
    return replace(step, fault=fault)
