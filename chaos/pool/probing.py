"""Measures a pool: its state at one moment, and how long it was kept from running.

A probe that fails is recorded as unknown, with its reason.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import TypeVar

from chaos.hosts.windows import WindowsHost
from chaos.logs.secrets import redact_text
from chaos.model.case import FaultRecord, Role
from chaos.model.errors import PoolError
from chaos.model.snapshot import Belonging, Holding, NodeState, Snapshot
from chaos.model.traits import Trait
from chaos.pool.live import Node, Pool, each
from chaos.scenario.expectations import Probe

T = TypeVar("T")
_METERS = 2
"""The nodes share one machine, so one meter speaks for all, and the second covers for a fault."""
_STEP_WALL_SECONDS = 0.025
_LEAST_STEP = 0.25
_LOCKS = "/tmp/condorLocks"
_LONGEST_OUTPUT = 1 << 20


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
        belongings = probe(node.name, lambda: _belongings(pool, node)) if executes else ()
        seen = NodeState(processes, scratch, belongings)
        if not executes:
            return seen
        return probe(node.name, lambda: _with_holdings(seen, node)) or replace(seen, holdings=None)

    # The queue comes first: whatever is seen after a job has left it has outlived that job.
    time = pool.clock.now()
    queue = None if quick else probe("queue", pool.access_point.queue)
    slots = None if quick else probe("slots", lambda: pool.access_point.slots(pool.machines, direct=True))
    states = dict(zip((node.name for node in pool.nodes), each(state, pool.nodes), strict=True))
    return Snapshot(time, queue, slots, states, failures)


def _with_holdings(state: NodeState, node: Node) -> NodeState:
    config = node.facts.config
    base = config.get("STARTER.BASE_CGROUP", config.get("BASE_CGROUP", ""))
    told = node.host.ask("holdings", base_cgroup=base, execute=node.execute_folders)
    held = (Holding(row["kind"], row["path"], tuple(row["pids"]), row["frozen"]) for row in told["held"])
    return replace(state, holdings=tuple(held), can_mount=told["can_mount"])


def _belongings(pool: Pool, node: Node) -> tuple[Belonging, ...]:
    """Where jobs run as their owner, what we put there as that owner isn't a job's."""
    found = node.host.belongings(node.watched_accounts)
    if not node.owner:
        return found
    locks = node.facts.config.get("LOCAL_DISK_LOCK_DIR") or _LOCKS
    return tuple(
        item
        for item in found
        if not (
            PurePosixPath(pool.work_folder).is_relative_to(item.name)
            or PurePosixPath(item.name).is_relative_to(locks)
        )
    )


def with_folders(snapshot: Snapshot, pool: Pool, folders: Sequence[str]) -> Snapshot:
    """Adds the listing of each folder, on the nodes of its system, without the harness's own files."""
    failures = dict(snapshot.failures)

    def listing(folder: str, node: Node) -> tuple[str, ...] | None:
        try:
            paths = node.host.paths_under(folder)
        except PoolError as error:
            failures[f"folder {folder}"] = str(error)
            return None
        own = (pool.work_folder, node.host.state_root, node.facts.config.get("LOCAL_DISK_LOCK_DIR") or _LOCKS)
        return tuple(redact_text(path) for path in paths if path == folder or not path.startswith(own))

    def listings(folder: str) -> dict[str, tuple[str, ...] | None]:
        nodes = [node for node in pool.nodes if (node.host.os == "linux") == folder.startswith("/")]
        return dict(zip((node.name for node in nodes), each(partial(listing, folder), nodes), strict=True))

    return replace(snapshot, watched={folder: listings(folder) for folder in folders}, failures=failures)


def with_probes(snapshot: Snapshot, pool: Pool, probes: Mapping[str, Probe]) -> Snapshot:
    """Adds what each of the experiment's own probes prints."""
    failures = dict(snapshot.failures)

    def output(name: str, node: Node) -> str | None:
        try:
            text = node.host.run(probes[name].argv).check(node.name, f"the probe {name}").text
        except PoolError as error:
            failures[f"probe {name}"] = redact_text(str(error))
            return None
        if len(text) > _LONGEST_OUTPUT:
            failures[f"probe {name}"] = f"{node.name}: it printed more than {_LONGEST_OUTPUT} characters"
            return None
        return redact_text(text)

    def outputs(name: str) -> dict[str, str | None]:
        nodes = [
            node
            for node in pool.nodes
            if node.host.os == "linux" and probes[name].runs_on(node.name, node.roles)
        ]
        return dict(zip((node.name for node in nodes), each(partial(output, name), nodes), strict=True))

    return replace(snapshot, probes={name: outputs(name) for name in probes}, failures=failures)


def _metered(pool: Pool) -> list[Node]:
    """A few on each worker, since the nodes of one machine lag together."""
    if pool.clock.jumps:
        return []  # it waits for a slow machine
    workers: dict[str, list[Node]] = {}
    for node in (node for node in pool.nodes if node.host.os == "linux" and not pool.shared):
        workers.setdefault(node.worker, []).append(node)
    return [node for nodes in workers.values() for node in nodes[:_METERS]]


def start_meters(pool: Pool, *, skip: frozenset[str] = frozenset()) -> None:
    """Also after a fault: a node that was killed has lost its meter."""

    def start(node: Node) -> None:
        with contextlib.suppress(PoolError):  # the others cover for it
            node.host.ask("start_lag_meter", step=max(_LEAST_STEP, _STEP_WALL_SECONDS * pool.clock.rate))

    each(start, [node for node in _metered(pool) if node.name not in skip])


def worst_lag(pool: Pool, since: float, faults: Sequence[FaultRecord]) -> float | None:
    """Each worker's own goes into `pool.worker_lag`."""

    def lags(node: Node) -> list[float]:
        try:
            samples = node.host.ask("lag_samples")
        except PoolError:
            return []
        pauses = [
            (f.start, f.end or float("inf"))
            for f in faults
            if f.start and f.node == node.name and Trait.FREEZES_NODE in f.traits
        ]
        return [
            lag if end > since and not any(end > start and end - lag < stop for start, stop in pauses) else 0
            for end, lag in samples
        ]

    worst: dict[str, float] = {}
    for node, found in zip(metered := _metered(pool), each(lags, metered), strict=True):
        if found:
            worst[node.worker] = max(worst.get(node.worker, 0), *found)
    pool.worker_lag = {worker: lag for worker, lag in worst.items() if worker}
    return max(worst.values(), default=None)
