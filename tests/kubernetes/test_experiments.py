"""Faults of the orchestrator, a large pool, and a sweep."""

import json
import subprocess
import sys

import pytest

from chaos.engine.plan import plan
from tests.command import COMMAND, ROOT, chaos, run
from tests.kubernetes.cluster import WORKERS

TRIGGER = "kubernetes/parallel_reconnect_assert[trigger]"
# From a small process, since a child's peak starts at its parent's size.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.fixture
def pool(cluster):
    return cluster.pool_file(before="clock = 5")


@pytest.mark.parametrize("case", [one.id for one in plan(["kubernetes"]) if one.id != TRIGGER])
def test_passes(pool, tmp_path, case):
    ran = run(tmp_path, case, "--pool", pool)
    assert ran.status == 0, ran.output
    (fault,) = ran.result["cases"][0]["faults"]
    assert ("had run out" in fault["effect"]) == ("out-of-grace" in case or "parallel" in case)


def test_a_new_pod_for_the_access_point_sets_off_the_parallel_reconnect_assertion(pool, tmp_path):
    ran = run(tmp_path, TRIGGER, "--pool", pool)
    assert ran.status == 1 and "daemons/assertion" in ran.findings("error"), ran.output
    assert "known_bugs/parallel_reconnect_assert" in ran.output


def test_an_access_point_without_a_persistent_spool_loses_its_jobs(pool, run_source):
    delete = "faults.DeletePod(nodes.access_point(), when=when.jobs_settled())"
    ran = run_source(f"experiment = Experiment([workloads.Vanilla(2)], [{delete}])", "--pool", pool)
    assert ran.status == 1 and any(one.startswith("jobs/") for one in ran.findings("error")), ran.output


def test_twenty_execute_pods_over_both_workers_in_under_200_megabytes(cluster, tmp_path):
    pool = cluster.pool_file(before="clock = 2\n[docker]\nexecute_nodes = 20\ncpus = 1")
    words = ["run", "kill_execute[vanilla]", "--pool", pool, "--out", tmp_path]
    said = subprocess.check_output([sys.executable, "-c", _PEAK, *COMMAND, *words], cwd=ROOT, text=True)
    megabytes = int(said.split()[-1]) * 1024 / 1e6
    (case,) = json.loads((tmp_path / "result.json").read_text())["cases"]
    print(f"The harness used {megabytes:.0f} MB, and the workers lagged {case['worker_lag']}.")
    assert case["verdict"] == "pass", said
    assert len(list((tmp_path / case["evidence"]).glob("nodes/ep*"))) == 20
    assert sorted(case["worker_lag"]) == sorted(WORKERS)
    assert megabytes < 200


def test_a_sweep_crashes_a_daemon_at_its_points(pool, tmp_path):
    scope = ["--daemon", "starter", "--durable", "--budget", 1, "--jobs", 1]
    done = chaos("sweep", "baseline[vanilla]", "--pool", pool, *scope, "--out", tmp_path)
    cases = json.loads((tmp_path / "result.json").read_text())["cases"]
    assert [case["faults"][0]["confirmed"] for case in cases] == [True], done.stdout
