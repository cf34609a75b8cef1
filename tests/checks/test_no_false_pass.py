"""Pools that are really broken. None may pass, and each leak fails its own check."""

import pytest

from tests.command import run

pytestmark = pytest.mark.pool

PLANT = """
    from dataclasses import dataclass

    @dataclass(frozen=True)
    class Plant(faults.Fault):
        kind = "plant"
        node: nodes.Selector
        script: str
        user: str | None = None

        def inject(self, target):
            target.node.host.run(["sh", "-c", self.script], user=self.user).check(target.node.name, "sh")

        def confirm(self, target):
            return "planted"

    ep1 = nodes.execute(busy=True)
"""
LEAKS = {
    "processes/process_left": 'Plant(ep1, "setsid sleep 9999 >/dev/null 2>&1 &", "slot1_15")',
    "scratch/scratch_left": 'Plant(ep1, "mkdir /var/lib/condor/execute/dir_99999")',
    "profiles/belongings_left": 'Plant(ep1, "touch /run/lock/left; ipcmk -Q", "slot1_15")',
    "allocations/claim_held": None,
}


def leaking(run_source, signatures):
    steps = ", ".join(filter(None, map(LEAKS.get, signatures)))
    submit = {"keep_claim_idle": "99999"} if "allocations/claim_held" in signatures else {}
    return run_source(
        f"{PLANT}\n    experiment = Experiment([workloads.Vanilla(1, submit={submit})], [{steps}])"
    )


def test_planted_leaks_fail_their_checks(run_source):
    ran = leaking(run_source, LEAKS)
    assert (ran.status, ran.findings("error")) == (1, set(LEAKS)), ran.output


@pytest.mark.matrix
@pytest.mark.parametrize("signature", LEAKS)
def test_one_leak_fails_one_check(run_source, signature):
    ran = leaking(run_source, [signature])
    assert (ran.status, ran.findings("error")) == (1, {signature}), ran.output


def test_a_pool_that_starts_no_job_is_inconclusive(tmp_path, pool_file):
    ran = run(
        tmp_path / "run", "baseline[vanilla]", "--pool", pool_file('[config]\nexecute = "START = false"')
    )
    assert (ran.status, ran.findings()) == (3, {"evidence/canary_failed"}), ran.output
    assert "START" in ran.output


def test_jobs_that_exit_1_fail(tmp_path):
    ran = run(tmp_path, "baseline[vanilla]", "-p", "exit_code=1", "-p", "count=2")
    assert (ran.status, ran.findings("error")) == (1, {"jobs/failed"}), ran.output


def test_a_fault_that_finds_no_busy_node_is_inconclusive(run_source):
    ran = run_source(
        "experiment = Experiment([workloads.Vanilla(1)], [faults.KillNode(when=when.victims_gone())])"
    )
    assert (ran.status, ran.findings()) == (3, {"evidence/fault_missed"}), ran.output
    assert [fault["confirmed"] for fault in ran.result["cases"][0]["faults"]] == [False]


def test_a_schedd_that_is_down_is_no_empty_queue(run_source):
    off = 'Plant(nodes.access_point(), "condor_off -fast -daemon schedd")'
    ran = run_source(f"{PLANT}\n    experiment = Experiment([workloads.Vanilla(1)], [{off}])")
    assert ran.status == 1, ran.output
    assert {"jobs/probe_failed", "daemons/daemon_down"} <= ran.findings(), ran.output


def test_a_dagman_that_begins_anew_runs_its_nodes_twice(run_source):
    lose_lock = 'Plant(nodes.access_point(), "rm /home/*/*/dag/*.lock")'
    ran = run_source(
        f'{PLANT}\n    experiment = Experiment([workloads.Dag()], [{lose_lock}, faults.KillDaemon("dagman")])'
    )
    assert (ran.status, "dag/node_ran_twice" in ran.findings("error")) == (1, True), ran.output


@pytest.mark.matrix
def test_a_victim_may_not_lose_a_second_run(run_source):
    vacate = 'Plant(nodes.access_point(), "condor_vacate_job -all", "chaos")'
    steps = f"faults.Vacate(until=when.victims_rerun()), {vacate}"
    ran = run_source(f"{PLANT}\n    experiment = Experiment([workloads.Vanilla(1, duration=30)], [{steps}])")
    assert (ran.status, ran.findings("error")) == (1, {"jobs/unexplained_rerun"}), ran.output


@pytest.mark.matrix
def test_a_node_that_boots_by_itself_fails(run_source):
    ran = run_source("""
    class Unannounced(faults.RestartNode):
        def restarts(self, target):
            return ()

    experiment = Experiment([workloads.Vanilla(1)], [Unannounced(nodes.execute(busy=False), hard=True)])
    """)
    assert (ran.status, ran.findings("error")) == (1, {"daemons/unexplained_start"}), ran.output


@pytest.mark.matrix
def test_a_full_disk_excuses_no_status_of_the_jobs_own(tmp_path):
    ran = run(tmp_path, "disk_full[execute-vanilla]", "-p", "exit_code=3")
    assert (ran.status, ran.findings("error")) == (1, {"jobs/failed"}), ran.output


@pytest.mark.matrix
def test_the_baseline_holds_every_job_to_one_run(tmp_path, pool_file):
    pool = pool_file(
        '[config]\nexecute = "PREEMPT = TARGET.NumShadowStarts =?= 1 && TARGET.ChaosGated =?= true"'
    )
    ran = run(tmp_path / "run", "baseline[vanilla]", "--pool", pool, "-p", "duration=30", "-p", "jobs=1")
    assert (ran.status, ran.findings("error")) == (1, {"jobs/rerun"}), ran.output
    assert "PREEMPT is TRUE" in ran.output


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("form", "status"), [("%d/%m/%y %H:%M:%S ", 0), ("%a %b %e %T %Y ", 0), ("%H:%M:%S ", 3)]
)
def test_logs_are_read_in_the_sites_own_time_format(tmp_path, pool_file, form, status):
    pool = pool_file(f"[config]\nall = 'DEBUG_TIME_FORMAT = \"{form}\"'")
    ran = run(tmp_path / "run", "kill_startd[vanilla]", "--pool", pool)
    assert ran.status == status, ran.output
