"""The faults that experiments/ shows once each, with their other settings and on other nodes."""

import re
from dataclasses import replace

import pytest

from chaos import Account, faults, nodes, when, workloads
from chaos.checks.judge import judge
from chaos.model.errors import InputError
from chaos.model.events import Code
from chaos.model.evidence import Evidence
from chaos.model.findings import verdict_of
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from tests.faults.test_faults import calm, passes_with_each_fault_confirmed_and_undone, tour

AP, CM = nodes.access_point(), nodes.manager()
lasting = {"when": calm, "until": when.after(8)}

VARIANTS = {
    "names": tour(
        faults.BreakDns(how="silent", **lasting),
        faults.BreakDns(CM, **lasting),
        faults.Delay(AP, milliseconds=2000, **lasting),
        faults.ResetConnections(CM, **lasting),
    ),
    "clocks": tour(
        faults.SkewClock(seconds=-20, **lasting),
        faults.SkewClock(CM, seconds=-3600, **lasting),
        faults.SkewClock(seconds=3600, **lasting),
    ),
    "stop": tour(faults.CutStopShort(AP, when=calm)),
}


def evidence_of(case, folder):
    passes_with_each_fault_confirmed_and_undone(case, folder)
    return Evidence.load(next((folder / "run").glob("*/case.json")).parent)


def verdict_with(evidence, **changes):
    return verdict_of(judge(replace(evidence, case=replace(evidence.case, **changes))))


def without_tickets(evidence):
    return verdict_with(evidence, faults=tuple(replace(one, excuses=()) for one in evidence.case.faults))


def widest_gap(evidence):
    """Between a job's start in its event log and in its starter's log."""
    account = Account.of(evidence)
    starts = {job.name: next(iter(job.life.of(Code.EXECUTE))).time for job in account.jobs}
    return max(
        abs(account.logs.time(spawn.message.stamp, node) - starts[spawn.job])
        for node in evidence.case.nodes
        for log in account.logs.daemon_logs(node)
        for spawn in log.activity.spawns
        if spawn.job in starts
    )


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize("name", VARIANTS)
def test_variant(tmp_path, name):
    passes_with_each_fault_confirmed_and_undone(VARIANTS[name], tmp_path)


@pytest.mark.pool
@pytest.mark.parametrize(
    ("node", "seconds"), [(AP, -40), pytest.param(nodes.execute(busy=True), 40, marks=pytest.mark.matrix)]
)
def test_jobs_that_run_under_a_wrong_clock_are_read_rightly_only_with_its_steps(tmp_path, node, seconds):
    skew = faults.SkewClock(node, seconds, until=when.victims_gone() & when.after(10))
    evidence = evidence_of(Case([workloads.Vanilla(12)], [skew], PoolChange(lease=300)), tmp_path)
    (fault,) = evidence.case.faults
    ends = [job.runs[-1].end for job in Account.of(evidence).jobs if job.name in fault.victims]
    assert ends and all(fault.start - 2 <= end <= fault.lifted + 2 for end in ends)
    stepless = tuple(replace(one, clock_steps=()) for one in evidence.case.nodes)
    assert (
        widest_gap(evidence)
        < 10
        < 30
        < widest_gap(replace(evidence, case=replace(evidence.case, nodes=stepless)))
    )


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize("script", ["PRE", "POST"])
def test_a_node_with_no_retry_fails_with_its_script(tmp_path, script):
    evidence = evidence_of(
        Case([workloads.Dag.chain(2, stalled_script=script)], [faults.KillScript()]), tmp_path
    )
    assert [(node.name, node.lost_script, node.succeeded) for node in Account.of(evidence).dag_nodes] == [
        ("node0", True, False),
        ("node1", False, False),
    ]
    assert without_tickets(evidence) == "fail"


@pytest.mark.pool
@pytest.mark.matrix
def test_a_black_hole_swallows_the_waiting_jobs_and_no_others(tmp_path):
    hole = faults.BlackHole(until=when.after(20))
    evidence = evidence_of(Case([workloads.Vanilla(9)], [hole]), tmp_path)
    (fault,) = evidence.case.faults
    failed = [job for job in Account.of(evidence).jobs if job.failure]
    assert len(failed) > len(fault.victims)
    assert {node for job in failed for node in job.runs[-1].nodes} == {fault.node}
    assert without_tickets(evidence) == "fail"


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize("clock", [1, 5])
def test_a_delay_is_so_many_milliseconds_of_pool_time(run_source, clock):
    source = """
        DIAL = "import socket, time; t = time.time(); socket.create_connection(('cm.chaos.test', 9618))"

        class Measured(faults.Delay):
            def confirm(self, target):
                return "took " + target.run("python3", "-c", DIAL + "; print(time.time() - t)")

        steps = [Measured(milliseconds=900)]
        experiment = Experiment([workloads.Vanilla(1)], steps, pool=PoolChange(lease=300))
    """
    ran = run_source(source, "--clock", clock)
    assert ran.status == 0, ran.output
    assert 0.9 <= float(re.search(r"took ([\d.]+)", ran.output)[1]) < 0.9 * 5


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: faults.Delay(milliseconds=0),
        lambda: faults.Delay(milliseconds="200"),
        lambda: faults.SkewClock(seconds=0),
        lambda: faults.SkewClock(seconds=10**9),
        lambda: faults.BreakDns(how="slow"),
        lambda: workloads.Dag(stalled_script="HOLD"),
    ],
)
def test_a_wrong_setting_is_refused(wrong):
    with pytest.raises(InputError):
        wrong()
