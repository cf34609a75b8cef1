"""Every kind of fault lands on a real pool, is seen to, is undone, and excuses all that it causes."""

import pytest

from chaos import faults, nodes, when, workloads
from chaos.engine.discovery import known_experiments
from chaos.engine.plan import plan
from chaos.scenario.changes import PoolChange
from chaos.scenario.experiment import Case
from chaos.workflows.explore.source import experiment_file
from tests.command import run
from tests.providers.docker.engine import records

calm, briefly = when.pool_calm(3), when.after(3)
step = {"when": calm}
lasting = {"when": calm, "until": briefly}
HISTORY = "/var/lib/condor/history.d"


def tour(*steps, jobs=2, **changes):
    return Case([workloads.Vanilla(jobs)], steps, PoolChange(lease=300, **changes))


TOURS = {
    "nodes": tour(
        faults.PauseNode(**lasting),
        faults.KillNode(nodes.manager(), **step),
        faults.StopNode(**step),
        faults.RestartNode(nodes.access_point(), **step),
    ),
    "daemons": tour(
        faults.CrashDaemon("negotiator", **step),
        faults.FreezeDaemon("shadow", **lasting),
        faults.Reconfigure("schedd", config="CHAOS_WAS_HERE = true", **lasting),
        faults.KeepDown("collector", **lasting),
        faults.KillDaemon("starter", **step),
        faults.RestartDaemon("startd", fast=True, **step),
    ),
    "jobs": tour(
        faults.Suspend(**lasting),
        faults.SuspendByPolicy(**lasting),
        faults.Vacate(**step),
        faults.Hold(**lasting),
        faults.Drain(until=when.victims_rerun(), **step),
        faults.CrashChild(**step),
        faults.CrashChild(children=["detached"], **step),
        faults.Remove(**step),
        jobs=1,
    ),
    "cgroups": tour(
        faults.JobOutOfMemory(**step),
        faults.DaemonOutOfMemory("starter", **step),
        faults.Suspend(**lasting),
        jobs=1,
    ),
    "disks": tour(
        faults.UnwritableLog(**step),
        faults.LeaveHistoryDraft(**step),
        faults.FillDisk("EXECUTE", **step),
        faults.CrashJob(**step),
        config={"submit": f"PER_JOB_HISTORY_DIR = {HISTORY}"},
        folders=(HISTORY,),
    ),
    "network": tour(
        faults.Partition(peer=nodes.manager(), how="reject", **step),
        faults.Partition(nodes.manager(), direction="in", **step),
        faults.PacketLoss(percent=50, **step),
        faults.LimitBandwidth(**step),
        jobs=1,
    ),
}
DAEMONS = ("master", "schedd", "shadow", "startd", "starter", "collector", "negotiator", "shared_port")


def passes_with_each_fault_confirmed_and_undone(case, folder):
    (folder / "tour.py").write_text(experiment_file(case, "A tour."))
    ran = run(folder / "run", folder / "tour.py")
    (record,) = records(ran.folder)
    told = [(fault["kind"], fault["confirmed"], fault["undone"]) for fault in record["faults"]]
    assert told == [(fault.kind, True, True) for fault in case.steps], ran.output
    assert ran.status == 0, ran.output
    return record


def test_the_tours_and_the_experiments_have_every_kind_that_linux_has():
    classes = [getattr(faults, name) for name in faults.__all__]
    kinds = {one.kind for one in classes if hasattr(one, "kind") and "linux" in one.systems}
    cases = [*TOURS.values(), *(planned.case for planned in plan(list(known_experiments())))]
    assert kinds - {fault.kind for case in cases for fault in case.steps} == set()


@pytest.mark.pool
@pytest.mark.parametrize("name", TOURS)
def test_tour(tmp_path, name):
    record = passes_with_each_fault_confirmed_and_undone(TOURS[name], tmp_path)
    assert (record["clock"] == 1 and not record["jumping"]) == (
        name == "network"
    )  # loss and bandwidth need real time


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize("daemon", DAEMONS)
def test_each_daemon_takes_each_signal(tmp_path, daemon):
    node = nodes.manager() if daemon == "master" else None  # see known_bugs/master_orphans_job
    steps = (
        faults.FreezeDaemon(daemon, node, **lasting),
        faults.CrashDaemon(daemon, node, **step),
        faults.KillDaemon(daemon, node, **step),
    )
    passes_with_each_fault_confirmed_and_undone(tour(*steps, jobs=1), tmp_path)


@pytest.mark.pool
@pytest.mark.matrix
def test_even_the_smallest_daemons_run_out_of_memory(tmp_path):
    smallest = ("shared_port", "procd")  # after the procd, any death shows known_bugs/suspend_lost_family
    steps = (faults.DaemonOutOfMemory(daemon, nodes.manager(), **step) for daemon in smallest)
    passes_with_each_fault_confirmed_and_undone(tour(*steps, jobs=1), tmp_path)


@pytest.mark.pool
@pytest.mark.matrix
def test_each_daemon_is_reconfigured(tmp_path):
    steps = (faults.Reconfigure(daemon, **step) for daemon in faults.Reconfigure.daemons)
    passes_with_each_fault_confirmed_and_undone(tour(*steps, jobs=1), tmp_path)


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize("fast", [False, True])
def test_each_daemon_of_the_manager_is_restarted_and_kept_down(tmp_path, fast):
    names, manager = ("negotiator", "collector", "master"), nodes.manager()
    steps = [faults.RestartDaemon(name, manager, fast=fast, **step) for name in names]
    steps += [faults.KeepDown(name, manager, crash=fast, **lasting) for name in names]
    passes_with_each_fault_confirmed_and_undone(tour(*steps, jobs=1), tmp_path)
