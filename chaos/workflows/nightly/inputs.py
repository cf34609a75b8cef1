"""Digests of what a night is given, by which a later night tells what has changed."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from chaos.engine.plan import PlannedCase
from chaos.model import stored
from chaos.model.case import Role
from chaos.pool.settings import user_files
from chaos.providers.spec import PoolSpec
from chaos.scenario.experiment import as_data
from chaos.workflows.nightly.history import Inputs
from chaos.workloads.own import DagFile, SubmitFile

_LENGTH = 8
"""Enough to see a change, and too little to find a password by."""


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(stored.plain(value), sort_keys=True).encode()).hexdigest()[:_LENGTH]


def _files(paths: Iterable[Path]) -> dict[str, str]:
    found = {}
    for path in paths:
        try:
            with path.open("rb") as file:
                found[f"the file {path}"] = hashlib.file_digest(file, "sha256").hexdigest()[:_LENGTH]
        except OSError:
            found[f"the file {path}"] = "unreadable"
    return found


def inputs_of(spec: PoolSpec, cases: Sequence[PlannedCase], seed: int) -> Inputs:
    common = {
        "the pool file": _digest(spec.model_dump(mode="json", exclude={"clock", "timers", "source"})),
        "the clock": _digest(spec.clock),
        "the choice of timers": _digest(spec.timers),
        "the seed": _digest(seed),
        "the version of htcondor-chaos": _digest(version("htcondor-chaos")),
        **_files(dict.fromkeys(path for role in Role for path in user_files(spec, role))),
    }
    own = {
        case.id: {
            "the experiment or a parameter": _digest(as_data(case.case)),
            **_files(Path(one.path) for one in case.workloads if isinstance(one, SubmitFile | DagFile)),
        }
        for case in cases
    }
    return Inputs(common, own)
