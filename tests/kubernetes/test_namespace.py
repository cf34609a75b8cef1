"""What a namespace allows, what the harness says if it doesn't, and what it leaves alone."""

import json
import os
import subprocess

import pytest

from chaos.engine.runner import new_tag
from chaos.providers import provider_for
from chaos.providers.spec import load_pool
from chaos.scenario.changes import PoolChange
from tests.command import COMMAND, ROOT, chaos, run
from tests.kubernetes.cluster import NET, REGISTRY, ROLE, await_that

SMALL = "clock = 5\n[docker]\nexecute_nodes = 1"
_CALL = "import socket, sys; socket.create_connection((sys.argv[1], int(sys.argv[2])), 5 * 3)"


def problems(pool_file):
    done = chaos("doctor", "--pool", pool_file)
    said = [line for line in done.stdout.splitlines() if line.startswith("PROBLEM")]
    assert done.returncode == (2 if said else 0), done.stdout + done.stderr
    return "\n".join(said)


def test_pods_pull_from_the_registry_and_reach_only_their_own_pool(cluster):
    provider = provider_for(load_pool(str(cluster.pool_file(before=SMALL))), print)
    one, other = pools = [provider.pool(new_tag(), PoolChange()) for _ in range(2)]

    def reaches(node, address, port=9618):
        return node.host.run(["python3", "-c", _CALL, address, str(port)], timeout=120).status == 0

    try:
        for pool in pools:
            pool.bring_up()
        for pod in cluster.get("pods", "chaos"):
            (status,), (container,) = pod["status"]["containerStatuses"], pod["spec"]["containers"]
            assert status["imageID"].startswith(f"{REGISTRY}/htcondor-chaos@sha256:")
            assert container["resources"]["requests"] == {"cpu": "20m", "memory": "256Mi"}
        caller, own, foreign = one.node("ep1"), one.node("cm"), other.node("cm")
        outside = [(f"{NET}.0.10", 6443), (f"{NET}.0.9", 5000)]
        assert reaches(caller, own.address) and reaches(other.node("ep1"), foreign.address)
        assert not any(reaches(caller, *place) for place in [(foreign.address, 9618), *outside])
        # With the caller's own rules gone, the way out is open, and the other pool still isn't.
        caller.host.run(["nft", "flush", "ruleset"]).check("ep1", "nft")
        assert all(reaches(caller, *place) for place in outside)
        assert not reaches(caller, foreign.address)
        foreign.host.run(["nft", "flush", "ruleset"]).check("cm", "nft")
        assert reaches(caller, foreign.address)
    finally:
        assert [pool.teardown() for pool in pools] == [[], []]


def test_doctor_names_what_is_in_the_way(cluster):
    provider_for(load_pool(str(cluster.pool_file())), print)  # which pushes the image
    assert problems(cluster.pool_file()) == ""
    role = ROLE.read_text().replace("verbs: [create, list, patch, delete]", "verbs: [create, list, delete]")
    assert "lacks the right to patch jobs" in problems(cluster.pool_file(cluster.namespace(role=role)))
    said = problems(cluster.pool_file(cluster.namespace(quota="pods=2")))
    assert "allows pods = 2, which leaves room for 0 pools of 4 pods" in said
    said = problems(cluster.pool_file(cluster.namespace(quota="limits.memory=10Gi")))
    assert "Set kubernetes.cpu_limit and kubernetes.memory_limit" in said
    said = problems(cluster.pool_file(cluster.namespace(security="restricted")))
    assert "its Pod Security level must be baseline or privileged" in said
    said = problems(cluster.pool_file(registry="127.0.0.1:1"))
    assert "couldn't pull its image" in said and "kubernetes.pull_secret" in said
    assert "doesn't answer" in problems(cluster.pool_file(context="decoy"))
    assert "Did you mean 'test'?" in chaos("doctor", "--pool", cluster.pool_file(context="tset")).stderr


def test_a_narrow_namespace_skips_what_it_cannot_do_and_refuses_a_site(cluster, tmp_path):
    role = "".join(
        line for line in ROLE.read_text().splitlines(True) if "eviction" not in line and "claims" not in line
    )
    pool = cluster.pool_file(cluster.namespace(security="baseline", role=role), "clock = 5")
    skipped = {
        "partition_execute": "NET_ADMIN",
        "kubernetes/delete_pod[evicted]": "the right to create pods/eviction",
        "kubernetes/delete_access_point": "the right to create persistentvolumeclaims",
        "fail_over_schedd": "schedd_failover",
    }
    ran = run(tmp_path / "run", "kill_execute[vanilla]", *skipped, "--pool", pool)
    first, *others = ran.result["cases"]
    assert ran.status == 0 and first["verdict"] == "pass", ran.output
    assert any("wasn't closed off" in sentence for sentence in first["not_tested"])
    for case in others:
        (reason,) = (reason for name, reason in skipped.items() if case["id"].startswith(name))
        assert case["verdict"] == "skipped" and reason in case["reason"]
    refused = chaos("run", "baseline", "--pool", pool, "--site", ROOT / "sites/observatory", cwd=tmp_path)
    assert refused.returncode == 2 and "could reach that site's own machines" in refused.stderr


def test_a_site_runs_in_pods_that_close_themselves_off(cluster, tmp_path):
    pool, site = cluster.pool_file(before="clock = 5"), ROOT / "sites/observatory"
    ran = run(tmp_path, "kill_execute[vanilla]", "--pool", pool, "--site", site)
    assert ran.status == 0, ran.output


def die_during_a_fault(pool_file, folder, fault):
    experiment = folder / "lasting.py"
    experiment.write_text(
        "from chaos import Experiment, faults, when, workloads\n"
        f"experiment = Experiment([workloads.Vanilla(2)], [faults.{fault}(until=when.after(3000))])"
    )
    words = ["run", experiment, "--pool", pool_file, "--out", folder / "run"]
    with subprocess.Popen([*COMMAND, *words], cwd=ROOT, stdout=subprocess.PIPE, text=True) as harness:
        try:
            assert any("confirm: the pod of" in line for line in harness.stdout)
        finally:
            harness.kill()
    return json.loads(next(folder.glob("run/*/case.json")).read_text())["tag"]


@pytest.mark.parametrize(("fault", "by_name"), [("DeletePod", True), ("ScaleExecute", False)])
def test_heal_from_another_machine_removes_only_what_is_ours(cluster, tmp_path, fault, by_name):
    pool = cluster.pool_file(before="clock = 5")
    tag = die_during_a_fault(pool, tmp_path, fault)
    elsewhere = os.environ | {"XDG_STATE_HOME": str(tmp_path / "another machine")}
    theirs = f"chaos-{tag}-theirs"
    cluster.kubectl("run", theirs, "-n", "chaos", f"--image={REGISTRY}/pause:1")
    try:
        assert f"Sparing {tag}" in chaos("heal", "--pool", pool, env=elsewhere).stdout
        assert len(cluster.objects()) > 1
        if not by_name:  # as if over half of its ten minutes had passed in silence
            later = '{"spec": {"activeDeadlineSeconds": 290}}'
            cluster.kubectl("patch", "job", f"chaos-{tag}", "-n", "chaos", "-p", later)
        assert chaos("heal", "--pool", pool, *["--run", tag] * by_name, env=elsewhere).returncode == 0
        assert cluster.objects() == [f"Pod {theirs}"]
    finally:
        cluster.kubectl("delete", "pod", theirs, "-n", "chaos")
    assert chaos("heal", "--pool", pool).returncode == 0  # which forgets it on this machine too


def test_the_pool_of_a_dead_harness_expires_by_itself(cluster, tmp_path):
    pool = cluster.pool_file(before="clock = 5", expires_after=30)
    tag = die_during_a_fault(pool, tmp_path, "EvictPod")
    assert any(tag in one for one in cluster.objects())
    await_that(lambda: not cluster.objects(), "the namespace is empty")
    assert chaos("heal", "--pool", pool).returncode == 0
