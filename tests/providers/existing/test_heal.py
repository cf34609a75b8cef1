"""What becomes of a pool whose harness dies, or loses a host."""

import shutil

import pytest

from tests.providers.existing.farm import finished, until

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("farm")]
PARTITION = "partition_execute[vanilla]"


def heal(farm, *words):
    done = farm.chaos("heal", "--pool", farm.pool_file(), *words)
    return done.returncode, done.stdout + done.stderr


def start_another(farm, folder):
    done = farm.chaos("run", "baseline", "--pool", farm.pool_file(), "--yes", "--out", folder)
    return done.returncode, done.stderr


def test_after_sigkill_the_partition_expires_and_heal_leaves_nothing(farm, tmp_path):
    clean = farm.traces()
    with farm.running(tmp_path / "run", farm.pool_file(), PARTITION):
        until(farm.firewalled)
    assert farm.firewalled()
    status, said = start_another(farm, tmp_path / "blocked")
    assert status == 4 and "htcondor-chaos heal" in said
    until(lambda: not farm.firewalled())
    assert farm.traces()["queue"]
    assert heal(farm)[0] == 0
    assert farm.traces() == clean


@pytest.mark.matrix
def test_heal_spares_a_live_run_and_undoes_a_dead_ones_fault_at_once(farm, tmp_path):
    (experiment := tmp_path / "long.py").write_text(
        "from chaos import Experiment, faults, when, workloads\n"
        "step = faults.Partition(until=when.after(900))\n"
        "experiment = Experiment(workloads=[workloads.Vanilla()], steps=[step])\n"
    )
    with farm.running(tmp_path / "run", farm.pool_file(), experiment):
        until(farm.firewalled)
        status, said = start_another(farm, tmp_path / "second")
        assert status == 2 and "is in use" in said
        assert "its harness is running" in heal(farm)[1] and farm.firewalled()
    assert heal(farm)[0] == 0 and not farm.firewalled()


@pytest.mark.matrix
def test_a_host_that_is_lost_leaves_the_pool_dirty_until_it_is_healed(farm, tmp_path):
    with farm.running(tmp_path / "run", farm.pool_file(), "baseline[vanilla]", "-p", "duration=10") as run:
        until(farm.busy)
        farm.sh("ep2", "mv ~admin/.ssh ~admin/away; kill $(ps -o pid= -u admin)")
        ran = finished(run, tmp_path / "run")
    try:
        assert ran.status == 4 and "on ep2" in ran.result["left_behind"][0], ran.output
        assert (start_another(farm, tmp_path / "blocked")[0], heal(farm)[0]) == (4, 4)
    finally:
        farm.sh("ep2", "mv ~admin/away ~admin/.ssh")
    status, said = heal(farm)
    assert status == 0, said


@pytest.mark.matrix
def test_a_run_from_another_machine_holds_the_pool_and_is_healed_by_its_tag(farm, tmp_path):
    with farm.running(tmp_path / "run", farm.pool_file(), "baseline[vanilla]", "-p", "duration=600"):
        until(farm.busy)
    (tag,) = farm.traces()["journals"]
    shutil.rmtree(farm.folder / "state")
    ran = farm.run(tmp_path / "second", farm.pool_file(), "baseline[vanilla]")
    assert ran.status == 3 and f"is taken by run {tag}" in ran.output
    status, said = heal(farm, "--run", "r00000000")
    assert status == 4 and f"--run {tag}" in said
    assert heal(farm, "--run", tag)[0] == 0
