"""A full LOG disk explains a gap in the logs only if it was full when the missing lines were due."""

from dataclasses import replace

import pytest

from chaos import faults
from chaos.checks.judge import judge
from chaos.model import stored
from chaos.model.evidence import snapshot_file
from tests.checks.built import Built
from tests.logs import written as w


def with_new_startd(snapshot, at):
    state = snapshot.nodes["ep2"]
    processes = tuple(replace(one, pid=99) if one.name == "condor_startd" else one for one in state.processes)
    return replace(
        snapshot, time=w.START + at, nodes={**snapshot.nodes, "ep2": replace(state, processes=processes)}
    )


def codes_of_an_unlogged_start(folder, full_at, full_on="ep2"):
    """Step 1 finds the old startd at 1000, and step 2 the new one at 1100."""
    built = Built(folder).job(("ep1", 10, 20))
    built.fault(faults.Reconfigure("schedd"), "ap", 1000, 1001).fault(
        faults.Reconfigure("schedd"), "ap", 1100, 1101
    )
    built.fault(faults.KillNode(), "ep2", 1010, 1020).fault(
        faults.FillDisk("LOG"), full_on, full_at, full_at + 30
    )
    evidence = built.evidence()
    stored.save(snapshot_file(folder, "step-1"), replace(evidence.before, time=w.START + 1000))
    stored.save(snapshot_file(folder, "step-2"), with_new_startd(evidence.before, 1100))
    return {found.code for found in judge(replace(evidence, after=with_new_startd(evidence.after, 5000)))}


def test_a_disk_that_was_full_at_the_time_explains_an_unlogged_start(tmp_path):
    assert codes_of_an_unlogged_start(tmp_path, 1005) == set()


@pytest.mark.parametrize(("full_at", "node"), [(100, "ep2"), (2000, "ep2"), (1005, "ep3")])
def test_one_that_was_full_at_another_time_or_place_does_not(tmp_path, full_at, node):
    assert codes_of_an_unlogged_start(tmp_path, full_at, node) == {"start_not_logged"}


@pytest.mark.parametrize(("full_at", "silent"), [(990, False), (100, True), (2000, True)])
def test_the_same_holds_for_a_log_that_says_nothing_of_a_job(tmp_path, full_at, silent):
    built = (
        Built(tmp_path).job(("ep1", 1000, 1100)).fault(faults.FillDisk("LOG"), "ep1", full_at, full_at + 30)
    )
    built.lines["ep1", "StartLog"] = w.banner("startd", 11, at=-60)
    assert ("log_silent" in built.outcome()[1]) == silent
