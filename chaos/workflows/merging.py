"""Makes one run of the shards of a run or a sweep."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from pathlib import Path

from chaos.engine.resuming import differing
from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.findings import worst
from chaos.model.results import RESULT_FILE, CaseResult, RunResult

Shards = Sequence[tuple[Path, RunResult]]


def _share(name: str, run: RunResult) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d{1,6})/(\d{1,6})", run.terms.get("shard", ""))):
        raise InputError(f"{name}: is no shard. Only what `run` and `sweep` made with --shard can be merged.")
    return int(found[1]), int(found[2])


def read_shards(folders: Mapping[str, Path]) -> Shards:
    """In their order. All must be there, since a verdict on some would pass for a verdict on all."""
    runs = {}
    for name, folder in folders.items():
        if not (folder / RESULT_FILE).is_file():
            raise InputError(f"{name}: has no {RESULT_FILE}. Name the folder of a run.")
        runs[name] = RunResult.load(folder)
    shares = {name: _share(name, run) for name, run in runs.items()}
    first, *_ = names = sorted(runs, key=shares.__getitem__)

    def terms(name: str) -> dict[str, str]:
        run = runs[name]
        own = {"number of shards": str(shares[name][1]), "release of the harness": run.harness_version}
        return {**run.terms, "shard": "", **own}

    for before, name in pairwise(names):
        if others := differing(terms(first), terms(name)):
            raise InputError(
                f"{name}: has another {' and '.join(others)} than {first}. Merge the shards of one command."
            )
        if shares[before] == shares[name]:
            raise InputError(
                f"{before} and {name} are both shard {runs[name].terms['shard']}. Leave one out."
            )
    count, there = shares[first][1], {number for number, _ in shares.values()}
    if missing := [f"{number}/{count}" for number in range(1, count + 1) if number not in there]:
        more = f" and {len(missing) - 5} more" if missing[5:] else ""
        raise InputError(f"Shard {', '.join(missing[:5])}{more} is missing. Run it, and name its folder too.")
    return [(folders[name], runs[name]) for name in names]


def _cases(shards: Shards) -> list[tuple[Path, CaseResult]]:
    """Dealt back as they were dealt out. Two shards of a sweep may find one point, and the worse counts."""
    chosen: dict[tuple[str, int], tuple[Path, CaseResult]] = {}
    for turn in zip_longest(*([(folder, case) for case in run.cases] for folder, run in shards)):
        for folder, case in filter(None, turn):
            _, rival = chosen.setdefault((case.id, case.repetition), (folder, case))
            if rival.verdict is not case.verdict is worst([rival.verdict, case.verdict]):
                chosen[case.id, case.repetition] = folder, case
    return list(chosen.values())


def merge(shards: Shards, out: Path) -> RunResult:
    """Copies the evidence into `out`, and writes its result."""
    runs, cases = [run for _, run in shards], _cases(shards)
    for folder, case in cases:
        if case.evidence is None:
            continue
        if Path(case.evidence).name != case.evidence or case.evidence in ("", ".."):
            raise InputError(f"{folder / RESULT_FILE}: the evidence of {case.id} isn't in its own folder.")
        if not (folder / case.evidence).is_dir():
            raise InputError(f"{folder}: the evidence of {case.id} is missing. Copy the whole folder.")
        shutil.copytree(folder / case.evidence, out / case.evidence, symlinks=True, dirs_exist_ok=True)
    result = replace(
        runs[0],
        verdict=worst(case.verdict for _, case in cases),
        cases=tuple(case for _, case in cases),
        started=min(run.started for run in runs),
        wall_seconds=max(run.wall_seconds for run in runs),
        command=re.sub(r" --shard[ =]\S+", "", runs[0].command),
        interrupted=any(run.interrupted for run in runs),
        left_behind=tuple(left for run in runs for left in run.left_behind),
        terms={**runs[0].terms, "shard": "1/1"},
    )
    stored.save(out / RESULT_FILE, result)
    return result
