"""Other people's jobs are neither touched nor blamed."""

import pytest

from tests.providers.existing.farm import case_record, finished, until

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("farm")]
_LATE = """from chaos import Experiment, faults, nodes, when, workloads

late = when.jobs_running().then(when.after(25))
step = faults.KillDaemon("startd", nodes.named("ep1"), when=late)
experiment = Experiment(workloads=[workloads.Vanilla(jobs=1)], steps=[step])
"""


def test_another_users_node_is_refused_and_the_case_passes_beside_it(farm, tmp_path):
    with farm.alices_job("ep1") as story:
        before = story()
        ran = farm.run(tmp_path / "beside", farm.pool_file(), "suspend_slots[vanilla]", "--timeout", 200)
        assert (ran.status, ran.findings()) == (0, set()), ran.output
        assert [fault["node"] for fault in ran.result["cases"][0]["faults"]] == ["ep2", "ep2"]
        assert {attempt["node"] for attempt in case_record(ran)["attempts"]} == {"ep2"}

        hers = farm.pool_file(allow={"hosts": ["ap", "ep1"], "faults": ["all"], "schedd": True})
        ran = farm.run(tmp_path / "hers", hers, "kill_startd[vanilla]", "kill_shadow[vanilla]")
        assert ran.status == 3 and set(ran.verdicts.values()) == {"skipped"}, ran.output
        for case, node in zip(ran.result["cases"], ("ep1", "ap"), strict=True):
            assert f"{node} is refused: it runs other people's jobs ({before[1][0].job})" in case["reason"]

        assert farm.audit(hers, "--wait", 10) == (0, [])
        assert story() == before


@pytest.mark.matrix
def test_a_node_is_looked_at_again_just_before_the_fault(farm, tmp_path):
    (experiment := tmp_path / "late.py").write_text(_LATE)
    pool_file = farm.pool_file(allow={"hosts": ["ep1"], "faults": ["kill_daemon"]})
    startd = farm.pool.node("ep1").daemons("startd")
    with farm.running(tmp_path / "run", pool_file, experiment, "--timeout", "40") as run:
        until(farm.busy)
        with farm.alices_job("ep1") as story:
            before, ran = story(), finished(run, tmp_path / "run")
            assert story() == before
    assert ran.status == 3 and not ran.findings("error"), ran.output
    assert "other people's jobs" in ran.result["cases"][0]["faults"][0]["effect"]
    assert farm.pool.node("ep1").daemons("startd") == startd


@pytest.mark.matrix
def test_a_manager_needs_its_own_permission_whatever_the_file_calls_its_host(farm, tmp_path):
    hosts = ["ap", "ep1", farm.host("cm", roles=["execute"], config="NUM_CPUS = 1")]
    daemons = farm.pool.node("cm").daemons("collector")
    ran = farm.run(tmp_path, farm.pool_file(hosts=hosts, allow=None), "baseline[vanilla]")
    assert "needs allow.manager = true" in ran.result["cases"][0]["reason"], ran.output
    assert farm.pool.node("cm").daemons("collector") == daemons
