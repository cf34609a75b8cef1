"""What cases cost, beside the first release. The machine must have nothing else to do."""

import io
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from bench.timing import CHAOS, ROOT, Row, timed
from chaos.model.findings import Verdict
from chaos.model.results import RunResult

RELEASE = "8d849b0"
CASE = "kill_execute[vanilla]"
ROUNDS = 5


@contextmanager
def _release() -> Iterator[Path]:
    """`python -m chaos` in that folder runs that release."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        for tree in (Path(folder), ROOT):
            timed([CHAOS[0], "-m", "compileall", "-q", "chaos"], folder=tree)
            _run(tree, "baseline[vanilla]")  # builds its image, and warms the page cache
        yield Path(folder)


def _busy_seconds() -> float:
    """Of the whole machine, so that Docker's are among them."""
    user, nice, system, _idle, _waiting, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + sum(interrupts)) / os.sysconf("SC_CLK_TCK")


def _run(tree: Path, *words: object) -> tuple[float, float, RunResult]:
    """Wall seconds, CPU seconds, and the result."""
    with tempfile.TemporaryDirectory() as folder:
        before = _busy_seconds()
        took = timed(
            [*CHAOS, "run", *words, "--out", folder], keep_output=True, statuses=(0, 1, 3), folder=tree
        )
        return took.seconds, _busy_seconds() - before, RunResult.load(Path(folder))


def _ratio(what: str, ours: float, theirs: float, target: float) -> Row:
    measured = f"{ours / theirs:.2f} ({ours:.1f} s / {theirs:.1f} s)"
    return f"{what} / {RELEASE}", measured, f"<= {target}", ours / theirs <= target


def case() -> Iterator[Row]:
    with _release() as release:
        rounds = [[_run(tree, CASE) for tree in (ROOT, release)] for _ in range(ROUNDS)]
    ours, theirs = (median(cpu for _, cpu, _ in runs) for runs in zip(*rounds, strict=True))
    yield _ratio(f"{CASE}: CPU, Docker's included", ours, theirs, 0.65)
    if any(result.verdict is not Verdict.PASS for runs in rounds for _, _, result in runs):
        yield "  its verdicts", "not all pass", "pass", False


def suite() -> Iterator[Row]:
    with _release() as release:
        theirs, _, earlier = _run(release, "all", "known_bugs", "known_bugs/v23", "known_bugs/v25")
    ours, _, result = _run(ROOT, *(case.id for case in earlier.cases))
    yield _ratio(f"the {len(result.cases)} cases of {RELEASE}: time", ours, theirs, 0.6)
    yield "  in all", f"{ours / 60:.1f} min", "<= 15 min", ours <= 15 * 60
    verdicts = {case.id: case.verdict for case in earlier.cases}
    changed = [case.id for case in result.cases if case.verdict != verdicts[case.id]]
    yield "  with another verdict", " ".join(changed) or "none", "none", not changed
