"""Whether the clock that jumps gives the right verdicts on a machine that has too much else to do."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from bench.timing import CHAOS, Row, timed
from chaos.engine.plan import plan
from chaos.model.findings import Verdict
from chaos.model.results import RunResult

LOOPS, PASSING = 8, 25
FAILING = [
    f"known_bugs/{name}[trigger]"
    for name in (
        "escaped_child",
        "suspend_lost_family",
        "dag_lost_event",
        "parallel_reconnect_assert",
        "history_crash_loop",
    )
]
_LOOP = "import os; parent = os.getppid()\nwhile os.getppid() == parent: pass"


def measure() -> Iterator[Row]:
    every = [case.id for case in plan(["all"])]
    passing = [every[n * len(every) // PASSING] for n in range(PASSING)]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as loops:
        for _ in range(LOOPS):
            loops.callback(loops.enter_context(subprocess.Popen([sys.executable, "-c", _LOOP])).kill)
        command = [*CHAOS, "run", *passing, *FAILING, "--clock", "jump", "--out", folder]
        took = timed(command, keep_output=True, statuses=(0, 1, 3))
        cases = RunResult.load(Path(folder)).cases
    unsure = [case.id for case in cases if case.verdict is Verdict.INCONCLUSIVE]
    wrong = [
        case.id
        for case in cases
        if case.id not in unsure
        and case.verdict is not (Verdict.FAIL if case.id in FAILING else Verdict.PASS)
    ]
    what = f"{len(cases)} cases beside {LOOPS} busy loops, in {took.seconds:.0f} s"
    yield f"{what}: wrong", " ".join(wrong) or "none", "none", not wrong
    yield "  inconclusive", " ".join(unsure) or "none", "<= 1", len(unsure) <= 1
