"""A campaign outlasts its cluster's troubles and its own harness."""

import json
import subprocess

from tests.command import COMMAND, ROOT, chaos
from tests.kubernetes.cluster import NET, await_that

EXPECTED = {
    "baseline[vanilla]": "pass",
    "kill_shadow[vanilla]": "pass",
    "kill_starter[vanilla]": "pass",
    "broken[vanilla]": "fail",
}
REPEAT = 5
_BROKEN = """
from chaos import Experiment, workloads
experiment = Experiment([workloads.Vanilla(1, exit_code=1)], [])
"""


def results(folder):
    path = folder / "result.json"
    return json.loads(path.read_text())["cases"] if path.exists() else []


def finished(folder):
    return [case for case in results(folder) if case["evidence"]]


def test_it_survives_the_api_server_a_worker_and_the_harness(cluster, tmp_path):
    namespace = cluster.namespace(quota="pods=8")
    pool, folder, log = cluster.pool_file(namespace, "clock = 5"), tmp_path / "run", tmp_path / "log"
    (broken := tmp_path / "broken.py").write_text(_BROKEN)
    names = [*list(EXPECTED)[:-1], broken]
    words = ["run", *names, "--repeat", str(REPEAT), "--pool", pool, "--out", folder, "--resume"]

    def await_work(more):
        """Until more cases have finished, and both pools that the quota allows are at work."""
        wanted = len(finished(folder)) + more

        def running():
            return sum(pod["status"]["phase"] == "Running" for pod in cluster.get("pods", namespace))

        await_that(lambda: len(finished(folder)) >= wanted and running() == 8, "the campaign goes on", 600)
        return log.read_text().count("runs again")

    with log.open("w") as output, subprocess.Popen([*COMMAND, *words], cwd=ROOT, stdout=output) as harness:
        try:
            assert await_work(1) == 0
            cluster.restart_api_server()
            assert (again := await_work(2)) > 0
            with cluster.without("w2"):
                assert await_work(2) > again
            await_work(1)
        finally:
            harness.kill()
            print(log.read_text())
    before = finished(folder)
    assert cluster.objects() and len(before) < len(EXPECTED) * REPEAT

    resumed = chaos(*words)
    print(resumed.stdout)
    cases = results(folder)
    assert [(case["id"], case["repetition"], case["verdict"]) for case in cases] == [
        (name, number + 1, verdict) for number in range(REPEAT) for name, verdict in EXPECTED.items()
    ]
    assert resumed.returncode == 1 and all(case in cases for case in before)
    assert {case["evidence"] for case in cases} == {path.parent.name for path in folder.glob("*/case.json")}
    assert cluster.objects() == []
    assert chaos("check", folder).returncode == 1


def test_a_pod_that_somebody_else_deletes_is_no_failure_of_htcondor(cluster, tmp_path):
    words = [
        "run",
        "pause_execute[vanilla]",
        "--pool",
        cluster.pool_file(before="clock = 5"),
        "--out",
        tmp_path,
    ]
    with subprocess.Popen([*COMMAND, *words], cwd=ROOT, stdout=subprocess.PIPE, text=True) as harness:
        assert any("ready:" in line for line in harness.stdout)
        cluster.kubectl("delete", "pod", "-n", "chaos", "--wait=false", "-l", "htcondor-chaos.node=ap")
        said = harness.stdout.read()
    (case,) = results(tmp_path)
    assert harness.returncode == 0 and case["verdict"] == "pass", said
    (disturbance,) = case["disturbances"]
    assert "the pod of ap" in disturbance
    assert list(tmp_path.glob("disturbed/*/history.jsonl"))


def test_nor_is_a_cut_between_the_workers(cluster, tmp_path):
    words = ["run", "baseline[vanilla]", "--pool", cluster.pool_file(before="clock = 5"), "--out", tmp_path]
    rules = f"ip daddr {NET}.2.0/24 tcp dport 22 counter; ip daddr {NET}.2.0/24 tcp sport 22 counter;"
    rules += f" ip daddr {NET}.2.0/24 drop;"
    table = f"table ip cut {{ chain cut {{ type filter hook forward priority 0; {rules} }}; }}"
    with subprocess.Popen([*COMMAND, *words], cwd=ROOT, stdout=subprocess.PIPE, text=True) as harness:
        assert any("ready:" in line for line in harness.stdout)
        try:
            cluster.on("w1", f"nft '{table}'").check("w1", "nft")
            await_that(
                lambda: cluster.on("w1", "nft list table ip cut").text.count("packets 0 ") < 2, "it bites"
            )
        finally:
            cluster.on("w1", "nft delete table ip cut")
        said = harness.stdout.read()
    (case,) = results(tmp_path)
    assert harness.returncode == 0 and case["verdict"] == "pass", said
    assert "lost packets between the workers" in case["disturbances"][0]
