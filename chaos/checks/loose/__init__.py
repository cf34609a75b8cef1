"""Judges any HTCondor logs, with no pool: files, folders, archives and standard input."""

import gc
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from chaos.checks.loose import setbacks
from chaos.checks.loose.gather import gather
from chaos.checks.loose.jobs import Jobs
from chaos.checks.rules import denials, trouble
from chaos.checks.rules.identity import identified
from chaos.checks.rules.proofs import folded
from chaos.logs.daemon import Hit
from chaos.logs.reader import Log
from chaos.model.findings import Finding, Severity
from chaos.model.known_bugs import by_own_words

__all__ = ["Diagnosis", "check_paths"]


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...]
    """The gravest first."""
    read: tuple[str, ...]
    """What each file was taken for, the skipped ones last."""
    runs: tuple[str, ...] = ()
    """The folders of the runs that were among them, which are left to be judged as runs."""


def check_paths(paths: Sequence[str], *, finished: bool = False) -> Diagnosis:
    """`-` is standard input. With `finished`, every job and DAG is known to have left the queue.

    Raises InputError for a missing path, for input past a limit, and if there is neither a log nor a run.
    """
    with _no_collection():
        return _diagnose(paths, finished)


def _diagnose(paths: Sequence[str], finished: bool) -> Diagnosis:
    gathered = gather(paths)
    jobs = Jobs(gathered.logs, finished=finished)
    findings = [*folded(gathered.doubts), *folded(jobs.findings()), *_daemons(gathered.logs)]
    findings += [*setbacks.findings(gathered.logs), *denials.findings(log.daemon for log in gathered.logs)]
    findings.sort(key=lambda found: (list(Severity).index(found.severity), not found.inconclusive))
    return Diagnosis(
        tuple(identified(by_own_words(found)) for found in findings), tuple(gathered.read), gathered.runs
    )


@contextmanager
def _no_collection() -> Iterator[None]:
    """A big log makes millions of objects and no cycles, so looking for cycles only costs time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _daemons(logs: list[Log]) -> Iterator[Finding]:
    # One folder is taken for one machine: a daemon that died once on each of three is not in a loop.
    machines: dict[str, list[Hit]] = defaultdict(list)
    for log in logs:
        machines[os.path.dirname(log.file)] += log.daemon.hits
    hits = [hit for found in machines.values() for hit in (*found, *trouble.crash_loops(found))]
    return trouble.findings(hits)
