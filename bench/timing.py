"""Times one command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CHAOS = (sys.executable, "-m", "chaos")

Row = tuple[str, str, str, bool]
"""What, measured, target, and whether it is met."""


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def timed(
    command: Sequence[object],
    *,
    keep_output: bool = False,
    statuses: Collection[int] = (0,),
    folder: Path = ROOT,
) -> Timed:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            words,
            stdout=output if keep_output else subprocess.DEVNULL,
            cwd=folder,
            env={**os.environ, "CONDOR_CONFIG": "ONLY_ENV"},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read()
    if process.returncode not in statuses:
        tail = said[-2000:].decode(errors="replace")
        raise SystemExit(f"{tail}\n{' '.join(words)} exited with status {process.returncode}")
    return Timed(seconds, usage.ru_maxrss * 1024 / 1e6, said)
