"""Follows the event logs and the queue in the background, so that waits end when something happens."""

import contextlib
import posixpath
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from chaos.engine.duties import Duties
from chaos.hosts.base import CALL_SECONDS
from chaos.logs.events import EventFeed
from chaos.logs.job_life import STATE_EVENTS, JobLife
from chaos.model.case import Ending, FaultRecord, NodeRecord, Role
from chaos.model.errors import PoolError
from chaos.model.events import Event
from chaos.model.job_id import SCHEDD
from chaos.model.snapshot import Ad
from chaos.pool.disk import Cut
from chaos.pool.live import Node, Pool
from chaos.scenario.situation import Situation, Trace

_TICK = 0.05
_QUIET_POLL = 2
"""Pool seconds between looks at the queue while no event says that it has changed."""
_WATCH_WALL_SECONDS = 2
"""The logs are looked at this often even if the kernel tells of no change, as on some file systems."""
_A_DAY = 86400
_MOST_CHANGES = 24
"""A job that keeps changing state beyond this is going round in circles, which isn't progress."""


class Halt(Exception):
    """The case must stop waiting, and go on to undo and collect."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class Observer:
    def __init__(self, pool: Pool, interrupt: threading.Event) -> None:
        self.width = 1
        self.reads_slots = False
        self.gate_open = False
        self.deadline = float("inf")
        self.progress = pool.clock.now()
        self.duties = Duties(pool)
        self.submitted_to: Sequence[str] = ()
        self._pool, self._interrupt = pool, interrupt
        self._topology = pool.topology
        self._schedds: dict[str, str] = {}
        """Of each log."""
        self._nodes: list[NodeRecord] = []
        self._alive_interval = self._lease = 0.0
        self._feeds: dict[str, EventFeed] = {}
        self._sizes: dict[str, int] = {}
        self._traces: dict[str, Trace] = {}
        self._lives: dict[str, JobLife] = {}
        self._known: set[str] = set()
        self._answer: tuple[float, Sequence[Ad] | None, Sequence[Ad] | None] = (0, None, None)
        self._news, self._stale, self._closed = (pool.clock.event() for _ in range(3))
        self._due, self._seen_at = float("inf"), 0.0
        self._reading = threading.Lock()
        works: list[Callable[[], None]] = [partial(self._tail, one) for one in pool.with_role(Role.SUBMIT)]
        works.append(self._poll)
        self._threads = [threading.Thread(target=work, daemon=True) for work in works]

    def start(self) -> None:
        self._nodes = [node.record() for node in self._pool.nodes]
        self._alive_interval, self._lease = self._pool.timers.alive_interval, self._pool.timers.lease
        self.duties.start()
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._closed.set()
        self.duties.close()
        self._stale.set()

    def follow(self, event_log: str, *copies: str, schedd: str = "") -> None:
        """`copies` get the same jobs' events, and so are left alone."""
        with self._reading:
            self._known.update(map(posixpath.normpath, (event_log, *copies)))
            self._feeds[event_log] = EventFeed()
            self._schedds[event_log] = schedd or self._pool.access_point.name
            self._sizes = self._sizes | {event_log: 0}
        for node in self._pool.with_role(Role.SUBMIT):
            if self._topology.primary_of(node.name) == self._schedds[event_log]:
                # Beside the case, since the node may be frozen.
                threading.Thread(target=self._watch, args=(node, event_log), daemon=True).start()
        self.note_progress()

    def note_progress(self) -> None:
        self.progress = self._pool.clock.now()
        self._stale.set()

    def situation(self, faults: Sequence[FaultRecord] = ()) -> Situation:
        asked, queue, slots = self._answer
        self._seen_at = self._pool.clock.now()
        return Situation(
            self._seen_at,
            self._nodes,
            queue,
            slots,
            asked,
            self._traces,
            self.width,
            faults,
            self.gate_open,
            self._alive_interval,
            self._lease,
            topology=self._topology,
            on_duty=self.duties.on_duty,
            submitted_to=self.submitted_to,
        )

    def check_time(self) -> None:
        if self._interrupt.is_set():
            raise Halt(Ending.INTERRUPTED)
        if time.monotonic() > self.deadline:
            raise Halt(Ending.TIMEOUT)

    def await_news(self) -> None:
        """Returns when something has changed, or after a moment in any case."""
        self.check_time()
        clock = self._pool.clock
        # On a clock that jumps, the next look at the queue comes sooner than this.
        moment = 1.5 * self._quiet_poll() if clock.jumps else max(_TICK, clock.wall(0.25))
        due, self._due = self._due, float("inf")
        clock.idle(max(0.0, min(moment, clock.wall(due - clock.now()))), self._news)
        self._news.clear()

    def wake_at(self, pool_time: float) -> None:
        """The next `await_news` returns by then."""
        if pool_time > self._seen_at:
            self._due = min(self._due, pool_time)

    def wait(self, pool_seconds: float) -> None:
        """Lets that much pool time pass, on any clock."""
        end = self._pool.clock.now() + pool_seconds
        while self._pool.clock.now() < end:
            self._due = min(self._due, end)
            self.await_news()

    def _quiet_poll(self) -> float:
        clock = self._pool.clock
        return clock.stride(max(0.3, clock.wall(_QUIET_POLL)), self.progress)

    def _watch(self, node: Node, event_log: str) -> None:
        with contextlib.suppress(PoolError):  # a new agent is told of every log
            node.host.call("watch", {"paths": [event_log]})

    def _tail(self, node: Node) -> None:
        """Nodes that share a schedd see the same logs, so whichever of them is up reads on."""
        schedd = self._topology.primary_of(node.name)
        host, clock = node.host, self._pool.clock
        # A wait with a timeout would keep time from jumping.
        seconds, timeout = (None, _A_DAY) if clock.jumps else (_WATCH_WALL_SECONDS * clock.rate, CALL_SECONDS)
        waiting = {"seconds": seconds, "step": max(0.1, 0.02 * clock.rate)}
        cuts, known = node.disk.cuts if node.disk else (), 0
        while not self._closed.is_set():
            for cut in cuts[known:]:
                known += 1
                self._go_back(cut)
            try:
                sizes = {path: size for path, size in self._sizes.items() if self._schedds[path] == schedd}
                for path in host.call("await_change", {"sizes": sizes, **waiting}, timeout=timeout):
                    data = host.read(path, sizes[path]) or b""
                    with self._reading:
                        if self._sizes[path] != sizes[path] or cuts[known:]:
                            continue
                        self._sizes = self._sizes | {path: self._sizes[path] + len(data)}
                        self._take(self._feeds[path].feed(data))
            except PoolError:
                self._closed.wait(0.1)  # a fault has taken the access point away

    def _go_back(self, cut: Cut) -> None:
        """A log that has lost its end grows from there again."""
        with self._reading:
            for loss in cut.losses:
                for path in [path for path in self._sizes if posixpath.normpath(path) == loss.path]:
                    self._take(self._feeds[path].feed((loss.before or b"")[self._sizes[path] :]))
                    self._sizes = self._sizes | {path: loss.kept or 0}

    def _take(self, events: list[Event]) -> None:
        now = self._pool.clock.now()
        for event in events:
            life = self._lives.setdefault(event.job, JobLife(event.job))
            life.take(event, now)
            seen = self._traces.get(event.job, Trace()).seen
            self._traces[event.job] = Trace(life.state, {**seen, event.code: now})
            if event.code in STATE_EVENTS and len(life.of(*STATE_EVENTS)) <= _MOST_CHANGES:
                self.note_progress()
        self._news.set()

    def _follow_inner_dags(self, queue: Sequence[Ad]) -> None:
        """The nodes of a sub-DAG log where its own DAGMan tells them to."""
        dagmans = {ad["ClusterId"] for ad in queue if "DAGManJobId" in ad}
        for ad in (ad for ad in queue if ad.get("DAGManJobId") in dagmans):
            if (
                isinstance(log := ad.get("DAGManNodesLog"), str)
                and posixpath.normpath(log) not in self._known
            ):
                self.follow(posixpath.normpath(log), schedd=ad[SCHEDD])

    def _poll(self) -> None:
        pool = self._pool
        while not self._closed.is_set():
            self._stale.clear()
            asked, began = pool.clock.now(), time.monotonic()
            answered, queue, _ = self._answer
            with contextlib.suppress(PoolError):  # a fault has taken the collector away
                slots = pool.access_point.slots(pool.machines) if self.reads_slots else None
                self._answer = (answered, queue, slots)
            cost = 0.0
            with contextlib.suppress(PoolError):  # or the schedd
                # A schedd that has loaded a damaged queue may show a job in part.
                queue = [{"JobStatus": 0, "JobUniverse": 0, **ad} for ad in pool.access_point.queue()]
                self._follow_inner_dags(queue)
                self._answer = (asked, queue, self._answer[2])
                cost = time.monotonic() - began
            self._news.set()
            # A long queue must not keep the schedd busy with our questions.
            soonest = pool.clock.deadline(min(1.0, max(_TICK, 4 * cost)))
            pool.clock.rest(self._quiet_poll(), self._stale)
            if (left := pool.clock.wall(soonest - pool.clock.now())) > 0:
                pool.clock.rest(left, self._closed)
