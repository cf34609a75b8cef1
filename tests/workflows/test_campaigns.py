"""Runs that are resumed, and shards that are merged."""

import json
import signal
import subprocess

import pytest

from chaos.engine.plan import plan, share
from chaos.engine.resuming import plan_terms
from chaos.model import stored
from chaos.model.findings import Verdict, worst
from chaos.model.results import CaseResult, RunResult
from chaos.providers.docker import labels
from tests.command import COMMAND, ROOT, chaos, run


def shard(folder, which, *, of=("baseline", "kill_shadow"), failing=(), seed="0"):
    whole = plan(of)
    cases = [
        CaseResult(one.id, Verdict.FAIL if one.id in failing else Verdict.PASS) for one in share(whole, which)
    ]
    terms, verdict = plan_terms(whole, which) | {"seed": seed}, worst(case.verdict for case in cases)
    stored.save(folder / "result.json", RunResult(1, verdict, tuple(cases), terms=terms))
    return folder


def test_shards_in_any_order_give_the_cases_in_the_order_of_one_run(tmp_path):
    failing = ["kill_shadow[parallel]"]
    shards = [shard(tmp_path / str(n), f"{n}/4", failing=failing) for n in (3, 1, 4, 2)]
    assert chaos("merge", *shards, "--out", tmp_path / "merged").returncode == 1
    assert RunResult.load(tmp_path / "merged") == RunResult.load(shard(tmp_path, None, failing=failing))
    assert (tmp_path / "merged/report.html").exists() and (tmp_path / "merged/junit.xml").exists()


@pytest.mark.parametrize(
    ("which", "options", "message"),
    [
        (None, {}, "Shard 2/2 is missing"),
        ("1/2", {}, "are both shard 1/2"),
        ("2/3", {}, "another number of shards"),
        ("2/2", {"of": ["baseline"]}, "another plan"),
        ("2/2", {"seed": "1"}, "another seed"),
    ],
)
def test_what_is_not_one_whole_run_is_not_merged(tmp_path, which, options, message):
    others = [shard(tmp_path / "b", which, **options)] if which else []
    done = chaos("merge", shard(tmp_path / "a", "1/2"), *others, "--out", tmp_path / "merged")
    assert done.returncode == 2 and message in done.stderr
    assert not (tmp_path / "merged").exists()


def outline(folder):
    """All of a result but its times."""
    result = json.loads((folder / "result.json").read_text())
    cases = [
        (case["id"], case["verdict"], case["evidence"], [fault["kind"] for fault in case["faults"]])
        for case in result["cases"]
    ]
    return result | {"cases": cases, "started": "", "wall_seconds": 0}


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.xdist_group("heal")
def test_two_shards_and_a_run_that_was_killed_and_resumed_give_one_result(tmp_path):
    (broken := tmp_path / "broken.py").write_text(
        "from chaos import Experiment, workloads\n"
        "experiment = Experiment([workloads.Vanilla(1, exit_code=1)], [])"
    )
    words = [
        "baseline[vanilla]",
        broken,
        "kubernetes/scale_execute",
        "--clock",
        "5",
    ]
    for number in (1, 2):
        run(tmp_path / str(number), *words, "--shard", f"{number}/2")
    assert chaos("merge", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "merged").returncode == 1
    assert chaos("check", tmp_path / "merged").returncode == 1

    command = [*COMMAND, "run", "--out", (whole := tmp_path / "whole"), "--jobs", "1", *words]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as harness:
        try:
            assert any("broken" in line and "ready:" in line for line in harness.stdout)
            harness.send_signal(signal.SIGSTOP)
            assert "another run is at work" in chaos("run", "--out", whole, "--resume", *words).stderr
        finally:
            harness.kill()
    first = RunResult.load(whole).cases[0]
    tags = {json.loads(path.read_text())["tag"] for path in whole.glob("*/case.json")}
    other = chaos("run", "--out", whole, "--resume", *words, "--seed", 1)
    assert other.returncode == 2 and "another seed" in other.stderr
    resumed = run(whole, *words, "--resume")
    assert list(resumed.verdicts.values()) == ["pass", "fail", "skipped"], resumed.output
    assert RunResult.load(whole).cases[0] == first
    assert not tags & {pool.tag for pool in labels.labelled()}
    assert outline(whole) == outline(tmp_path / "merged")
