"""What a sweep tries and in which order, and a sweep of a real pool."""

import json
from dataclasses import replace

import pytest

from chaos import Promise, when
from chaos.engine.plan import plan
from chaos.model.case import Role
from chaos.model.points import Point
from chaos.scenario.experiment import as_data
from chaos.workflows.explore.recorded import from_data
from chaos.workflows.sweep.cases import Manner, Stop
from chaos.workflows.sweep.course import Scope
from tests.command import chaos, run

POINT = Point(
    "7681-00000001", "schedd", "fsync", "/spool/job_queue.log", ("Transaction::Commit",), Role.SUBMIT, 1
)


def test_the_shards_have_each_point_once():
    stops = [Stop("baseline[vanilla]", replace(POINT, id=f"7681-{n:08x}")) for n in range(200)]
    shards = [[stop.id for stop in stops if Scope(shard=f"{n}/3").holds(stop)] for n in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == sorted(stop.id for stop in stops)
    assert min(map(len, shards)) > 40


def test_an_action_goes_only_to_the_points_that_it_suits():
    manners = [Manner(), Manner("EIO"), Manner("short_write"), Manner(nth=2)]
    assert [manner.suits(POINT) for manner in manners] == [True, True, False, False]


def test_a_case_of_the_recovery_can_be_replayed():
    (base,) = plan(["baseline[vanilla]"])
    second = replace(POINT, id="7681-00000002")
    case = Stop(base.id, second, first=POINT).planned(base, Manner("pause", nth=2)).case
    assert [(step.point[:13], step.nth, step.when) for step in case.steps] == [
        (POINT.id, 2, when.now()),
        (second.id, 1, when.now()),
    ]
    assert Promise.NO_RERUN in set(base.case.promises) - set(case.promises)
    assert from_data(json.loads(json.dumps(as_data(case)))) == case


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--daemon", "shedd"], "schedd"),
        (["--shard", "3/2"], "I/N"),
        (["--action", "crash"], "action can't be"),
        (["--action", "EIO", "--after"], "after"),
    ],
)
def test_a_wrong_option_starts_nothing(tmp_path, words, said):
    done = chaos("sweep", "baseline", "--out", tmp_path / "out", *words)
    assert (done.returncode, (tmp_path / "out").exists()) == (2, False)
    assert said in done.stderr


def sweep(folder, *words):
    done = chaos("sweep", "known_bugs/history_crash_loop[control]", "--jobs", 1, "--out", folder, *words)
    path = folder / "result.json"
    return done, json.loads(path.read_text())["cases"] if path.exists() else []


@pytest.mark.pool
def test_a_sweep_finds_the_crash_loop_and_resumes(tmp_path):
    scope = ["--daemon", "schedd", "--match", "WritePerJobHistoryFile"]
    done, first = sweep(tmp_path, *scope, "--budget", 1)
    assert done.returncode == 1, done.stdout
    assert "known_bugs/history_crash_loop" in done.stdout and "1 points weren't tried" in done.stdout
    assert "WritePerJobHistoryFile" in (tmp_path / "report.html").read_text()
    done, both = sweep(tmp_path, *scope)
    assert "Recording" not in done.stdout
    assert (len(first), len(both), both[0]) == (1, 2, first[0])
    assert "another experiment" in sweep(tmp_path, "--after")[0].stderr


@pytest.mark.pool
@pytest.mark.matrix
def test_a_failure_of_a_sweep_shrinks_to_an_experiment(tmp_path):
    sweep(tmp_path / "sweep", "--match", "rename of .history")
    done = chaos(
        "shrink", tmp_path / "sweep", "--signature", "daemons/exception", "--out", tmp_path / "shrunk"
    )
    assert done.returncode == 0, done.stdout
    assert "daemons/exception" in run(tmp_path / "again", tmp_path / "shrunk/shrunk.py").findings("error")


@pytest.mark.pool
@pytest.mark.matrix
def test_a_crash_leads_to_the_points_of_its_recovery(tmp_path):
    sweep(
        tmp_path, "--match", "fsync of job_queue.log in Transaction::Commit from do_Q_request", "--budget", 1
    )
    done, cases = sweep(tmp_path, "--match", "rename of job_queue.log.tmp")
    assert done.returncode == 0, done.stdout
    assert [[fault["confirmed"] for fault in case["faults"]] for case in cases] == [[True], [True, True]]


@pytest.mark.pool
@pytest.mark.matrix
def test_an_experiment_that_fails_by_itself_is_not_swept(tmp_path):
    done = chaos("sweep", "baseline[vanilla]", "-p", "exit_code=1", "-p", "jobs=1", "--out", tmp_path)
    assert (done.returncode, (tmp_path / "result.json").exists()) == (1, False)
    assert "Nothing was swept" in done.stdout
