"""Whatever ends the harness, nothing stays in Docker; and pools that are kept on purpose do stay."""

import json
import re
import signal
import subprocess

import pytest

from chaos.pool.forming import holds_within
from chaos.providers.docker import labels
from tests.command import COMMAND, ROOT, chaos
from tests.providers.docker.engine import records, still_in_docker

# `heal` removes every abandoned pool, so these tests would take each other's.
pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("heal")]

STEPS = ("start", "ready", "submit", "inject", "confirm", "gate", "undo", "end", "settle")


def signalled_at(step, number, folder):
    history = folder / "pause_execute-vanilla" / "history.jsonl"

    def reached():
        return history.exists() and f'"kind": "{step}"' in history.read_text() and still_in_docker(folder)

    command = [*COMMAND, "run", "pause_execute[vanilla]", "-p", "jobs=1", "--out", folder]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as harness:
        try:
            assert holds_within(600, lambda: reached() or harness.poll() is not None)
        finally:
            harness.send_signal(number)
    return harness.returncode


@pytest.mark.parametrize(
    ("number", "step"),
    [(signal.SIGINT, "confirm"), pytest.param(signal.SIGTERM, "start", marks=pytest.mark.matrix)],
)
def test_a_signal_tears_down_and_still_writes_a_result(tmp_path, number, step):
    assert signalled_at(step, number, tmp_path) == 3
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["verdict"], result["interrupted"]) == ("inconclusive", True)
    assert all(fault["undone"] for fault in records(tmp_path)[0]["faults"] if fault["start"])
    assert not still_in_docker(tmp_path)


@pytest.mark.parametrize(
    "step", [pytest.param(step, marks=() if step == "confirm" else pytest.mark.matrix) for step in STEPS]
)
def test_heal_removes_what_a_killed_harness_left(tmp_path, step):
    assert signalled_at(step, signal.SIGKILL, tmp_path) == -signal.SIGKILL
    assert chaos("heal").returncode == 0
    assert not still_in_docker(tmp_path)
    assert chaos("check", tmp_path).returncode == 3


def test_a_pool_stays_from_up_to_down():
    up = chaos("up")
    assert up.returncode == 0, up.stderr
    tag = re.search(r"Pool (r[0-9a-f]{8})", up.stdout)[1]
    try:
        assert f"Sparing {tag}" in chaos("heal").stdout
        assert f"pool {tag} (default) is kept" in chaos("doctor").stdout
        status = chaos("shell", "--pool", tag, "ap", "--", "condor_status", "-af", "Machine", input="")
        assert set(status.stdout.split()) == {"ep1.chaos.test", "ep2.chaos.test"}
    finally:
        down = chaos("down", "--pool", tag)
    assert down.returncode == 0
    assert tag not in {found.tag for found in labels.labelled()}
