"""Moves a pool's time to the next deadline whenever the pool is at rest, as far as the harness has granted.

It is a process of its own, and ends with its input. Each line of that is a JSON list:

    ["watch", CGROUP...]     the pool's containers
    ["grant", MOMENT]        answered by one line, when that moment has come or at the next "stop"
    ["stop"]
"""

import contextlib
import fcntl
import json
import os
import resource
import select
import struct
import sys
import time
from collections import defaultdict
from itertools import compress

from chaos.pool.jumping.page import SEAT_BYTES, SEATS, Page, seat_path
from chaos.pool.jumping.threads import Threads

_FLOCK = struct.Struct("hhqqi4x")
_FIRST_LOOK, _SLOWEST_LOOK = 0.0002, 0.01
_RECOUNT = 100_000_000
"""Nanoseconds. A thread that the harness woke during a jump may have sat down with too long a timeout."""
_NEVER = 1 << 62


class Timekeeper:
    def __init__(self, folder: str) -> None:
        self._page, self._threads = Page(folder), Threads()
        self._seats, self._holds = (os.open(f"{folder}/{name}", os.O_RDONLY) for name in ("seats", "holds"))
        self._fifos = [os.open(seat_path(folder, n), os.O_RDWR | os.O_NONBLOCK) for n in range(SEATS)]
        self._woken: dict[int, int] = {}
        """The deadline for which each seat was last woken. A dead or stopped sleeper leaves it standing."""
        self._granted: int | None = None
        self._worked: dict[str, float] = defaultdict(float)
        self._input = b""
        self._poller = select.poll()
        self._poller.register(0, select.POLLIN)

    def _wake(self, until: int) -> list[tuple[int, int]]:
        """Those who are due. Returns each other sleeper's deadline, and the latest that it may be woken."""
        size = SEATS * SEAT_BYTES
        numbers = memoryview(os.pread(self._seats, size, 0).ljust(size, b"\0")).cast("q")
        sleepers = []
        for seat in compress(range(SEATS), numbers[::2]):
            deadline = numbers[2 * seat]
            if deadline > until:
                sleepers.append((deadline, max(deadline, numbers[2 * seat + 1])))
            elif self._woken.get(seat) != deadline:
                self._woken[seat] = deadline
                with contextlib.suppress(BlockingIOError):
                    os.write(self._fifos[seat], b".")
        return sleepers

    def _is_held(self) -> bool:
        now = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW) // 1_000_000
        asked = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, now, 1, 0)
        return bool(_FLOCK.unpack(fcntl.fcntl(self._holds, fcntl.F_OFD_GETLK, asked))[0] != fcntl.F_UNLCK)

    def _jump(self, granted: int) -> bool:
        if not self._threads.all_wait() or self._is_held():
            return False
        woken = dict(self._woken)
        sleepers = self._wake(self._page.now())
        # The harness takes its grant back before it lets a hold go, so its input is looked at last.
        if woken != self._woken or not self._threads.stood_still() or self._poller.poll(0):
            return False
        latest = min([granted, *(latest for _, latest in sleepers)])
        shared = [deadline for deadline, _ in sleepers if deadline <= latest]
        self._page.jump_to(granted if latest == granted else max(shared))
        return True

    def _answer(self) -> None:
        if self._granted is not None:
            os.write(1, json.dumps(self._worked).encode() + b"\n")
            self._granted = None
            self._worked.clear()

    def _obey(self) -> bool:
        data = os.read(0, 1 << 16)
        *lines, self._input = (self._input + data).split(b"\n")
        for order, *arguments in map(json.loads, lines):
            if order == "watch":
                self._threads.watch(arguments)
            else:
                self._answer()
                self._granted = arguments[0] if order == "grant" else None
        return bool(data)

    def run(self) -> None:
        pause, due = _FIRST_LOOK, 0
        while True:
            # After a jump, the timeouts that sleepers gave to the kernel are too long.
            if (now := self._page.now()) >= due:
                due = min([now + _RECOUNT, *(deadline for deadline, _ in self._wake(now))])
            if self._granted is not None and now >= self._granted:
                self._answer()
            longest = 1 if self._granted is None else pause
            if select.select([0], [], [], min(longest, (due - now) / 1e9))[0]:
                if not self._obey():
                    return
                pause = 0
            elif self._granted is not None:
                if self._jump(self._granted):
                    pause, due = _FIRST_LOOK, 0
                else:
                    if pause >= _SLOWEST_LOOK:
                        self._worked[self._threads.busy_program() or "a timer of the kernel"] += pause
                    pause = min(_SLOWEST_LOOK, max(_FIRST_LOOK, pause * 1.5))

    def leave(self) -> None:
        """Each sleeper sets its timeout anew, and a pool that is kept goes on at real speed."""
        self._wake(_NEVER)


def main(folder: str) -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    timekeeper = Timekeeper(folder)
    try:
        with contextlib.suppress(BrokenPipeError):
            timekeeper.run()
    finally:
        timekeeper.leave()


if __name__ == "__main__":
    main(sys.argv[1])
