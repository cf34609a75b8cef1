"""Drawn plans, and their ways to and from files."""

import json
from random import Random

import pytest

from chaos.engine.discovery import known_experiments, load_experiment
from chaos.engine.plan import plan
from chaos.model.errors import InputError
from chaos.scenario import when
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import as_data
from chaos.workflows.explore.draw import MOST_FAULTS, Sketch
from chaos.workflows.explore.recorded import from_data
from chaos.workflows.explore.search import first_plans
from chaos.workflows.explore.source import experiment_file
from tests.command import chaos

DRAWN = [planned.case for seed in range(15) for planned in first_plans(seed)]
LAYOUTS = ("managers", "access_points", "schedd_failover", "ccb", "flocking")
SHIPPED = [planned.case for planned in plan(list(known_experiments()))]


def test_a_seed_gives_the_same_plans_in_another_process():
    printed = chaos("explore", "--seed", 7, "--dry-run").stdout
    assert printed.strip() == "\n\n".join(map(str, first_plans(7)))
    assert first_plans(7) != first_plans(8)


def test_plans_have_one_to_six_faults_at_every_moment():
    assert {len(case.steps) for case in DRAWN} == set(range(1, MOST_FAULTS + 1))
    moments = {type(part) for case in DRAWN for step in case.steps for part in step.when.parts()}
    transfers = {when.job_transferring_input, when.job_transferring_output}
    states = {when.job_matched, when.job_started, when.job_exiting, when.job_reconnecting}
    assert moments >= transfers | states | {when.dagman_recovering}


def test_plans_have_the_faults_workloads_and_topologies_of_production():
    assert {type(step).__name__ for case in DRAWN for step in case.steps} >= {
        *("Delay", "SkewClock", "BreakDns", "ResetConnections", "CutStopShort", "BlackHole"),
        *("HoldDag", "RemoveDag", "KillScript", "JobOutOfMemory", "DaemonOutOfMemory"),
        *("CutPower", "FileError", "FileHang"),
    }
    kinds = {workload.kind for case in DRAWN for workload in case.workloads}
    assert kinds == {"vanilla", "parallel", "dag", "url_input", "spooled", "checkpointing", "gpu"}
    for key in (*LAYOUTS, "shared_file_system", "fsync", "cgroups", "packaged_unit"):
        assert len({getattr(case.pool, key) for case in DRAWN}) == 2, key


def test_a_site_keeps_its_layout():
    pools = [planned.case.pool for seed in range(5) for planned in first_plans(seed, topologies=False)]
    assert all(getattr(pool, key) == getattr(PoolChange(), key) for pool in pools for key in LAYOUTS)


def test_each_step_has_something_left_to_hit():
    for case in DRAWN:
        kinds = [step.kind for step in case.steps]
        assert "black_hole" not in kinds[:-1] and "kill_script" not in kinds[1:]
        after_removal = kinds[kinds.index("remove_dag") + 1 :] if "remove_dag" in kinds else []
        assert not {"hold_dag", "remove_dag"}.intersection(after_removal)
        assert all(step.when != when.jobs_running() for step in case.steps[1:])


def test_a_varied_plan_keeps_all_but_one_part():
    dice = Random(0)
    for _ in range(200):
        old = Sketch.draw(dice)
        new = old.vary(dice)
        assert len({new.work, new.pool, *new.steps} - {old.work, old.pool, *old.steps}) == 1
        assert 1 <= len(new.case().steps) <= MOST_FAULTS


def test_a_recorded_plan_comes_back_whole():
    for case in DRAWN + SHIPPED:
        again = from_data(json.loads(json.dumps(as_data(case))))
        assert (again, again.change, str(again)) == (case, case.change, str(case))


def test_a_written_experiment_file_is_the_same_plan(tmp_path):
    path, description = tmp_path / "written.py", 'ends with \\ and """ and "'
    for case in DRAWN + SHIPPED:
        path.write_text(experiment_file(case, description))
        loaded = load_experiment(path)
        assert (loaded.experiment.cases["trigger"], loaded.description) == (case, description)


@pytest.mark.parametrize(
    "name", ["subprocess.Popen", "chaos.pool.journal.Journal", "chaos_experiment_a.KillNode"]
)
def test_a_stored_file_can_name_only_the_parts_of_a_plan(name):
    with pytest.raises(InputError):
        from_data({"class": name})
