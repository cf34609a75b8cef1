"""Nodes with cgroups: who gets the right, what HTCondor does with them, and that none outlives its pool."""

import json
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from chaos import PoolChange, faults, nodes, when, workloads
from chaos.pool.differences import NO_CGROUPS
from chaos.pool.forming import holds_within
from chaos.providers.docker import labels
from chaos.scenario.experiment import Case
from chaos.transports.docker import engine
from chaos.workflows.explore.source import experiment_file
from tests.command import COMMAND, ROOT, chaos, run
from tests.providers.docker.engine import records, still_in_docker

pytestmark = [pytest.mark.pool, pytest.mark.matrix]
JOB, CGROUPS = [workloads.Vanilla(jobs=1)], PoolChange(cgroups=True)
FOR_EVER = when.after(100_000)


def written(folder, case):
    (folder / "case.py").write_text(experiment_file(case, "A case."))
    return folder / "case.py"


def test_a_frozen_job_goes_with_its_killed_node(tmp_path):
    kill = faults.KillNode(nodes.of_step(1), when=when.jobs_suspended())
    case = Case(JOB, [faults.Suspend(until=when.step_undone(2)), kill], CGROUPS)
    ran = run(tmp_path / "run", written(tmp_path, case), "--pool", "next")
    assert ran.status == 0, ran.output
    assert NO_CGROUPS not in ran.result["cases"][0]["not_tested"]
    during = json.loads(next(ran.folder.glob("*/snapshots/step-1.json")).read_text())
    assert [
        one["frozen"] for node in during["nodes"].values() for one in node["holdings"] if one["pids"]
    ] == [True]
    assert not still_in_docker(ran.folder)


def test_a_node_with_a_frozen_orphan_shuts_down(tmp_path):
    there = nodes.of_step(1)
    steps = [
        faults.Suspend(until=when.step_undone(2)),
        faults.KillDaemon("starter", there, when=when.jobs_suspended()),
        faults.StopNode(there, when=when.victims_rerun()),
    ]
    ran = run(tmp_path / "run", written(tmp_path, Case(JOB, steps, CGROUPS)), "--pool", "next")
    assert [(one["confirmed"], one["undone"]) for one in records(ran.folder)[0]["faults"]] == 3 * [
        (True, True)
    ]
    assert "allocations/cgroup_held" not in ran.findings()


def test_a_cgroup_catches_the_children_that_the_procd_loses(tmp_path):
    pool = tmp_path / "pool.toml"
    pool.write_text('extends = "default"\n[docker]\ncgroups = true\n')
    ran = run(tmp_path / "run", "known_bugs/escaped_child[trigger]", "--pool", pool)
    assert ran.status == 0, ran.output


def test_version_2_tracks_a_job_too(tmp_path):
    """On a machine that has both versions it has no controllers, so the starter can't measure usage."""
    forced = "from chaos.providers.docker.equipment.cgroups import Cgroups; Cgroups.version = 2"
    case = Case(JOB, [faults.CrashJob(children=["double_forked"])], CGROUPS | PoolChange(run_accounts=False))
    words = ["run", written(tmp_path, case), "--pool", "next", "--out", tmp_path / "run"]
    program = f"{forced}; import runpy; runpy.run_module('chaos', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", program, *words], capture_output=True, text=True, check=False
    )
    (case,) = json.loads((tmp_path / "run/result.json").read_text())["cases"]
    assert [(one["confirmed"], one["undone"]) for one in records(tmp_path / "run")[0]["faults"]] == [
        (True, True)
    ]
    errors = [one for one in case["findings"] if one["severity"] == "error" or one["inconclusive"]]
    assert all("family usage" in str(one["proofs"]) for one in errors), done.stdout + done.stderr
    logs = "".join(path.read_text() for path in tmp_path.glob("run/*/nodes/ep*/log/StarterLog*"))
    assert "Successfully moved procid" in logs


def test_a_mount_that_a_job_leaves_fails(tmp_path):
    (tmp_path / "mounting.py").write_text(
        "from chaos import Experiment, PoolChange, workloads\n"
        "from tests.providers.docker.test_cgroups import LeaveMount\n"
        "pool = PoolChange(cgroups=True)\n"
        "experiment = Experiment([workloads.Vanilla(jobs=1)], [LeaveMount()], pool=pool)\n"
    )
    ran = run(tmp_path / "run", tmp_path / "mounting.py")
    assert ran.status == 1, ran.output
    assert "allocations/mount_held" in ran.findings("error")


@dataclass(frozen=True)
class LeaveMount(faults.Fault):
    """As a site's hook might, it mounts a job's sandbox elsewhere and forgets it."""

    kind = "leave_mount"
    traits = (faults.Trait.SPARES_DAEMONS,)
    node: nodes.Selector = faults.base.BUSY_NODE

    def inject(self, target):
        (sandbox,) = target.node.host.scratch(execute=target.node.execute_folders, spool=[])
        target.run("mount", "--bind", sandbox.path, "/mnt")

    def confirm(self, target):
        return "it is mounted" if " /mnt " in target.run("cat", "/proc/mounts") else None


def cgroups_of(containers):
    return [path for one in containers for path in Path("/sys/fs/cgroup").glob(f"*/*/*{one}*")] + [
        path for one in containers for path in Path("/sys/fs/cgroup").glob(f"*/*{one}*")
    ]


@pytest.mark.xdist_group("heal")
@pytest.mark.parametrize(
    ("fault", "entitled"),
    [
        (faults.Suspend(until=FOR_EVER), {"ep1", "ep2"}),
        (faults.JobOutOfMemory(until=FOR_EVER), {"ep1", "ep2"}),
        (faults.DaemonOutOfMemory("schedd", until=FOR_EVER), {"ap", "ep1", "ep2"}),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_heal_leaves_no_cgroup_of_a_killed_harness(tmp_path, fault, entitled):
    out = tmp_path / "run"

    def confirmed():
        return any('"kind": "confirm"' in path.read_text() for path in out.glob("*/history.jsonl"))

    command = [*COMMAND, "run", written(tmp_path, Case(JOB, [fault], CGROUPS)), "--out", out]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as harness:
        try:
            holds_within(600, lambda: confirmed() or harness.poll() is not None)
            assert confirmed()
            containers = labels.containers_of(records(out)[0]["tag"])
            rights = {name: engine().inspect_container(one)["HostConfig"] for name, one in containers.items()}
            assert cgroups_of(containers.values())
        finally:
            harness.send_signal(signal.SIGKILL)
    assert chaos("heal").returncode == 0
    assert {name for name, config in rights.items() if "SYS_ADMIN" in str(config["CapAdd"])} == entitled
    assert not still_in_docker(out)
    assert not cgroups_of(containers.values())
