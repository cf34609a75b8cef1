"""The clock that jumps, on pools of containers."""

import contextlib
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from chaos.model.evidence import Evidence
from chaos.model.results import RunResult
from chaos.pool.forming import holds_within
from chaos.providers.docker import sight
from chaos.providers.docker.equipment.timekeeping import folder_of
from tests.command import COMMAND, ROOT, chaos
from tests.needs import require
from tests.providers.docker.engine import records, still_in_docker

pytestmark = pytest.mark.pool

CUT_OFF = """
from chaos import Experiment, faults, when, workloads

experiment = Experiment([workloads.Vanilla(jobs=1)], [faults.Partition(until=when.victims_disconnected())])
"""
COMPUTES = """#!/usr/bin/python3
import time
def jumped():
    return time.monotonic() - time.clock_gettime(time.CLOCK_MONOTONIC_RAW)
before = jumped()
while time.process_time() < 2:
    pass
during = jumped()
time.sleep(3600)
print("whole" if during - before < 0.5 else "jumped over", "skipped" if jumped() - during > 3000 else "slept")
"""


@pytest.fixture(autouse=True)
def can_jump():
    require(not sight.obstacle(), f"the clock can't jump: {sight.obstacle()}")


def passed(folder, *words):
    done = chaos("run", *words, "--out", folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return Evidence.load(folder / RunResult.load(folder).cases[0].evidence)


def timekeepers(tag):
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [command] if str(folder_of(tag)).encode() in command.read_bytes() else []
    return found


@pytest.mark.parametrize("clock", ["jump", pytest.param("10", marks=pytest.mark.matrix)])
def test_a_connect_to_a_dead_node_finds_no_route(tmp_path, clock):
    evidence = passed(tmp_path, "kill_execute[vanilla]", "-p", "jobs=1", "--clock", clock)
    assert "No route to host" in (evidence.folder / "nodes/ap/log/ShadowLog").read_text()
    case = evidence.case
    assert case.jumping == bool(case.time_map) == (case.lag is None) == (clock == "jump")
    assert not folder_of(case.tag).exists() and not timekeepers(case.tag)


@pytest.mark.matrix
@pytest.mark.parametrize(("timers", "idle", "interval"), [("short", 10, 5), ("stock", 360, 75)])
def test_a_silent_partition_is_noticed_by_keepalive_in_pool_time(tmp_path, timers, idle, interval):
    (tmp_path / "cut_off.py").write_text(CUT_OFF)
    # Not the verdict, since a job that reconnects meets known_bugs/reconnect_loses_output.
    chaos("run", tmp_path / "cut_off.py", "--timers", timers, "--clock", "jump", "--out", tmp_path / "run")
    fault = records(tmp_path / "run")[0]["faults"][0]
    # The silence began with the job, just before the fault. HTCondor asks for five probes.
    assert fault["lifted"] - fault["start"] == pytest.approx(idle + 5 * interval, abs=15)


@pytest.mark.matrix
def test_our_questions_to_a_blocked_schedd_do_not_keep_time_from_jumping(tmp_path):
    evidence = passed(tmp_path, "kill_execute[parallel]", "--clock", "jump")
    assert [program for program in evidence.case.kept_busy if "futex" in program] == []


@pytest.mark.matrix
def test_a_users_job_that_computes_is_never_jumped_over(tmp_path):
    (tmp_path / "job.py").write_text(COMPUTES)
    (tmp_path / "job.py").chmod(0o755)
    (tmp_path / "job.sub").write_text(
        "executable = job.py\noutput = out\nshould_transfer_files = yes\nqueue\n"
    )
    job = ("--submit", tmp_path / "job.sub", "--expect", "out=whole skipped")
    passed(tmp_path / "run", "baseline", *job, "--timers", "stock", "--clock", "jump")


@pytest.mark.matrix
@pytest.mark.xdist_group("heal")
def test_the_timekeeper_dies_with_the_harness_and_heal_removes_its_folder(tmp_path):
    history = tmp_path / "pause_execute-vanilla" / "history.jsonl"
    words = ["run", "pause_execute[vanilla]", "--timers", "stock", "--clock", "jump", "--out", tmp_path]
    with subprocess.Popen([*COMMAND, *words], cwd=ROOT, stdout=subprocess.DEVNULL) as harness:
        try:
            assert holds_within(600, lambda: history.exists() and '"confirm"' in history.read_text())
            tag = records(tmp_path)[0]["tag"]
            assert timekeepers(tag) and folder_of(tag).exists()
        finally:
            harness.send_signal(signal.SIGKILL)
    assert holds_within(60, lambda: not timekeepers(tag))
    assert chaos("heal").returncode == 0
    assert not folder_of(tag).exists() and not still_in_docker(tmp_path)


@pytest.mark.matrix
def test_a_kept_pool_goes_on_at_real_speed(tmp_path):
    tag = re.search(r"Pool (r[0-9a-f]{8})", chaos("up", "--clock", "jump").stdout)[1]
    try:
        assert holds_within(60, lambda: not timekeepers(tag))
        before = time.time()
        script = "date +%s; sleep 2; date +%s; condor_q >/dev/null && echo answers"
        first, second, said = chaos(
            "shell", "--pool", tag, "ap", "--", "sh", "-c", script, input=""
        ).stdout.split()
        assert 2 <= int(second) - int(first) <= time.time() - before + 1 and said == "answers"
    finally:
        assert chaos("down", "--pool", tag).returncode == 0
    assert not folder_of(tag).exists()
