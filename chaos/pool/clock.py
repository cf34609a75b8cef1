"""Pool time, as the harness reckons it from its own clock, and the ways to wait for it to pass.

Waits are given in the wall seconds that they take at the clock's rate. A clock that jumps has the rate 1,
and cuts them short.
"""

import threading
import time
from collections.abc import Callable, Mapping, Sequence


class PoolClock:
    jumps = False

    def __init__(self, rate: int = 1) -> None:
        self.rate = int(rate)
        self.epoch = int(time.time())
        self._offset = 0.0

    def __str__(self) -> str:
        return f"at {self.rate}x"

    def now(self) -> float:
        return self.epoch + (time.time() - self.epoch) * self.rate + self._offset

    def wall(self, pool_seconds: float) -> float:
        """The longest that they can take."""
        return pool_seconds / self.rate

    def align(self, asked: float, node_time: float) -> None:
        """Follow a node that told `node_time` between `asked` and now, if its clock differs from ours."""
        self._offset += node_time - min(max(node_time, asked), self.now())

    def deadline(self, seconds: float) -> float:
        """The pool time at which a wait that begins now is over."""
        return self.now() + seconds * self.rate

    def event(self) -> threading.Event:
        """One that ends `idle` and `rest` the moment that it is set."""
        return threading.Event()

    def idle(self, seconds: float, news: threading.Event | None = None) -> None:
        """For the thread that runs the case. Time jumps only while it is in here.

        With `news`, it may return early for no reason.
        """
        (news or threading.Event()).wait(seconds)

    def rest(self, seconds: float, until: threading.Event) -> bool:
        """`until.wait` for a thread that looks at the pool again and again. No jump passes over a look."""
        return until.wait(seconds)

    def within(self, seconds: float, condition: Callable[[], object], *, step: float = 0.05) -> bool:
        """Idles until the condition holds, and says whether it did in time."""
        began, deadline = self.now(), self.deadline(seconds)
        while not condition():
            if self.now() >= deadline:
                return False
            self.idle(self.stride(step, began))
        return True

    def stride(self, seconds: float, since: float) -> float:
        """The pause between two looks, if nothing has happened since that pool time. At least `seconds`."""
        return seconds

    def look_again_soon(self) -> None:
        """The next `idle` that has `news` is no longer than a moment."""

    def disturb(self) -> None:
        """Told whenever a fault has been injected or undone."""

    @property
    def time_map(self) -> Sequence[tuple[float, float]]:
        """Wall time and pool time, at the start and after jumps. Empty at a fixed rate."""
        return ()

    @property
    def kept_busy(self) -> Mapping[str, float]:
        """The programs for which time couldn't jump, with the seconds."""
        return {}
