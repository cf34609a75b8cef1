"""What lets a run go on in the folder of one that was cut short."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from chaos.engine.plan import PlannedCase
from chaos.model.errors import InputError
from chaos.model.findings import Verdict
from chaos.model.results import RESULT_FILE, CaseResult, RunResult
from chaos.pool.settings import own_texts
from chaos.providers.spec import PoolSpec
from chaos.scenario.experiment import as_data

_CUT_SHORT = ("evidence/interrupted", "evidence/unfinished")
_MARK = ".pool-"
_OF_ONE_MACHINE = {"name", "description", "site", "config_dirs", "kubernetes", "hosts", "join"}


def _digest(value: object) -> str:
    """Without the folders of paths, which differ from one machine to the next, and Python's addresses."""
    text = re.sub(r'"/[^"\\ ]*/| at 0x[\da-f]+', '"', json.dumps(value, sort_keys=True, default=str))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def pool_terms(spec: PoolSpec, seed: int) -> dict[str, str]:
    made_of = [spec.model_dump(exclude=_OF_ONE_MACHINE, exclude_defaults=True), sorted(own_texts(spec))]
    return {"pool": _digest(made_of), "seed": str(seed)}


def plan_terms(cases: Sequence[PlannedCase], shard: str | None) -> dict[str, str]:
    """`cases` are those of all shards together."""
    whole = [(one.id, one.repetition, as_data(one.case) if one.repetition == 1 else None) for one in cases]
    return {"plan": _digest(whole), "shard": shard or "1/1"}


def differing(one: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    return [key for key in {**one, **other} if one.get(key) != other.get(key)]


def is_finished(case: CaseResult) -> bool:
    """One that was interrupted, or never had a pool, has yet to be run."""
    if any(found.signature in _CUT_SHORT for found in case.findings):
        return False
    return case.verdict is not Verdict.INCONCLUSIVE or bool(case.evidence and case.condor_versions)


def so_far(folder: Path, terms: Mapping[str, str]) -> RunResult | None:
    """The folder's run with its finished cases, or None if it has no run."""
    if not (folder / RESULT_FILE).exists():
        return None
    result = RunResult.load(folder)
    if others := differing(result.terms, terms):
        raise InputError(
            f"--resume: {folder} holds a run with another {' and '.join(others)}. Choose another --out, "
            f"or go on with its own command: {result.command}"
        )
    return replace(result, cases=tuple(filter(is_finished, result.cases)))


@contextlib.contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another run is at work there. Wait for it, or stop it.") from None
        except OSError:
            pass  # it can't be locked, as on NFS; or written, which the first save reports
        yield


def mark_pool(folder: Path, tag: str, case: PlannedCase) -> None:
    """Until `unmark_pool`, whoever goes on in this folder has to remove that pool."""
    with contextlib.suppress(OSError):  # the evidence meets the same error
        (folder / f"{_MARK}{tag}").write_text(case.folder_name)


def unmark_pool(folder: Path, tag: str) -> None:
    with contextlib.suppress(OSError):
        (folder / f"{_MARK}{tag}").unlink()


def marked_pools(folder: Path, case: PlannedCase | None = None) -> list[str]:
    tags = []
    for mark in sorted(folder.glob(f"{_MARK}*")):
        with contextlib.suppress(FileNotFoundError):  # its case has just ended
            if case is None or mark.read_text() == case.folder_name:
                tags.append(mark.name.removeprefix(_MARK))
    return tags
