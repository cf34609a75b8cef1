"""The faults that a plan is drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from chaos import faults
from chaos.faults.base import Fault
from chaos.faults.children import CHILDREN
from chaos.faults.files import Error, Operation
from chaos.scenario import nodes
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector

_ON_EXECUTE = ("master", "startd", "starter", "procd", "shared_port")
_ON_SUBMIT = ("master", "schedd", "shadow", "procd", "shared_port")
_ON_MANAGER = ("master", "collector", "negotiator", "shared_port")
_LISTED = ("master", "startd", "schedd", "collector", "negotiator")
_DELAYS = (50, 200, 800, 2000)
_SKEWS = (5, 45, 150, 3600)
"""Within any lease, within the longer ones, beyond all, and enough for the master to restart its daemons."""
_CALLS: tuple[tuple[str, Operation], ...] = (
    ("events.log", "write"),
    ("job*.out", "open"),
    ("job*.out", "write"),
)
_CALLS_OF_A_DAG: tuple[tuple[str, Operation], ...] = (("*.nodes.log", "any"), ("*.nodes.log", "stat"))
_ERRORS: tuple[Error, ...] = ("ESTALE", "EIO", "ENOSPC")


@dataclass(frozen=True)
class Step:
    fault: Fault
    forced: bool = True
    """It needs no daemon's help, so it can land on top of any other fault."""
    lasts: bool = False
    opens_gate: bool = False
    """It is met only by jobs that finish."""


@dataclass(frozen=True)
class Scene:
    """What there is to hit when a step's turn comes."""

    pool: PoolChange
    dag: bool
    last: bool
    """No later step needs jobs."""


def coin(dice: Random) -> bool:
    return dice.random() < 0.5


def _asked(fault: Fault, *, lasts: bool = False) -> Step:
    return Step(fault, forced=False, lasts=lasts)


def _node(dice: Random, scene: Scene) -> Selector:
    standing_by = [
        *[nodes.manager(standby=True)] * (scene.pool.managers > 1),
        *[nodes.access_point(standby=True)] * scene.pool.schedd_failover,
    ]
    return dice.choice(
        (nodes.claimed(), nodes.claimed(), nodes.access_point(), nodes.manager(), *standing_by)
    )


def _daemon(dice: Random, scene: Scene, execute: Selector, among: Sequence[str] = ()) -> tuple[str, Selector]:
    places = [
        *((name, execute) for name in _ON_EXECUTE),
        *((name, nodes.access_point()) for name in (*_ON_SUBMIT, *["dagman"] * scene.dag)),
        *((name, nodes.manager()) for name in _ON_MANAGER),
    ]
    return dice.choice([place for place in places if not among or place[0] in among])


def _of_daemons(dice: Random, scene: Scene) -> list[Step]:
    busy = nodes.execute(busy=True)
    daemon, listed = _daemon(dice, scene, nodes.claimed()), _daemon(dice, scene, busy, _LISTED)
    # A fault that can hit many daemons is listed more than once, or each daemon would be hit too rarely.
    return [
        *4 * [Step(faults.KillDaemon(*daemon))],
        *2 * [Step(faults.FreezeDaemon(*daemon), lasts=True)],
        Step(faults.CrashDaemon(*daemon)),
        Step(faults.DaemonOutOfMemory(*daemon)),
        Step(faults.KeepDown(*listed, crash=True), lasts=True),
        _asked(faults.RestartDaemon(*listed, fast=True)),
        _asked(faults.Reconfigure(*listed)),
        _asked(faults.CutStopShort(dice.choice((busy, nodes.access_point()))), lasts=True),
    ]


def _of_nodes(dice: Random, scene: Scene) -> list[Step]:
    node = _node(dice, scene)
    how, direction = dice.choice(("drop", "reject")), dice.choice(("both", "in", "out"))
    return [
        Step(faults.KillNode(node), lasts=True),
        Step(faults.CutPower(node), lasts=True),
        Step(faults.PauseNode(node), lasts=True),
        Step(faults.RestartNode(node, hard=coin(dice))),
        *2 * [Step(faults.Partition(node, how=how, direction=direction), lasts=True)],
        Step(faults.Delay(node, milliseconds=dice.choice(_DELAYS)), lasts=True),
        Step(faults.ResetConnections(node)),
        Step(faults.BreakDns(node, how=dice.choice(("fail", "silent"))), lasts=True),
        Step(faults.SkewClock(node, seconds=dice.choice(_SKEWS) * dice.choice((1, -1))), lasts=True),
    ]


def _of_files(dice: Random, scene: Scene) -> list[Step]:
    disk = dice.choice([faults.FillDisk("EXECUTE"), faults.FillDisk("SPOOL"), faults.FillDisk("LOG")])
    files, operation = dice.choice((*_CALLS, *_CALLS_OF_A_DAG * scene.dag))
    shared = faults.FileError(files, operation, dice.choice(_ERRORS)), faults.FileHang(files, operation)
    return [
        Step(disk, lasts=True),
        Step(faults.UnwritableLog(), lasts=True),
        *2 * scene.last * [Step(fault, forced=False, lasts=True, opens_gate=True) for fault in shared],
    ]


def _of_jobs(dice: Random, scene: Scene) -> list[Step]:
    children = dice.sample(CHILDREN, dice.randint(1, len(CHILDREN)))
    return [
        _asked(faults.Suspend(), lasts=True),
        _asked(faults.SuspendByPolicy(), lasts=True),
        _asked(faults.Hold(), lasts=True),
        _asked(faults.Drain(fast=coin(dice)), lasts=True),
        _asked(faults.Vacate()),
        _asked(faults.Remove()),
        _asked(faults.CrashChild(children=children)),
        _asked(faults.CrashJob(children=children)),
        _asked(faults.JobOutOfMemory()),
        # It may use up every job.
        *3 * scene.last * [_asked(faults.BlackHole(), lasts=True)],
        *2 * scene.dag * [_asked(faults.HoldDag(), lasts=True), _asked(faults.RemoveDag())],
    ]


FAMILIES = (_of_daemons, _of_nodes, _of_files, _of_jobs)


def draw_step(dice: Random, scene: Scene) -> Step:
    return dice.choice([step for family in FAMILIES for step in family(dice, scene)])
