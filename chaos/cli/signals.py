"""Ctrl-C and SIGTERM end a run in good order."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator

from chaos.cli import outlets

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def _handled(handler: Callable[..., object]) -> Iterator[None]:
    # nohup means that a hang-up is to be ignored.
    numbers = [n for n in _SIGNALS if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


def raising() -> contextlib.AbstractContextManager[None]:
    """SIGTERM raises KeyboardInterrupt too, so that `finally` blocks run."""
    return _handled(signal.default_int_handler)


@contextlib.contextmanager
def setting(interrupt: threading.Event) -> Iterator[None]:
    def handler(*_: object) -> None:
        interrupt.set()
        with contextlib.suppress(OSError):
            os.write(2, b"\nStopping: undoing faults, collecting evidence and tearing down.\n")

    with _handled(handler), outlets.interrupting(interrupt):
        yield
