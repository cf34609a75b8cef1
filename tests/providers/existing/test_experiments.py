"""The shipped experiments, over SSH, on a pool that the harness didn't make."""

import pytest

from tests.providers.existing.farm import EVERYTHING, case_record

pytestmark = [pytest.mark.pool, pytest.mark.matrix, pytest.mark.xdist_group("farm")]


def passes(farm, folder, case, pool_file=None):
    ran = farm.run(folder, pool_file or farm.pool_file(), case, "--timeout", 400)
    assert (ran.status, ran.verdicts) == (0, {case: "pass"}), ran.output
    assert all(fault["confirmed"] for fault in ran.result["cases"][0]["faults"])
    return ran


@pytest.mark.parametrize(
    "case",
    [
        "kill_startd[vanilla]",
        "partition_execute[vanilla]",
        "known_bugs/suspend_lost_family[control]",
    ],
)
def test_a_healthy_pool_passes(farm, tmp_path, case):
    passes(farm, tmp_path, case)


@pytest.mark.parametrize("case", ["graceful-vanilla", "fast-dag", "kill-vanilla"])
def test_restart_schedd_passes(farm, tmp_path, case):
    with farm.configured("JOB_DEFAULT_LEASE_DURATION = 300"):
        passes(farm, tmp_path, f"restart_schedd[{case}]")


def test_a_partition_spares_the_login_through_a_peer(farm, tmp_path):
    """The node is reached on a port of its own, through the access point that it is cut off from."""
    farm.sh("ep1", "/usr/sbin/sshd -o UsePAM=no -o PidFile=none -p 2222")
    address, key = farm.pool.node("ep1").address, farm.sh("ep1", "cat /etc/ssh/ssh_host_ed25519_key.pub")
    with (farm.folder / "known_hosts").open("a") as file:
        file.write(f"[{address}]:2222 {key}")
    hosts = ["ap", farm.host("ep1", port=2222, jump=f"admin@{farm.pool.node('ap').address}")]
    pool_file = farm.pool_file(hosts=hosts, allow={"hosts": ["ep1"], "faults": ["partition"]})
    passes(farm, tmp_path, "partition_execute[vanilla]", pool_file)


def test_a_configured_node_takes_only_our_jobs_and_is_put_back(farm, tmp_path):
    pool_file = farm.pool_file(hosts=["ap", farm.host("ep1", config="NUM_CPUS = 2")], allow=None)
    ran = passes(farm, tmp_path, "baseline[dag]", pool_file)
    (config,) = (path.read_text() for path in tmp_path.rglob("ep1/config.json"))
    assert '"NUM_CPUS": "2"' in config and f'"START": "(ChaosTag =?= \\"{case_record(ran)["tag"]}' in config
    assert farm.sh("ep1", "condor_config_val NUM_CPUS").strip() == "4"


def test_a_lost_family_fails_and_audit_finds_the_orphan(farm, tmp_path):
    pool_file, case = farm.pool_file(allow=EVERYTHING), "known_bugs/suspend_lost_family[trigger]"
    ran = farm.run(tmp_path / "run", pool_file, case, "baseline[vanilla]", "--keep")
    try:
        assert (ran.status, ran.verdicts) == (1, {case: "fail", "baseline[vanilla]": "skipped"}), ran.output
        assert "processes/stopped_process_left" in ran.findings("error")
        node = ran.result["cases"][0]["faults"][0]["node"]
        (orphan,) = (p for p in farm.pool.node(node).host.processes() if p.stopped)
        assert "it was kept" in farm.chaos("heal", "--pool", pool_file).stdout
        status, findings = farm.audit(pool_file, "--wait", 3)
        codes = {found["code"]: found for found in findings}
        assert codes.keys() >= {"stopped_process_left", "daemon_outlived_job"}, findings
        found = codes["stopped_process_left"]
        assert (status, found["node"], found["job"]) == (1, node, orphan.job)
        assert f" {orphan.pid} " in found["summary"]
    finally:
        done = farm.chaos("down", "--pool", pool_file)
    assert done.returncode == 0, done.stderr
    assert farm.audit(pool_file) == (0, [])
