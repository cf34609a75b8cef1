"""Watches the nodes that take turns to run a negotiator or a schedd, for selectors and for the evidence."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from chaos.model.duties import TIME_TO_ASK, Standing, Turn, election_round, longest_vacancy, still_active
from chaos.model.errors import PoolError
from chaos.pool import priorities
from chaos.pool.live import Node, Pool

_STEP = 3
_LEAST_WALL_STEP = 0.1
_LEAST_WALL_SECONDS = 10


class Duties:
    def __init__(self, pool: Pool) -> None:
        self.marked: float | None = None
        """When the standby managers had had their time to copy the marked priority."""
        self._pool, self._groups = pool, pool.topology.groups
        self._turns: dict[str, list[Turn]] = {name: [] for group in self._groups for name in group.nodes}
        self._holders = {group: group.nodes[0] for group in self._groups}
        self._identities: dict[str, object] = {}
        self._closed, self._lock = threading.Event(), threading.Lock()

    @property
    def on_duty(self) -> frozenset[str]:
        """Of each group, the node that runs its daemon, or that ran it last."""
        return frozenset(self._holders.values())

    @property
    def turns(self) -> tuple[Turn, ...]:
        with self._lock:
            return tuple(turn for turns in self._turns.values() for turn in turns)

    @property
    def _managers(self) -> list[Node]:
        groups = (group for group in self._groups if group.daemon == "negotiator")
        return [self._pool.node(name) for group in groups for name in group.nodes]

    def start(self) -> None:
        """A thread for each node, since a look at a frozen one blocks."""
        for group in self._groups:
            for node in map(self._pool.node, group.nodes):
                self._look(node, group.daemon)
                self._repeat(partial(self._look, node, group.daemon))
        if managers := self._managers:
            self._mark(managers)

    def _repeat(self, work: Callable[[], None]) -> None:
        clock = self._pool.clock

        def loop() -> None:
            while not clock.rest(max(_LEAST_WALL_STEP, clock.wall(_STEP)), self._closed):
                work()

        threading.Thread(target=loop, daemon=True).start()

    def _within(self, seconds: float, condition: Callable[[], object]) -> bool:
        clock = self._pool.clock
        return clock.within(max(_LEAST_WALL_SECONDS, clock.wall(seconds)), condition, step=0.1)

    def _mark(self, managers: Sequence[Node]) -> None:
        failures = []

        def done() -> bool:
            try:
                priorities.mark(next(node for node in managers if node.name in self.on_duty))
            except PoolError as error:
                failures.append(error)
                return False
            return True

        if not self._within(longest_vacancy("negotiator", managers[0].facts.config), done):
            raise failures[-1]

    def await_replication(self) -> None:
        """What was set just before a failover may rightly be lost, so no fault comes before this."""
        if managers := self._managers:
            config = managers[0].facts.config
            interval = self._pool.access_point.number(config.get("REPLICATION_INTERVAL") or "300") or 300
            seconds = 2 * (interval + election_round(config))
            self._within(seconds, lambda: all(map(priorities.has_mark, managers)))
            self.marked = self._pool.clock.now()
            for node in managers:
                self._repeat(partial(self._read_mark, node))

    def await_marks(self) -> tuple[Turn, ...]:
        """The turns, once each negotiator that runs now has told its priorities or had its time to."""
        turns, managers = self.turns, {node.name for node in self._managers}

        def told() -> bool:
            nonlocal turns
            turns = self.turns
            return all(turn.factor is not None for turn in still_active(turns) if turn.node in managers)

        if self.marked is not None:
            self._within(TIME_TO_ASK, told)
        return turns

    def _read_mark(self, node: Node) -> None:
        turns = self._turns[node.name]
        index = len(turns) - 1
        if turns[index].standing is Standing.ACTIVE and turns[index].factor is None:
            with contextlib.suppress(PoolError):  # it is asked again
                factor = priorities.marked_factor(node)
                with self._lock:
                    turns[index] = replace(turns[index], factor=factor)

    def _look(self, node: Node, daemon: str) -> None:
        try:
            found = node.daemons(daemon)[:1]
            stopped = any(process.stopped for process in found)
            standing = Standing.STOPPED if stopped else Standing.ACTIVE if found else Standing.ABSENT
        except PoolError:
            found, standing = [], Standing.UNSEEN
        now, turns = round(self._pool.clock.now(), 2), self._turns[node.name]
        identity = (standing, [process.identity for process in found])
        with self._lock:
            if self._identities.get(node.name) == identity:
                turns[-1] = replace(turns[-1], last=now)
            else:
                turns.append(Turn(node.name, standing, now, now, found[0].pid if found else None))
            self._identities[node.name] = identity
            self._name_holders()

    def _name_holders(self) -> None:
        """Of two that run it, the newer one."""
        for group in self._groups:
            latest = (turn for name in group.nodes for turn in self._turns[name][-1:])
            if active := [turn for turn in latest if turn.standing is Standing.ACTIVE]:
                self._holders[group] = max(active, key=lambda turn: turn.first).node
                if group.daemon == "schedd":
                    self._pool.access_point_on(self._holders[group]).move_to(self._holders[group])

    def close(self) -> None:
        self._closed.set()
