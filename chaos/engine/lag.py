"""Measures, inside the pool, how long it is kept from running."""

import contextlib
from collections.abc import Sequence

from chaos.faults.node import PauseNode
from chaos.model.case import FaultRecord
from chaos.model.errors import PoolError
from chaos.pool.live import Node, Pool, each

_METERS = 2
"""The nodes share one machine, so one meter speaks for all, and the second covers for a fault."""
_STEP_WALL_SECONDS = 0.025
_LEAST_STEP = 0.25


def _metered(pool: Pool) -> list[Node]:
    return [] if pool.shared else [node for node in pool.nodes if node.host.os == "linux"][:_METERS]


def start_meters(pool: Pool, *, skip: frozenset[str] = frozenset()) -> None:
    """Also after a fault: a node that was killed has lost its meter."""

    def start(node: Node) -> None:
        with contextlib.suppress(PoolError):  # the others cover for it
            node.host.ask("start_lag_meter", step=max(_LEAST_STEP, _STEP_WALL_SECONDS * pool.clock.rate))

    each(start, [node for node in _metered(pool) if node.name not in skip])


def worst_lag(pool: Pool, since: float, faults: Sequence[FaultRecord]) -> float | None:
    def lags(node: Node) -> list[float]:
        try:
            samples = node.host.ask("lag_samples")
        except PoolError:
            return []
        pauses = [
            (f.start, f.end or float("inf"))
            for f in faults
            if f.start and (f.kind, f.node) == (PauseNode.kind, node.name)
        ]
        return [
            lag if end > since and not any(end > start and end - lag < stop for start, stop in pauses) else 0
            for end, lag in samples
        ]

    return max((lag for found in each(lags, _metered(pool)) for lag in found), default=None)
