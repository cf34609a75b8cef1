"""The installed plugin, in a pytest of its own."""

import json
import os
import subprocess
import sys
import textwrap

import pytest

from tests.command import ROOT
from tests.providers.docker.engine import records, still_in_docker

IMPORTS = "import pytest\nfrom chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads\n"


def pytest_in(folder, *words, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(text))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--strict-markers", *words]
    env = os.environ | {"PYTEST_ADDOPTS": ""}  # the outer run's options would change the output
    done = subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, check=False, timeout=3000
    )
    return done.returncode, done.stdout + done.stderr


def scenario(folder, text, *words):
    status, output = pytest_in(folder, "--chaos-out", "run", *words, test_it=IMPORTS + textwrap.dedent(text))
    assert not still_in_docker(folder / "run")
    return (
        status,
        output,
        [case["verdict"] for case in json.loads((folder / "run/result.json").read_text())["cases"]],
    )


def test_it_is_inert_unless_used(tmp_path):
    test = """
        import sys

        def test_nothing_was_loaded():
            assert {name for name in sys.modules if name.partition(".")[0] in ("chaos", "docker")} == {
                "chaos",
                "chaos.pytest_plugin",
            }
    """
    status, output = pytest_in(tmp_path, test_it=test, trial="experiment = 1 / 0")
    assert (status, "1 passed" in output, "htcondor-chaos" in output) == (0, True, False), output
    assert not (tmp_path / "runs").exists()


def test_experiments_are_collected_and_chosen_by_keyword():
    status, output = pytest_in(ROOT, "experiments", "--chaos-pool", "next", "-k", "schedd", "--collect-only")
    cases = [line for line in output.splitlines() if "::" in line]
    assert (status, "experiments/restart_schedd.py::kill-vanilla" in cases) == (0, True), output
    assert all("schedd" in case for case in cases)


def test_bad_input_gets_the_commands_own_message(tmp_path):
    status, output = pytest_in(tmp_path, "--chaos-pool", "nxet")
    assert (status, "Did you mean 'next'?" in output, "Traceback" in output) == (4, True, False)
    status, output = pytest_in(
        tmp_path, "--chaos-pool", "next", trial=IMPORTS + "experiment = faults.KilNode()"
    )
    assert (status, "Did you mean 'KillNode'?" in output, "Traceback" in output) == (2, True, False)


def test_existing_machines_need_consent(tmp_path):
    pool = str(ROOT / "pools/examples/ssh.toml")
    status, output = pytest_in(tmp_path, "--chaos-pool", pool, test_it="def test_it(chaos): pass")
    assert (status, "Pass --chaos-yes" in output) == (1, True), output


@pytest.mark.pool
def test_an_experiment_fails_as_a_test_and_a_scenario_passes(tmp_path):
    (tmp_path / "trial.py").write_text(
        IMPORTS + "experiment = Experiment([workloads.Vanilla(1, exit_code=1)])"
    )
    test = """
        @pytest.mark.chaos(promises=[Promise.NO_RERUN])
        def test_suspension(chaos):
            cluster = chaos.submit(workloads.Vanilla(jobs=1))
            with chaos.during(faults.Suspend()) as fault:
                chaos.wait(when.jobs_suspended())
                assert [(ad["ClusterId"], ad["JobStatus"]) for ad in chaos.queue()] == [(cluster, 7)]
                assert chaos.run(fault.node, "pgrep", "--runstates", "T").status == 0
            assert chaos.inject(faults.KillDaemon("negotiator", nodes.manager())).undone
    """
    status, output, verdicts = scenario(tmp_path, test, "--chaos-pool", "default")
    assert (status, verdicts) == (1, ["pass", "fail"]), output
    assert "FAIL jobs/failed" in output
    assert "1 failed, 1 passed" in output
    assert (tmp_path / "run/report.html").exists()


@pytest.mark.pool
@pytest.mark.matrix
def test_no_scenario_passes_without_proof(tmp_path):
    test = """
        def test_a_leak(chaos):
            chaos.submit(workloads.Vanilla(jobs=1))
            chaos.run("ep1", "mkdir", "/var/lib/condor/execute/dir_99999")

        def test_no_job(chaos):
            pass

        def test_its_own_assertion(chaos):
            chaos.submit(workloads.Vanilla(jobs=1))
            with chaos.during(faults.PauseNode()):
                assert 1 == 2

        def test_its_own_bug(chaos):
            chaos.submit(workloads.Vanilla(jobs=1))
            {}["misspelt"]

        def test_a_skip(chaos):
            chaos.submit(workloads.Vanilla(system="windows"))
    """
    status, output, verdicts = scenario(tmp_path, test)
    assert (status, verdicts) == (1, ["fail", "inconclusive", "fail", "inconclusive", "skipped"]), output
    assert "4 failed, 1 skipped" in output
    for report in ("junit.xml", "report.html"):
        text = (tmp_path / "run" / report).read_text()
        assert all(words in text for words in ("assertion_failed", "assert 1 == 2")), report
    assert all(words in output for words in ("FAIL scratch/scratch_left", "INCONCLUSIVE", "assert 1 == 2"))
    assert [fault["undone"] for record in records(tmp_path / "run") for fault in record["faults"]] == [True]
