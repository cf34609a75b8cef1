"""Takes snapshots. A probe that fails is recorded as unknown, with its reason."""

from collections.abc import Callable
from typing import TypeVar

from chaos.hosts.windows import WindowsHost
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.model.snapshot import NodeState, Snapshot
from chaos.pool.live import Node, Pool, each

T = TypeVar("T")


def take_snapshot(pool: Pool, *, skip: frozenset[str] = frozenset(), quick: bool = False) -> Snapshot:
    """`skip` names nodes that are known to be off or frozen. `quick` asks no daemon, since it may be down."""
    failures = dict.fromkeys(skip, "a fault has taken it away")

    def probe(name: str, ask: Callable[[], T]) -> T | None:
        try:
            return ask()
        except PoolError as error:
            failures.setdefault(name, str(error))
            return None

    def state(node: Node) -> NodeState:
        if node.name in skip:
            return NodeState()
        spool = [node.setting("SPOOL")] if Role.SUBMIT in node.roles else []
        executes = Role.EXECUTE in node.roles
        if isinstance(host := node.host, WindowsHost) and executes:  # in one call, since each takes a second
            seen, failure = host.survey(execute=node.execute_folders, spool=spool, accounts=node.run_accounts)
            if failure:
                failures[node.name] = failure
            return seen
        if (processes := probe(node.name, node.host.processes)) is None:
            return NodeState()
        scratch = probe(node.name, lambda: node.host.scratch(execute=node.execute_folders, spool=spool))
        belongings = probe(node.name, lambda: node.host.belongings(node.run_accounts)) if executes else ()
        return NodeState(processes, scratch, belongings)

    # The queue comes first: whatever is seen after a job has left it has outlived that job.
    time = pool.clock.now()
    queue = None if quick else probe("queue", pool.access_point.queue)
    slots = None if quick else probe("slots", lambda: pool.access_point.slots(pool.machines, direct=True))
    states = dict(zip((node.name for node in pool.nodes), each(state, pool.nodes), strict=True))
    return Snapshot(time, queue, slots, states, failures)
