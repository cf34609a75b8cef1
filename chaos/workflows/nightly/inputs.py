"""Digests of what a night is given, by which a later night tells what has changed."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from chaos.engine.plan import PlannedCase
from chaos.model import stored
from chaos.model.case import Role
from chaos.pool.settings import user_files
from chaos.providers.spec import PoolSpec
from chaos.scenario.experiment import as_data
from chaos.site.folder import SITE_FILE, load_site
from chaos.workflows.nightly.history import Inputs
from chaos.workloads.own import DagFile, SubmitFile

_LENGTH = 8
"""Enough to see a change, and too little to find a password by."""


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(stored.plain(value), sort_keys=True).encode()).hexdigest()[:_LENGTH]


def _files(contents: Iterable[tuple[object, bytes]]) -> dict[str, str]:
    return {f"the file {name}": hashlib.sha256(data).hexdigest()[:_LENGTH] for name, data in contents}


def _of_the_pool(spec: PoolSpec) -> Iterator[tuple[object, bytes]]:
    for role in Role:
        yield from ((path, path.read_bytes()) for path in user_files(spec, role))
    if spec.site:
        site = load_site(Path(spec.site))
        yield site.path / SITE_FILE, repr((site.names, site.submit, site.submit_as)).encode()
        for tree, entries in site.trees.items():
            for path, entry in entries.items():
                if entry.data is not None or entry.link:
                    yield (
                        f"{site.path / tree}{path}",
                        f"{entry.mode} {entry.link}".encode() + (entry.data or b""),
                    )


def inputs_of(spec: PoolSpec, cases: Sequence[PlannedCase], seed: int) -> Inputs:
    common = {
        "the pool file": _digest(spec.model_dump(mode="json", exclude={"clock", "timers", "source"})),
        "the clock": _digest(spec.model_dump(mode="json")["clock"]),
        "the choice of timers": _digest(spec.timers),
        "the seed": _digest(seed),
        "the version of htcondor-chaos": _digest(version("htcondor-chaos")),
        **_files(_of_the_pool(spec)),
    }
    # Many cases share one workload, whose files may be large.
    jobs: dict[SubmitFile | DagFile, dict[str, str]] = {}
    own = {}
    for case in cases:
        own[case.id] = {"the experiment or a parameter": _digest(as_data(case.case))}
        for one in case.workloads:
            if isinstance(one, SubmitFile | DagFile):
                if one not in jobs:
                    jobs[one] = _files(one.named.contents("/").items())
                own[case.id] |= jobs[one]
    return Inputs(common, own)
