from dataclasses import replace

from chaos import nodes, when
from chaos.model.case import FaultRecord, NodeRecord, Role
from chaos.model.events import Code
from chaos.scenario.situation import Situation, Trace
from chaos.scenario.when import Wait

NODES = [
    NodeRecord(name, (Role.EXECUTE,), machine=f"{name}.test", run_accounts="slot")
    for name in ("ep1", "ep2", "ep3")
]
STARTED = Trace(Code.EXECUTE, {Code.EXECUTE: 5})
KILL = FaultRecord(1, "kill_node", "", "ep1", ("1.0",), start=10, confirmed=True)


def job(proc, status=2, **more):
    return {
        "ClusterId": 1,
        "ProcId": proc,
        "JobUniverse": 5,
        "JobStatus": status,
        "RemoteHost": "slot1_1@EP1.test",
    } | more


def situation(queue, traces, **more):
    return Situation(**{"now": 20, "nodes": NODES, "queue": queue, "asked": 20, "traces": traces} | more)


def test_a_job_runs_only_once_its_log_says_so():
    assert not when.jobs_running().holds(situation([job(0)], {}), Wait(0))
    assert when.jobs_running().holds(situation([job(0)], {"1.0": STARTED}), Wait(0))


def test_jobs_running_waits_for_all_that_fit_and_are_held():
    traces = {"1.0": STARTED, "1.1": STARTED}
    assert not when.jobs_running().holds(
        situation([job(0), job(1, ChaosGated=False)], traces, width=2), Wait(0)
    )
    assert when.jobs_running().holds(situation([job(0), job(1)], traces, width=2), Wait(0))


def test_an_answer_from_before_the_wait_proves_nothing():
    assert not when.jobs_running().holds(situation([job(0)], {"1.0": STARTED}, asked=5), Wait(10))
    assert not when.victims_gone().holds(situation([], {}, asked=5), Wait(10, KILL))
    assert not when.victims_gone().holds(situation(None, {}), Wait(10, KILL))


def test_a_rerun_is_a_start_after_the_fault():
    again = Trace(Code.EXECUTE, {Code.EXECUTE: 15})
    assert not when.victims_rerun().holds(situation([job(0)], {"1.0": STARTED}), Wait(10, KILL))
    assert when.victims_rerun().holds(situation([job(0)], {"1.0": again}), Wait(10, KILL))


def test_the_gate_stays_shut_for_a_later_step():
    idle = situation([job(0, status=1)], {})
    assert when.victims_rerun().opens_gate(idle, Wait(10, KILL))
    assert not when.victims_rerun().opens_gate(idle, Wait(10, KILL, last=False))


def test_a_pool_is_not_calm_while_a_job_waits_for_a_slot_that_it_can_have():
    def calm(queue, width):
        return when.pool_calm(3).holds(situation(queue, {"1.0": STARTED}, width=width), Wait(0))

    assert not calm([job(0), job(1, status=1)], width=2)
    assert calm([job(0), job(1, status=1)], width=1)
    assert calm([job(0), job(1, status=5)], width=2)


def test_then_counts_from_when_the_first_came_true():
    trigger, wait, before = when.step_landed(1).then(when.after(5)), Wait(0), situation([], {})
    assert not trigger.holds(before, wait)
    seen = [trigger.holds(replace(before, now=now, faults=[KILL]), wait) for now in (30, 34, 35)]
    assert seen == [False, False, True]


def test_selectors_tell_busy_nodes_and_ranks():
    parallel = [
        job(0, JobUniverse=11, RemoteHosts="slot1@ep2.test"),
        job(1, JobUniverse=11, RemoteHosts="slot1@ep1.test"),
    ]
    now = situation(parallel, {"1.0": STARTED}, faults=[KILL])
    assert nodes.execute(busy=True).candidates(now) == ["ep1", "ep2"]
    assert nodes.execute(busy=False).candidates(now) == ["ep3"]
    assert [nodes.of_rank(rank).candidates(now) for rank in (0, -1, 2)] == [["ep2"], ["ep1"], []]
    assert nodes.of_step(1).candidates(now) == ["ep1"]
