"""Wakes the harness's jobs, which beat slowly while nothing happens to them."""

import contextlib
from collections.abc import Iterable

from chaos.model.errors import PoolError
from chaos.pool.live import Node, Pool, each


def ring(pool: Pool, nodes: Iterable[Node]) -> None:
    """An existing machine has no bell: its clock is real, so its jobs' polling costs little."""

    def ring_on(node: Node) -> None:
        with contextlib.suppress(PoolError):  # then its jobs notice at their next beat
            node.host.ask("ring", folder=node.host.path(node.host.state_root, pool.tag))

    each(ring_on, [] if pool.shared else [node for node in nodes if node.host.os == "linux"])
