"""The plans, undo journals and visits that the first release wrote open with nothing lost.

`stored.tar.xz` has the plan of each of its cases and of some that `explore` drew, a journal of each shape,
and the state folder of a run on existing hosts that was killed during a partition.
"""

import dataclasses
import importlib
import inspect
import json
import pkgutil
import tarfile

import pytest

from chaos.hosts import remote
from chaos.hosts.base import POWER_ON
from chaos.hosts.remote.serve import OPERATIONS
from chaos.pool.journal import Journal
from chaos.providers.existing.visits import visits
from chaos.scenario.experiment import Case, as_data
from chaos.workflows.explore.recorded import from_data
from tests.released.surface import HERE


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(HERE / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def lost(old, new, where="plan"):
    """Where `new` differs from `old`. It may have more keys, and its classes may be in other modules."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [place for key in old for place in lost(old[key], new.get(key, ...), f"{where}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [place for pair in zip(old, new, strict=True) for place in lost(*pair, f"{where}[]")]
    if where.endswith(".class"):
        old, new = old.rpartition(".")[2], new.rpartition(".")[2]
    return [] if old == new else [where]


def test_a_lost_value_is_noticed():
    assert lost({"a": [{"b": 1}], "c": 2}, {"a": [{"b": 0, "d": 3}]}) == ["plan.a[].b", "plan.c"]


def test_every_plan_opens_whole(stored):
    plans = json.loads((stored / "plans.json").read_text())
    assert len(plans) == 161
    for one in plans:
        case = from_data(one["plan"])
        assert isinstance(case, Case)
        assert (one["id"], lost(one["plan"], as_data(case))) == (one["id"], [])


def test_every_undo_of_a_journal_is_read_and_can_still_be_done(stored, tmp_path):
    for module in pkgutil.iter_modules(remote.__path__):
        importlib.import_module(f"{remote.__name__}.{module.name}")
    operations = set()
    for path in stored.glob("journals/*.jsonl"):
        lines = path.read_text().splitlines(keepends=True)
        promises = [line for line in lines if not json.loads(line)["done"]]
        assert Journal(path).pending() == {}
        (killed := tmp_path / path.name).write_text("".join(promises))
        pending = Journal(killed).pending()
        read = {name: list(map(dataclasses.asdict, undo)) for name, undo in pending.items()}
        assert json.loads(json.dumps(read)) == {one["name"]: one["undo"] for one in map(json.loads, promises)}
        for action in (one.action for undo in pending.values() for one in undo):
            operations.add(action.op)
            if action != POWER_ON:
                inspect.signature(OPERATIONS[action.op]).bind(**action.args)
    assert len(operations) == 7


def test_a_killed_runs_visit_is_found_with_its_hosts_and_all_that_is_to_undo(stored, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(stored / "state"))
    (visit,) = visits()
    written = json.loads(visit.journal.path.with_name("visit.json").read_text())
    assert lost(written["spec"], visit.spec.model_dump()) == []
    assert not visit.kept and not visit.live
    fault, *entries = visit.journal.pending().items()
    assert [(one.node, one.action.op) for one in fault[1]] == [("ep1", "remove_firewall_table")]
    assert sorted(name for name, _ in entries) == [
        *("executes ep1", "executes ep2", "locked ap", "locked ep1", "locked ep2", "submits ap")
    ]
