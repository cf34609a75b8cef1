"""Masters that are run as the packaged unit runs them. tests/vm has the same faults under a real systemd."""

import calendar
import json
import time

import pytest

from chaos import PoolChange, faults, nodes, when, workloads
from chaos.hosts.remote.unit import seconds
from chaos.scenario.experiment import Case
from chaos.workflows.explore.source import experiment_file
from tests.command import run
from tests.faults.test_faults import passes_with_each_fault_confirmed_and_undone

JOB, UNIT = [workloads.Vanilla(jobs=1)], PoolChange(packaged_unit=True, lease=300)
calm = when.pool_calm(3)
PAST_RESTART_SEC, PAST_WATCHDOG_SEC, PAST_A_HANG = when.after(75), when.after(1500), when.after(3900)


@pytest.mark.parametrize(
    ("span", "expected"),
    [("1minute", 60), ("20minutes", 1200), ("150seconds", 150), ("90", 90), ("1min 30s", 90), ("100ms", 0.1)],
)
def test_spans_are_read_as_systemd_reads_them(span, expected):
    assert seconds(span) == expected


@pytest.mark.pool
@pytest.mark.matrix
def test_the_jobs_go_with_the_master_and_it_comes_back_by_itself(tmp_path):
    case = Case(JOB, [faults.KillDaemon("master", until=PAST_RESTART_SEC)], UNIT)
    (fault,) = passes_with_each_fault_confirmed_and_undone(case, tmp_path)["faults"]
    during = json.loads(next(tmp_path.glob("run/*/snapshots/step-1.json")).read_text())
    assert not any(process["job"] for process in during["nodes"][fault["node"]]["processes"])
    history = next(tmp_path.glob(f"run/*/nodes/{fault['node']}/log/MasterLog")).read_text()
    second_start = [line for line in history.splitlines() if "STARTING UP" in line][1]
    started = calendar.timegm(time.strptime(second_start[:17], "%m/%d/%y %H:%M:%S"))
    assert fault["start"] + 59 <= started < fault["lifted"]


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize("node", [nodes.execute(busy=True), nodes.access_point()], ids=["execute", "submit"])
def test_each_fault_of_the_master_passes(tmp_path, node):
    steps = [
        faults.KeepDown("master", node, crash=True, when=when.jobs_settled(), until=PAST_RESTART_SEC),
        faults.CrashDaemon("master", node, when=calm),
        faults.KeepDown("master", node, when=calm, until=PAST_RESTART_SEC),
        faults.RestartDaemon("master", node, fast=True, when=calm),
        faults.FreezeDaemon("master", node, when=calm, until=when.after(5)),
        faults.RestartNode(node, when=calm),
        faults.KillDaemon("master", node, when=calm),
    ]
    passes_with_each_fault_confirmed_and_undone(Case(JOB, steps, UNIT), tmp_path)


@pytest.mark.pool
@pytest.mark.matrix
def test_a_killed_master_orphans_no_job(tmp_path):
    pool = tmp_path / "pool.toml"
    pool.write_text('extends = "next"\n[docker]\npackaged_unit = true\n')
    ran = run(tmp_path / "run", "known_bugs/master_orphans_job[trigger]", "--pool", pool)
    assert ran.status == 0, ran.output


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize(
    "fault",
    [
        faults.FreezeDaemon("master", until=PAST_WATCHDOG_SEC),
        faults.KeepDown("schedd", crash=True, when=when.jobs_settled(), until=PAST_WATCHDOG_SEC),
    ],
    ids=lambda fault: fault.kind,
)
def test_the_watchdog_ends_a_stopped_master_and_that_is_no_failure(tmp_path, fault):
    (tmp_path / "case.py").write_text(experiment_file(Case(JOB, [fault], UNIT), "A case."))
    ran = run(tmp_path / "run", tmp_path / "case.py", "--timers", "stock", "--clock", "jump")
    assert ran.status == 3, ran.output
    assert "systemd's watchdog" in ran.output


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize(
    "fault",
    [
        faults.PauseNode(nodes.access_point(), until=PAST_A_HANG),
        faults.FreezeDaemon("shadow", until=PAST_A_HANG),
        faults.FreezeDaemon("negotiator", until=PAST_A_HANG),
    ],
    ids=["node", "shadow", "negotiator"],
)
def test_what_a_fault_has_stopped_for_an_hour_may_be_killed_as_hung(tmp_path, fault):
    (tmp_path / "case.py").write_text(experiment_file(Case(JOB, [fault], UNIT), "A case."))
    ran = run(tmp_path / "run", tmp_path / "case.py", "--timers", "stock", "--clock", "jump")
    assert ran.status == 0, ran.output
