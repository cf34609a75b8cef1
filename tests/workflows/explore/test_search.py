"""explore, replay and shrink, on real pools."""

import json

import pytest

from tests.command import chaos, run

pytestmark = pytest.mark.pool

SIX_FAULTS = """
    calm = when.pool_calm(3)
    experiment = Experiment([workloads.Vanilla(jobs=2)], [
        faults.KillDaemon("negotiator"),
        faults.Reconfigure("schedd", when=calm),
        faults.Suspend(when=calm, until=when.after(10)),
        faults.KillDaemon("procd", nodes.of_step(3), when=when.now()),
        faults.FreezeDaemon("collector", when=when.now(), until=when.after(3)),
        faults.Remove(nodes.of_step(3), when=when.step_undone(3).then(when.after(5))),
    ])
"""


def test_explore_runs_the_plan_that_it_printed(tmp_path):
    printed = chaos("explore", "--seed", 5, "--dry-run").stdout.partition("\n\n")[0]
    assert "parallel" not in printed, "choose another seed: this plan may meet known_bugs/release_deadlock"
    done = chaos("explore", "--seed", 5, "--budget", 1, "--jobs", 1, "--out", tmp_path)
    (case,) = json.loads((tmp_path / "result.json").read_text())["cases"]
    assert (done.returncode, case["id"]) == (0, "explore[0001]"), done.stdout
    kinds = [line.split()[1] for line in printed.splitlines() if line.split()[0][:-1].isdigit()]
    assert [fault["kind"] for fault in case["faults"] if fault["confirmed"]] == kinds
    assert json.loads((tmp_path / "signatures.json").read_text()) == {"format": 1, "signatures": []}


def test_replay_counts_the_same_failure(tmp_path):
    first = run(tmp_path / "first", "baseline[vanilla]", "-p", "exit_code=1", "-p", "jobs=1")
    done = chaos("replay", first.folder, "--repeat", 1, "--out", tmp_path / "again")
    assert done.returncode == 1
    assert "failed the same way 1 of 1 times: jobs/failed" in done.stdout


@pytest.mark.matrix
def test_shrink_drops_a_fault_that_does_not_matter(tmp_path, run_source):
    first = run_source("experiment = Experiment([workloads.Vanilla(1, exit_code=1)], [faults.Vacate()])")
    done = chaos("shrink", first.folder, "--out", tmp_path / "shrunk")
    assert done.returncode == 0, done.stdout
    assert "1 steps became 0. It recurred on a real clock." in done.stdout
    assert "condor_submit vanilla.sub" in (tmp_path / "shrunk/shrunk.md").read_text()


@pytest.mark.matrix
def test_shrink_finds_the_suspend_bug_among_six_faults(tmp_path, run_source):
    first, out = run_source(SIX_FAULTS), tmp_path / "shrunk"
    done = chaos("shrink", first.folder, "--signature", "processes/stopped_process_left", "--out", out)
    assert done.returncode == 0, done.stdout
    ran = run(tmp_path / "again", out / "shrunk.py")
    assert [fault["kind"] for fault in ran.result["cases"][0]["faults"]] == [
        "suspend",
        "kill_daemon",
        "remove",
    ]
    assert "processes/stopped_process_left" in ran.findings("error")
    report = (out / "shrunk.md").read_text()
    assert report.index("condor_suspend") < report.index("condor_procd") < report.index("condor_continue")
