"""The harness's side of the clock that jumps: it grants the timekeeper a span whenever it waits."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from chaos.model.errors import PoolError
from chaos.pool.clock import PoolClock
from chaos.pool.jumping.page import Page

_START = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from chaos.pool.jumping.timekeeper import main; main(sys.argv[2])"
)
_LONGEST_IDLE = 0.5
"""Wall seconds, so that an interrupt is noticed."""
_LOOK, _HUNG_LOOK = 0.5, 0.03
"""Wall seconds for which a look keeps time from jumping. One at a frozen daemon needs pool time to end."""
_SHORTEST_STRIDE, _LONGEST_STRIDE = 0.5, 120
_STRIDES = 12
"""What no event announces is seen late by this part of the time that it took."""
_MAP_STEP = 0.25


@dataclass(frozen=True)
class Survey:
    cgroups: Sequence[str]
    hold: float = 0
    """Wall seconds until the kernel has sent again what a fault has lost."""


@dataclass
class _Looker:
    until: threading.Event
    deadline: float
    awake_since: float | None = None
    hung: bool = False


class _Event(threading.Event):
    def __init__(self, tell: Callable[[], None]) -> None:
        super().__init__()
        self._tell = tell

    def set(self) -> None:
        super().set()
        self._tell()


class JumpingClock(PoolClock):
    jumps = True

    def __init__(self, survey: Callable[[Page], Survey]) -> None:
        """`survey` looks at the containers, and notes in the page which of them are off."""
        super().__init__(1)
        self._survey, self._surveyed = survey, False
        self._page: Page | None = None
        self._keeper: subprocess.Popen[bytes] | None = None
        self._changed = threading.Condition()
        self._granted = self._ended = self._soon = False
        self._held_until = 0.0
        self._lookers: dict[threading.Thread, _Looker] = {}
        self._map: list[tuple[float, float]] = []
        self._busy: dict[str, float] = defaultdict(float)

    def __str__(self) -> str:
        return "on a clock that jumps"

    def start(self, folder: str) -> None:
        self._page = Page(folder)
        self._map = [(round(time.time(), 3),) * 2]
        argv = [sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parents[3]), folder]
        # In a session of its own, it outlasts a Ctrl-C for as long as the harness does.
        self._keeper = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
        )
        threading.Thread(target=self._listen, name="timekeeper", daemon=True).start()

    def stop(self) -> None:
        if self._keeper and self._keeper.stdin:
            with self._changed:
                self._keeper.stdin.close()
            try:
                self._keeper.wait(10)
            except subprocess.TimeoutExpired:
                self._keeper.kill()
                self._keeper.wait()

    def _listen(self) -> None:
        assert self._keeper and self._keeper.stdout
        with self._keeper.stdout, open(self._keeper.stdout.fileno(), "rb", closefd=False) as answers:
            for line in answers:
                with self._changed:
                    for program, seconds in json.loads(line).items():
                        self._busy[program] += seconds
                    self._granted = False
                    self._changed.notify_all()
        with self._changed:
            self._granted, self._ended = False, True
            self._changed.notify_all()

    def _order(self, *words: object) -> None:
        assert self._keeper and self._keeper.stdin
        with contextlib.suppress(BrokenPipeError, ValueError):  # `_listen` notices its end
            self._keeper.stdin.write(json.dumps(words).encode() + b"\n")

    def _take_back(self) -> None:
        with self._changed:
            if self._granted:
                self._order("stop")
            self._changed.notify_all()

    def now(self) -> float:
        return time.time() + (self._page.offset / 1e9 if self._page else 0)

    def align(self, asked: float, node_time: float) -> None:
        """The nodes are on this machine."""

    def event(self) -> threading.Event:
        return _Event(self._take_back)

    def stride(self, seconds: float, since: float) -> float:
        return max(seconds, _SHORTEST_STRIDE, min(_LONGEST_STRIDE, (self.now() - since) / _STRIDES))

    def look_again_soon(self) -> None:
        self._soon = True

    def forget_containers(self) -> None:
        self._surveyed = False

    def disturb(self) -> None:
        if self._page:
            self._page.disturb()
            self._look_at_containers(self._page)

    def _look_at_containers(self, page: Page) -> None:
        self._surveyed = False
        found = self._survey(page)
        with self._changed:
            self._order("watch", *found.cgroups)
            self._held_until = max(self._held_until, time.monotonic() + found.hold)
            self._surveyed = True

    def rest(self, seconds: float, until: threading.Event) -> bool:
        with self._changed:
            last = self._lookers.get(threading.current_thread())
            hung = bool(last and last.awake_since and time.monotonic() > last.awake_since + _LOOK)
            # A look that outlasted a grant is likely to be followed by another.
            hung |= bool(last and last.hung and self._granted)
            looker = self._lookers[threading.current_thread()] = _Looker(
                until, self.now() + seconds, hung=hung
            )
            self._take_back()
            while not until.is_set() and (left := looker.deadline - self.now()) > 0:
                self._changed.wait(min(left, 1))
            looker.awake_since = time.monotonic()
            self._take_back()
        return until.is_set()

    def _not_before(self) -> float:
        """The wall time until which something outside the pool keeps time from jumping."""
        now, times = time.monotonic(), [self._held_until]
        for thread, looker in list(self._lookers.items()):
            if not thread.is_alive():
                del self._lookers[thread]
            elif looker.awake_since or looker.until.is_set() or looker.deadline <= self.now():
                times.append((looker.awake_since or now) + (_HUNG_LOOK if looker.hung else _LOOK))
        return max(times)

    def idle(self, seconds: float, news: threading.Event | None = None) -> None:
        if not self._page:
            return super().idle(seconds, news)
        end = self.now() + (min(seconds, _SHORTEST_STRIDE) if self._soon and news else seconds)
        self._soon = False
        limit = time.monotonic() + (_LONGEST_IDLE if news else seconds)
        if not self._surveyed:
            self._look_at_containers(self._page)
        with self._changed:
            while (
                not (news and news.is_set()) and (left := min(end - self.now(), limit - time.monotonic())) > 0
            ):
                if self._ended:
                    raise PoolError("The pool's timekeeper has died, so its clock can't be trusted.")
                if self._granted:  # by another of the threads that bring the pool up
                    self._changed.wait(left)
                elif (held := self._not_before() - time.monotonic()) > 0:
                    self._changed.wait(min(held, left))
                else:
                    resting = (one.deadline for one in self._lookers.values() if not one.awake_since)
                    self._grant(self._page, min([end, *resting]), left)
        return None

    def _grant(self, page: Page, until: float, wall_seconds: float) -> None:
        before, self._granted = page.offset, True
        try:
            self._order("grant", page.now() + int((until - self.now()) * 1e9) + 100_000)
            self._changed.wait_for(lambda: not self._granted, wall_seconds)
        finally:
            self._take_back()
            self._changed.wait_for(lambda: not self._granted)
        if page.offset != before:
            if self._map[2:] and time.time() < self._map[-2][0] + _MAP_STEP:
                self._map.pop()
            self._map.append((round(time.time(), 3), round(self.now(), 3)))

    @property
    def time_map(self) -> Sequence[tuple[float, float]]:
        return tuple(self._map)

    @property
    def kept_busy(self) -> Mapping[str, float]:
        return {program: round(seconds, 1) for program, seconds in self._busy.items() if seconds >= 0.5}
