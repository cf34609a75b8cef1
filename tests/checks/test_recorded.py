"""Runs that the harness made in format 1. They must open in every later release, and damage must not pass."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from chaos import Promise, faults, nodes
from chaos.checks.judge import judge
from chaos.faults import Target
from chaos.model.case import FaultRecord, NodeRecord, Role
from chaos.model.errors import InputError
from chaos.model.evidence import Evidence
from chaos.model.findings import verdict_of
from chaos.model.job_id import JobId
from chaos.model.results import RunResult
from chaos.model.snapshot import NodeState, Process
from chaos.report.files import write_reports
from chaos.workflows.explore.recorded import recorded_cases
from chaos.workflows.recheck import recheck
from tests.checks.logged import unpack

PASSED = "kill_execute-dag"


@pytest.fixture
def run(tmp_path):
    unpack("format-1.tar.xz", tmp_path)
    return tmp_path


@pytest.fixture
def clean(run):
    return with_case(Evidence.load(run / PASSED), lag=0)


def codes(evidence):
    findings = judge(evidence)
    return verdict_of(findings), {found.signature for found in findings if found.severity != "note"}


def with_case(evidence, **changes):
    return replace(evidence, case=replace(evidence.case, **changes))


def with_node(evidence, name, **changes):
    nodes = {**evidence.after.nodes, name: replace(evidence.after.nodes[name], **changes)}
    return replace(evidence, after=replace(evidence.after, nodes=nodes))


def test_a_stored_run_gets_its_verdicts_again_with_its_report_and_plans(run):
    stored, again = RunResult.load(run), recheck(run)
    assert (
        [case.verdict for case in again.cases] == [case.verdict for case in stored.cases] == ["pass", "fail"]
    )
    assert "processes/stopped_process_left" in {found.signature for found in again.cases[1].findings}
    write_reports(run, again)
    assert "suspend_lost_family" in (run / "report.html").read_text()
    (failed,) = recorded_cases(run, None)
    assert [step.kind for step in failed.planned().steps] == ["suspend", "kill_daemon", "remove"]


def test_a_newer_format_is_refused(run):
    path = run / PASSED / "case.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        recheck(run)


def test_no_pass_without_any_one_file(run, clean):
    needed = [*clean.case.files, "snapshots/before.json", "snapshots/after.json", "job_history.json"]
    for path in (clean.folder / name for name in needed):
        data = path.read_bytes()
        path.unlink()
        assert codes(Evidence.load(clean.folder))[0] != "pass", path
        path.write_bytes(data)
    assert codes(Evidence.load(clean.folder))[0] == "pass"


def test_no_pass_on_a_failed_probe_or_a_fault_that_missed(clean):
    (fault,) = clean.case.faults
    damaged = [
        replace(clean, after=replace(clean.after, queue=None)),
        replace(clean, after=replace(clean.after, slots=None)),
        replace(clean, job_history=()),
        with_node(clean, "ep1", processes=()),
        *(with_node(clean, "ep2", **{probe: None}) for probe in vars(NodeState()) if probe != "can_mount"),
        with_case(clean, faults=(replace(fault, confirmed=False),)),
        with_case(clean, faults=(replace(fault, undone=False),)),
        with_case(clean, closing_canary=None),
        with_case(clean, attempts=()),
        with_case(clean, lag=None),
    ]
    assert [codes(evidence)[0] for evidence in damaged] == ["inconclusive"] * len(damaged)


@pytest.mark.parametrize(
    ("node", "daemon"),
    [("cm", "collector"), ("cm", "negotiator"), ("ap", "schedd"), ("ap", "shared_port"), ("ep1", "startd")],
)
def test_each_daemon_is_missed(clean, node, daemon):
    rest = tuple(one for one in clean.after.nodes[node].processes if one.name != f"condor_{daemon}")
    assert codes(with_node(clean, node, processes=rest)) == ("fail", {"daemons/daemon_down"})


def test_a_fault_excuses_only_its_victims(clean):
    (fault,) = clean.case.faults
    others = tuple(replace(excuse, job="999.0") for excuse in fault.excuses)
    by_events = with_case(clean, attempts=())  # the node died before the victim had written its own record
    assert "jobs/rerun" not in codes(by_events)[1]
    assert "jobs/rerun" in codes(with_case(by_events, faults=(replace(fault, excuses=others),)))[1]


def test_a_job_in_two_places_at_once_fails(clean):
    first = max(clean.case.attempts, key=lambda one: one.alive[-1][1] - one.alive[0][0])
    twin = replace(first, node="elsewhere", alive=((first.alive[0][0], first.alive[0][0] + 60),))
    attempts = (*clean.case.attempts, twin, replace(twin, pid=1))
    assert "jobs/ran_twice_at_once" in codes(with_case(clean, attempts=attempts))[1]


@pytest.mark.parametrize(
    ("lag", "leak", "timeout"),
    [(1, "fail", "fail"), (3, "fail", "inconclusive"), (6, "inconclusive", "inconclusive")],
)
def test_lag_puts_in_doubt_what_it_could_have_caused(clean, lag, leak, timeout):
    lagged = with_case(clean, lag=lag)
    stray = Process(9999, 1, "0", "slot1_1", "sleep")
    leaking = with_node(lagged, "ep1", processes=(*clean.after.nodes["ep1"].processes, stray))
    late = with_case(lagged, closing_canary=replace(clean.case.closing_canary, finished=False))
    assert (codes(leaking)[0], codes(late)[0]) == (leak, timeout)
    assert codes(lagged)[0] == ("pass" if lag < 5 else "inconclusive")


def test_a_rerun_counts_though_the_dead_node_has_no_record_of_the_first_run(clean):
    assert codes(with_case(clean, promises=(Promise.NO_RERUN,))) == ("fail", {"jobs/rerun"})


def injected(fault, node, role, victims, start):
    pool, place = SimpleNamespace(timers=SimpleNamespace(lease=20)), SimpleNamespace(name=node, roles=(role,))
    excuses = tuple(fault.excuses(Target(pool, place, "step", victims, None, start=start, end=start + 1)))
    return FaultRecord(2, fault.kind, "", node, tuple(victims), start, start + 1, True, "", True, excuses)


def test_a_full_disk_on_the_manager_excuses_no_rerun(clean):
    full = injected(faults.FillDisk("LOG", nodes.manager()), "cm", Role.MANAGER, [], clean.case.started)
    assert "jobs/rerun" in codes(with_case(clean, faults=(full,)))[1]


def test_a_disk_that_was_full_before_the_dag_excuses_no_forgotten_node(clean):
    (dag,) = clean.case.submissions
    forgetful = replace(dag, dag=replace(dag.dag, nodes=(*dag.dag.nodes, "node4")))
    full = injected(faults.FillDisk("EVENT_LOG"), "ap", Role.SUBMIT, [], clean.case.started)
    assert codes(with_case(clean, submissions=(forgetful,), faults=(*clean.case.faults, full))) == (
        "fail",
        {"dag/node_forgotten"},
    )


def test_a_jobs_own_process_is_no_escaped_child(clean):
    own = next(one for one in clean.case.attempts if one.job == "4.0")
    stray = Process(own.pid, 1, "0", "slot1_1", "python3", job=own.job, tag=clean.case.tag)
    (found,) = judge(with_node(clean, own.node, processes=(*clean.after.nodes[own.node].processes, stray)))
    assert (found.code, found.known_bug) == ("process_left", None)


def test_format_1_gets_its_schedd_its_topology_its_time_map_and_bounded_tickets(clean):
    case, (fault,) = clean.case, clean.case.faults
    assert {one.schedd for one in (*case.submissions, *case.attempts)} == {"ap"}
    assert clean.queues == {"ap": {}}
    assert JobId(4, 0, "ap") in clean.histories["ap"]
    assert [place.name for place in case.topology.with_role(Role.EXECUTE)] == ["ep1", "ep2"]
    assert case.nodes[0].pool_time(case.started + 5) == case.started + 5
    assert {(one.effect, one.node) for one in fault.excuses} == {
        (name, "ep2") for name in ("rerun", "restart", "disconnect")
    }
    assert fault.recovered == fault.end


def test_a_time_map_follows_a_clock_that_was_set():
    node = NodeRecord("ep1", (), time_map=((100, 3700), (200, 9000)))
    assert [node.pool_time(logged) for logged in (3690, 3750, 9010)] == [90, 150, 210]
