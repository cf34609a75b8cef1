"""Puts a deadline on library calls that have none, or whose timeouts start afresh with every byte."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def wait_for(self, work: Callable[[], T], *, late: Callable[[T], object] | None = None) -> T:
        """Raises TimeoutError and leaves `work` behind on its thread. `late` disposes of a late result."""
        outcome: Future[T] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        def dispose(done: Future[T]) -> None:
            if late is not None and done.exception() is None:
                late(done.result())

        threading.Thread(target=attempt, daemon=True).start()
        try:
            return outcome.result(self.left)
        except (TimeoutError, KeyboardInterrupt):
            outcome.add_done_callback(dispose)
            raise


def in_background(work: Callable[[], object]) -> None:
    """For letting go of a connection, which may block or fail when the other end is dead."""

    def attempt() -> None:
        with suppress(Exception):
            work()

    threading.Thread(target=attempt, daemon=True).start()
