"""Drawn plans, and their ways to and from files."""

import json
from random import Random

import pytest

from chaos.engine.discovery import known_experiments, load_experiment
from chaos.engine.plan import plan
from chaos.model.errors import InputError
from chaos.scenario import when
from chaos.scenario.experiment import as_data
from chaos.workflows.explore.draw import MOST_FAULTS, Sketch
from chaos.workflows.explore.recorded import from_data
from chaos.workflows.explore.search import first_plans
from chaos.workflows.explore.source import experiment_file
from tests.command import chaos

DRAWN = [planned.case for seed in range(15) for planned in first_plans(seed)]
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


def test_a_varied_plan_keeps_all_but_one_part():
    dice = Random(0)
    for _ in range(200):
        old = Sketch.draw(dice)
        new = old.vary(dice)
        assert len({new.work, new.pool, *new.steps} - {old.work, old.pool, *old.steps}) == 1
        assert 1 <= len(new.case().steps) <= MOST_FAULTS


def test_a_recorded_plan_comes_back_whole():
    for case in DRAWN + SHIPPED:
        assert from_data(json.loads(json.dumps(as_data(case)))) == case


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
