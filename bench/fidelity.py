"""Whether a case goes on the clock that jumps as it does on a real one.

`python -m bench.fidelity REAL OTHER` compares two stored runs in the same way.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.timing import CHAOS, Row, timed
from chaos import Account, Evidence
from chaos.model.results import CaseResult, RunResult

CASES = (
    "kill_execute[vanilla]",
    "partition_execute[vanilla]",
    "pause_execute[vanilla]",
    "kill_startd[vanilla]",
    "kill_starter[vanilla]",
    "kill_shadow[vanilla]",
    "drain_execute[vanilla]",
    "restart_schedd[kill-vanilla]",
    "restart_access_point[vanilla]",
    "restart_manager[vanilla]",
)
PERIOD = 10
"""Of the short timers' keep-alives, HTCondor's and TCP's."""
CONNECT_TIMEOUT = 20
"""The period of a shadow's calls to a dead node. The kernel draws at random which first finds no route."""


def _orders(run: Path, case: CaseResult) -> set[tuple[int, ...]]:
    """The ways that its jobs went, each as the codes of its events. Which job goes which way is chance."""
    jobs = Account.of(Evidence.load(run / str(case.evidence))).jobs
    return {tuple(int(one.event.code) for one in job.life.events) for job in jobs}


def compare(real_run: Path, other_run: Path) -> Iterator[Row]:
    real_cases = {case.id: case for case in RunResult.load(real_run).cases}
    for case in (case for case in RunResult.load(other_run).cases if case.id in real_cases):
        real = real_cases[case.id]
        ours, theirs = _orders(other_run, case), _orders(real_run, real)
        same = ours == theirs and case.verdict == real.verdict
        told = f"{case.verdict} {sorted(ours - theirs)} / {real.verdict} {sorted(theirs - ours)}"
        yield f"{case.id}: verdict and order of events", "the same" if same else told, "the same", same

        seconds, real_seconds = case.recovery_seconds, real.recovery_seconds
        period = CONNECT_TIMEOUT if any(fault.kind == "kill_node" for fault in case.faults) else PERIOD
        allowed = max(period, (real_seconds or 0) / 10)
        close = seconds is not None and real_seconds is not None and abs(seconds - real_seconds) <= allowed
        yield (
            f"{case.id}: recovery / at --clock 1",
            f"{seconds} s / {real_seconds} s",
            f"± {allowed:.0f} s",
            close,
        )


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        real, jumping = Path(folder, "real"), Path(folder, "jumping")
        for out, clock, jobs in ((real, 1, 3), (jumping, "jump", 1)):
            command = [*CHAOS, "run", *CASES, "--clock", clock, "--jobs", jobs, "--out", out]
            timed(command, keep_output=True, statuses=(0, 1, 3))
        yield from compare(real, jumping)


if __name__ == "__main__":
    for row in compare(*map(Path, sys.argv[1:3])):
        print(f"{row[0]:<62} {row[1]:<20} {row[2]:<10} {'met' if row[3] else 'MISSED'}")
