"""How fast `htcondor-chaos check` reads a big event log, beside HTCondor's `condor_check_userlogs`."""

import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.timing import CHAOS, ROOT, Row, Timed, timed

JOBS = 100_000
ROUNDS = 3
TOOLS = ROOT / ".tools" / "htcondor-utils"

_ADDRESS = "<127.0.0.1:9618?addrs=127.0.0.1-9618&alias=node.example.org&noUDP&sock=daemon_2190_5c1e>"
_USAGE = "\t\tUsr 0 00:41:07, Sys 0 00:00:12  -  {} Usage\n"
_RUN = _USAGE.format("Run Remote") + _USAGE.format("Run Local")
_BYTES = "\t48211  -  {0} Bytes Sent By Job\n\t1093377  -  {0} Bytes Received By Job\n"
_RESOURCES = (
    "\tPartitionable Resources :    Usage  Request Allocated \n"
    "\t   Cpus                 :     0.98        1         1 \n"
    "\t   Disk (KB)            :     1204     4096     81920 \n"
    "\t   Memory (MB)          :      611     1024      1024 \n"
)
_TEXTS = {
    "submit": (0, f"Job submitted from host: {_ADDRESS}\n"),
    "input": (40, f"Started transferring input files\n\tTransferring to host: {_ADDRESS}\n"),
    "ready": (40, "Finished transferring input files\n"),
    "execute": (
        1,
        f"Job executing on host: {_ADDRESS}\n\tSlotName: slot1_7@node.example.org\n"
        '\tCondorScratchDir = "/var/lib/condor/execute/dir_30211"\n'
        "\tCpus = 1\n\tDisk = 81920\n\tMemory = 1024\n",
    ),
    "size": (
        6,
        "Image size of job updated: 625000\n"
        "\t611  -  MemoryUsage of job (MB)\n\t625000  -  ResidentSetSize of job (KB)\n",
    ),
    "evict": (4, f"Job was evicted.\n\t(0) CPU times\n{_RUN}{_BYTES.format('Run')}{_RESOURCES}"),
    "hold": (12, "Job was held.\n\tvia condor_hold (by user chaos)\n\tCode 1 Subcode 0\n"),
    "release": (13, "Job was released.\n\tvia condor_release (by user chaos)\n"),
    "end": (
        5,
        f"Job terminated.\n\t(1) Normal termination (return value 0)\n{_RUN}"
        f"{_USAGE.format('Total Remote')}{_USAGE.format('Total Local')}"
        f"{_BYTES.format('Run')}{_BYTES.format('Total')}{_RESOURCES}"
        "\n\tJob terminated of its own accord at 2025-03-01T12:00:00Z with exit-code 0.\n",
    ),
}


def _events(jobs: int) -> Iterator[str]:
    """Clusters of a thousand jobs that run side by side; 2% are evicted once and 0.5% held."""
    dice = random.Random(0)
    for first in range(0, jobs, 1000):
        cluster, count = 1 + first // 1000, min(1000, jobs - first)
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1_740_000_000 + first))
        lives = [
            ["submit", *["hold", "release"] * (dice.random() < 0.005), "input", "ready", "execute", "size"]
            + ["evict", "execute"] * (dice.random() < 0.02)
            + ["end"]
            for _ in range(count)
        ]
        for step in range(max(map(len, lives))):
            for proc, life in enumerate(lives):
                if step < len(life):
                    code, text = _TEXTS[life[step]]
                    yield f"{code:03} ({cluster:03}.{proc:03}.000) {when} {text}...\n"


def _generate(path: Path, jobs: int) -> Path:
    with path.open("w") as file:
        file.writelines(_events(jobs))
        # Writing back must not go on beside the measurement.
        file.flush()
        os.fsync(file.fileno())
    return path


def _check(log: Path) -> Timed:
    run = timed([*CHAOS, "check", log, "--json"], keep_output=True)
    if json.loads(run.output)["findings"]:
        raise SystemExit(f"check has findings on a clean log: {run.output.decode()}")
    return run


def _rival() -> str | None:
    installed = TOOLS / "bin" / "condor_check_userlogs"
    if found := shutil.which(installed.name):
        return found
    if not installed.exists() and shutil.which("micromamba"):
        create = ["micromamba", "create", "-y", "-q", "-p", str(TOOLS), "-c", "conda-forge", "htcondor-utils"]
        subprocess.run(create, stdout=subprocess.DEVNULL, check=False)
    return str(installed) if installed.exists() else None


def measure() -> list[Row]:
    """The runs take turns, and the median of each kind counts."""
    rival = _rival()
    with tempfile.TemporaryDirectory() as folder:
        log, huge = _generate(Path(folder, "jobs.log"), JOBS), _generate(Path(folder, "huge.log"), 10 * JOBS)
        size = log.stat().st_size / 1e6
        ours, theirs, tenfold = [], [], []
        for _ in range(ROUNDS):
            ours.append(_check(log))
            theirs += [timed([rival, log]).seconds] if rival else []
            ours.append(_check(log))
            tenfold.append(_check(huge).seconds)
    seconds, memory = median(run.seconds for run in ours), max(run.megabytes for run in ours)
    growth = median(tenfold) / seconds
    against, fast = "not measured: it isn't installed", False
    if theirs:
        ratio = seconds / median(theirs)
        against, fast = f"{ratio:.2f} ({seconds:.2f} s / {median(theirs):.2f} s)", ratio <= 0.25
    what = f"check, {JOBS:,} jobs ({size:.0f} MB)"
    return [
        (f"{what}: time / condor_check_userlogs", against, "<= 0.25", fast),
        (f"{what}: peak memory", f"{memory:.0f} MB", "< 150 MB", memory < 150),
        (
            "check, ten times the jobs: time",
            f"{growth:.1f}x ({median(tenfold):.1f} s)",
            "<= 11x",
            growth <= 11,
        ),
    ]
