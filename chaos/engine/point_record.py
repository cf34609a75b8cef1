"""Counts the crash points that a case's own work passes, in a pool that has them."""

from pathlib import Path

from chaos.model import stored
from chaos.model.errors import PoolError
from chaos.model.points import POINTS_FILE
from chaos.pool.live import Pool, each
from chaos.pool.points import PointTable

_LEAST_WALL_SECONDS = 20


def begin(pool: Pool) -> None:
    """Only once the canary is gone, or an armed point could be spent on it."""

    def idle() -> bool:
        processes = (one for node in each(lambda node: node.host.processes(), pool.nodes) for one in node)
        serving = any(process.name in ("condor_shadow", "condor_starter") for process in processes)
        return not serving and not pool.access_point.queue()

    if pool.has_points:
        if not pool.clock.within(max(_LEAST_WALL_SECONDS, pool.clock.wall(pool.timers.patience)), idle):
            raise PoolError("The canary's shadow or starter stayed, so no crash point could be armed.")
        PointTable(pool).watch(on=True)


def end(pool: Pool, folder: Path) -> None:
    if pool.has_points:
        (table := PointTable(pool)).watch(on=False)
        stored.save(folder / POINTS_FILE, table.passed())
