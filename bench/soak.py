"""The harness's memory in a long soak."""

import tempfile
from collections.abc import Iterator

from bench.timing import CHAOS, Row, Timed, timed

FLAT = 1.25


def _soak(hours: int) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        options = ["-p", f"hours={hours}", "--timers", "stock", "--clock", "jump", "--out", folder]
        return timed([*CHAOS, "run", "soak", *options], keep_output=True)


def measure() -> Iterator[Row]:
    day, week = _soak(24), _soak(7 * 24)
    yield (
        "a soak of a pool week: the harness's peak memory",
        f"{week.megabytes:.0f} MB (in {week.seconds / 60:.0f} min)",
        "< 200 MB",
        week.megabytes < 200,
    )
    growth = week.megabytes / day.megabytes
    yield "  against a pool day", f"{growth:.2f} ({day.megabytes:.0f} MB)", f"<= {FLAT}", growth <= FLAT
