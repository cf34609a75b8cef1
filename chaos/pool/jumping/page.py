"""The folder that a pool's processes share with the timekeeper. files/jump_page.h has the other side.

Times in it are nanoseconds on the pool's monotonic clock.
"""

import mmap
import os
import time

SEATS = 512
MOST_OFF = 255
_PAGE_BYTES = 16 + 16 * MOST_OFF
SEAT_BYTES = 16


def seat_path(folder: str, number: int) -> str:
    return f"{folder}/{number:03}"


def lay_out(folder: str) -> None:
    """Jobs run under any account, and each needs a seat. Only root can set the time."""
    os.mkdir(folder)
    os.chmod(folder, 0o755)
    for name, size, mode in (
        ("page", _PAGE_BYTES, 0o644),
        ("seats", SEATS * SEAT_BYTES, 0o666),
        ("holds", 1, 0o644),
    ):
        with open(f"{folder}/{name}", "xb") as file:
            file.write(bytes(size))
            os.fchmod(file.fileno(), mode)
    for number in range(SEATS):
        os.mkfifo(seat_path(folder, number))
        os.chmod(seat_path(folder, number), 0o666)


class Page:
    """Each number has one writer, and is stored whole."""

    def __init__(self, folder: str) -> None:
        with open(f"{folder}/page", "r+b") as file:
            self._numbers = memoryview(mmap.mmap(file.fileno(), _PAGE_BYTES)).cast("q")

    @property
    def offset(self) -> int:
        return self._numbers[0]

    def now(self) -> int:
        return self._numbers[0] + time.monotonic_ns()

    def jump_to(self, moment: int) -> None:
        self._numbers[0] += max(0, moment - self.now())

    def disturb(self) -> None:
        self._numbers[1] = self.now()

    def switch(self, address: int, *, off: bool) -> None:
        for at in range(2, len(self._numbers), 2):
            if self._numbers[at] in (0, address):
                self._numbers[at + 1] = (self._numbers[at + 1] or self.now()) if off else 0
                self._numbers[at] = address
                return
