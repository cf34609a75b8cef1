"""The harness is killed while a fault is in effect, and `heal` leaves nothing of it."""

import signal
import subprocess
from pathlib import Path

import pytest

from chaos import faults, nodes, when, workloads
from chaos.pool.forming import holds_within
from chaos.scenario.experiment import Case
from chaos.workflows.explore.source import experiment_file
from tests.command import COMMAND, ROOT, chaos
from tests.providers.docker.engine import records, still_in_docker

pytestmark = [pytest.mark.pool, pytest.mark.matrix, pytest.mark.xdist_group("heal")]

lasting = {"until": when.after(3600)}
CASES = [
    *(
        Case([workloads.Vanilla(1)], [fault])
        for fault in (
            faults.Delay(**lasting),
            faults.ResetConnections(**lasting),
            faults.BreakDns(nodes.access_point(), how="silent", **lasting),
            faults.SkewClock(seconds=-600, **lasting),
            faults.CutStopShort(**lasting),
            faults.BlackHole(**lasting),
        )
    ),
    Case([workloads.Dag.chain(2)], [faults.HoldDag(**lasting)]),
    Case([workloads.Dag.chain(2)], [faults.RemoveDag(**lasting)]),
    Case([workloads.Dag.chain(2, stalled_script="PRE")], [faults.KillScript(**lasting)]),
]


def processes_that_name(tag):
    def words(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    return [path for path in Path("/proc").glob("[0-9]*/cmdline") if tag.encode() in words(path)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.steps[0].kind)
def test_heal_leaves_nothing(tmp_path, case):
    (tmp_path / "lasting.py").write_text(experiment_file(case, "It lasts."))
    folder = tmp_path / "run"

    def in_effect():
        return any(fault["confirmed"] for record in records(folder) for fault in record["faults"])

    command = [*COMMAND, "run", tmp_path / "lasting.py", "--out", folder]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as harness:
        try:
            assert holds_within(600, lambda: in_effect() or harness.poll() is not None, step=0.2)
        finally:
            harness.kill()
    (record,) = records(folder)
    assert (harness.returncode, record["faults"][0]["undone"]) == (-signal.SIGKILL, False)
    assert chaos("heal").returncode == 0
    assert not still_in_docker(folder)
    assert not processes_that_name(record["tag"])
