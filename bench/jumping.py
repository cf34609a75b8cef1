"""How much time the clock that jumps saves."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.timing import CHAOS, Row, timed
from chaos.model.results import CaseResult, RunResult

CASE = "kill_execute[vanilla]"
ROUNDS = 3
DAY = 86400
_A_DAY_OF_WORK = f"""
from chaos import Experiment, workloads

experiment = Experiment(workloads=[workloads.Vanilla(jobs=4, duration={DAY})], steps=[])
"""


def _run(*words: object) -> tuple[float, CaseResult]:
    """The wall time of the whole command, which has to pass."""
    with tempfile.TemporaryDirectory() as folder:
        took = timed([*CHAOS, "run", *words, "--out", folder], keep_output=True)
        return took.seconds, RunResult.load(Path(folder)).cases[0]


def _against(timers: str, rate: int, target: float) -> Row:
    jumping = median(_run(CASE, "--timers", timers, "--clock", "jump")[0] for _ in range(ROUNDS))
    fixed = _run(CASE, "--timers", timers, "--clock", rate)[0]
    return (
        f"{CASE}, {timers} timers: jump / --clock {rate}",
        f"{jumping / fixed:.2f} ({jumping:.1f} s / {fixed:.1f} s)",
        f"<= {target:.2f}",
        jumping / fixed <= target,
    )


def _day() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        experiment = Path(folder, "day.py")
        experiment.write_text(_A_DAY_OF_WORK)
        seconds, case = _run(experiment, "--timers", "stock", "--clock", "jump")
    rate = case.pool_seconds / seconds
    return (
        "a pool day, four jobs, stock timers: pool s / wall s",
        f"{rate:.0f} ({case.pool_seconds:.0f} s / {seconds:.0f} s)",
        ">= 300",
        rate >= 300 and case.pool_seconds >= DAY,
    )


def measure() -> Iterator[Row]:
    _run("baseline[vanilla]", "--clock", "jump")  # builds what is needed, and warms the page cache
    yield _against("stock", 60, 0.25)
    yield _against("short", 1, 0.10)
    yield _day()
