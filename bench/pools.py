"""How long cases take on real pools, and how that grows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.timing import CHAOS, Row, Timed, timed
from chaos.model.case import Entry
from chaos.model.evidence import HISTORY_FILE
from chaos.model.results import RunResult
from chaos.model.stored import load_lines

CASE = "kill_execute[vanilla]"
ROUNDS = 3
OWN_PHASES = ("start", "baseline", "submit", "inject", "collect", "teardown", "judge")
"""In the others the harness waits for HTCondor."""


def _run(*words: object, statuses: tuple[int, ...] = (0,)) -> tuple[Timed, RunResult, list[Entry]]:
    with tempfile.TemporaryDirectory() as folder:
        took = timed([*CHAOS, "run", *words, "--out", folder], keep_output=True, statuses=statuses)
        result = RunResult.load(Path(folder))
        return took, result, load_lines(Path(folder, str(result.cases[0].evidence), HISTORY_FILE), Entry)


def clock() -> Iterator[Row]:
    _run("baseline[vanilla]", "--clock", 10)  # builds the image, and warms the page cache
    runs = [_run(CASE, "--clock", 10) for _ in range(ROUNDS)]
    fast, real = median(took.seconds for took, _, _ in runs), _run(CASE, "--clock", 1)[0].seconds
    yield (
        f"{CASE}: --clock 10 / --clock 1",
        f"{fast / real:.2f} ({fast:.1f} s / {real:.1f} s)",
        "<= 0.25",
        fast / real <= 0.25,
    )

    took, result, _ = _run(CASE, "--timers", "stock", "--clock", 60)
    lived = result.cases[0].pool_seconds
    rate = lived / took.seconds
    yield (
        "the same, stock timers at 60x: pool s / wall s",
        f"{rate:.0f} ({lived:.0f} s / {took.seconds:.1f} s)",
        ">= 40",
        rate >= 40,
    )

    phases = {name: median(result.cases[0].phases[name] for _, result, _ in runs) for name in OWN_PHASES}
    own = sum(phases.values())
    yield "a case's time outside waiting for HTCondor", f"{own:.1f} s", "<= 3 s", own <= 3
    yield from ((f"  {name}", f"{seconds:.2f} s", "", True) for name, seconds in phases.items())

    ready = median(next(entry.wall for entry in history if entry.kind == "ready") for _, _, history in runs)
    yield "the default pool, ready with its canary", f"{ready:.1f} s", "<= 10 s", ready <= 10
    for word in ("list", "--help"):
        seconds = median(timed([*CHAOS, word]).seconds for _ in range(9))
        yield word, f"{seconds:.2f} s", "< 0.5 s", seconds < 0.5


def _growth(what: str, small: Timed, large: Timed) -> Iterator[Row]:
    growth = large.seconds / small.seconds
    yield (
        f"{what}: time",
        f"{growth:.1f}x ({large.seconds:.0f} s / {small.seconds:.0f} s)",
        "<= 10x",
        growth <= 10,
    )
    memory = f"{large.megabytes:.0f} MB against {small.megabytes:.0f} MB"
    yield (
        f"{what}: the harness's memory",
        memory,
        "< 200 MB",
        large.megabytes < min(200, 10 * small.megabytes),
    )


def scale() -> Iterator[Row]:
    """On a real clock, since two cores can't carry this much work any faster."""
    with tempfile.TemporaryDirectory() as folder:
        pools = {count: Path(folder, f"{count}.toml") for count in (4, 40)}
        for count, path in pools.items():
            path.write_text(f'extends = "default"\nclock = 1\n[docker]\nexecute_nodes = {count}\n')
        small, large = (_run(CASE, "--pool", path, "-p", f"jobs={count}")[0] for count, path in pools.items())
    yield from _growth("40 execute nodes against 4", small, large)
    dag = ("kill_dagman[dag]", "--clock", 1, "-p", "shape=layers")
    small, large = (_run(*dag, "-p", f"jobs={count}")[0] for count in (200, 2000))
    yield from _growth("a DAG of 2,000 nodes against 200", small, large)
