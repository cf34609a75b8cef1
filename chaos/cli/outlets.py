"""Standard output and error that may go away at any time without raising in the midst of a teardown."""

import contextlib
import io
import os
import select
import sys
import threading
from collections.abc import Iterator
from typing import Any, TextIO

troubled = threading.Event()
"""Something went wrong beside the command's own work, so its status can't be a verdict."""
_interrupts: list[threading.Event] = []


def complain(message: str) -> None:
    troubled.set()
    print(f"htcondor-chaos: {message}", file=sys.stderr)


@contextlib.contextmanager
def interrupting(interrupt: threading.Event) -> Iterator[None]:
    """Losing standard output ends a run, as it does any command in a pipeline."""
    _interrupts.append(interrupt)
    if troubled.is_set():
        interrupt.set()
    try:
        yield
    finally:
        _interrupts.remove(interrupt)


class _Outlet(io.FileIO):
    lost = False

    def write(self, data: Any) -> int:
        try:
            while not self.lost:
                if (count := super().write(data)) is not None:
                    return count
                select.select([], [self], [])  # it was handed over non-blocking
        except OSError as error:
            self.lost = True
            if self.fileno() == 1:
                troubled.set()
                with contextlib.suppress(OSError):  # a live display sends sys.stderr to this very outlet
                    os.write(
                        2, f"htcondor-chaos: standard output can't be written: {error.strerror}.\n".encode()
                    )
                for interrupt in _interrupts:
                    interrupt.set()
        return len(data)


def _guarded(stream: TextIO | None, descriptor: int) -> TextIO:
    if stream is None:  # closed from the start. Writes must fail, and no socket may get its number.
        os.dup2(os.open(os.devnull, os.O_RDONLY), descriptor)
    elif stream is not (sys.__stdout__, sys.__stderr__)[descriptor - 1]:
        return stream
    return io.TextIOWrapper(
        io.BufferedWriter(_Outlet(descriptor, "w", closefd=False)),
        encoding=stream.encoding if stream else "utf-8",
        errors="backslashreplace",  # a log may hold what the locale can't encode
        line_buffering=True,
    )


def guard() -> None:
    sys.stdout, sys.stderr = _guarded(sys.stdout, 1), _guarded(sys.stderr, 2)
