"""Power cuts and file faults on real pools, and the guarantees about data on pools that break them."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from chaos import PoolChange, faults, nodes, when, workloads
from chaos.engine.plan import plan
from chaos.engine.runner import Run
from chaos.model.errors import InputError
from chaos.pool.forming import holds_within
from chaos.providers.docker.equipment.volatile_disks import DISKS
from chaos.providers.spec import load_pool
from chaos.scenario.experiment import Case
from chaos.workflows.explore.source import experiment_file
from tests.command import COMMAND, ROOT, chaos, run
from tests.faults.test_hard_death import processes_that_name
from tests.providers.docker.engine import records, still_in_docker

needs_loop = pytest.mark.skipif(
    os.geteuid() != 0 or not os.path.exists("/dev/loop-control"), reason="needs root and loop devices"
)
settled = {"when": when.jobs_settled()}
cut = faults.CutPower(nodes.access_point(), **settled)


def real_pool(test):
    return pytest.mark.pool(pytest.mark.matrix(test))


def run_case(folder, case, *words):
    (folder / "trial.py").write_text(experiment_file(case, "A trial."))
    return run(folder / "run", folder / "trial.py", *words)


def record_of(ran):
    (record,) = records(ran.folder)
    return record


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: faults.FileError("*.log", "raed", "ESTALE"), "read"),
        (lambda: faults.FileError("*.log", "read", "STALE"), "ESTALE"),
        (lambda: faults.FileError("*.log", "read", 116), "error can't be 116"),
        (lambda: faults.FileError("/etc/*", "read", "EIO"), "within the jobs' folder"),
        (lambda: faults.FileError(["*.log"], "read", "EIO"), "files should be text"),
        (lambda: faults.FileHang("", "read"), "within the jobs' folder"),
        (lambda: faults.FileHang("*", "read", by="dagmen"), "dagman"),
        (lambda: faults.FileHang("*", "read", nodes.manager()), "no shared file system"),
        (lambda: faults.FileHang("*", "read", "ESTALE"), "should be a selector"),
        (lambda: workloads.Vanilla(shared=True, system="windows"), "on Linux"),
        (lambda: PoolChange(fsync="yes"), "True or False"),
    ],
)
def test_bad_input_is_refused(make, said):
    with pytest.raises(InputError, match=said):
        make()


@pytest.mark.pool
def test_without_root_a_power_cut_is_skipped(tmp_path, monkeypatch):
    harness = Run(load_pool("default"))
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    (case,) = harness.execute(plan(["cut_power"]), tmp_path).cases
    assert case.verdict == "skipped"
    assert case.reason.startswith("a power cut needs")


@pytest.mark.pool
@needs_loop
def test_a_schedd_that_never_syncs_loses_submissions(tmp_path):
    ran = run_case(tmp_path, Case([workloads.Vanilla(2)], [cut], PoolChange(fsync=False)))
    assert (ran.status, "jobs/submission_lost" in ran.findings("error")) == (1, True), ran.output


@real_pool
def test_output_that_is_damaged_before_its_token_fails(tmp_path):
    damage = """
        JOB_TRANSFORM_NAMES = Damage
        JOB_TRANSFORM_Damage @=end
        SET PostCmd "/bin/dd"
        SET PostArguments "if=/dev/zero of=_condor_stdout bs=100 seek=1 count=1 conv=notrunc"
        @end
    """
    ran = run_case(tmp_path, Case([workloads.Vanilla(1)], pool=PoolChange({"submit": damage})))
    assert ran.findings("error") == {"jobs/output_not_whole"}, ran.output


def own_dag(folder, *, more="", post=""):
    """The second node only has to be running when the fault comes."""
    (folder / "make.sh").write_text("#!/bin/sh\nseq 5000 >table.dat\n")
    (folder / "make.sub").write_text(f"executable = make.sh\nlog = jobs.log\n{more}\nqueue\n")
    (folder / "use.sh").write_text("#!/bin/sh\nsleep 90\nwc -l table.dat\n")
    (folder / "use.sub").write_text(f"executable = use.sh\nlog = jobs.log\noutput = use.out\n{more}\nqueue\n")
    (folder / "own.dag").write_text(f"JOB make make.sub\n{post}\nJOB use use.sub\nPARENT make CHILD use\n")
    return folder / "own.dag"


@real_pool
@needs_loop
@pytest.mark.parametrize("post", ["", "SCRIPT POST make /bin/sync table.dat"], ids=["lost", "synced"])
def test_a_users_own_output_is_judged_though_the_machine_keeps_flushing(tmp_path, post):
    dag, done = own_dag(tmp_path, post=post), threading.Event()
    (tmp_path / "use.sub").write_text("executable = /bin/sleep\narguments = 90\nlog = jobs.log\nqueue\n")
    second = when.job_started().then(when.job_started()).then(when.jobs_settled())

    def flush():
        while not done.wait(0.2):
            for record in records(tmp_path / "run"):
                for root in DISKS.glob(f"{record['tag']}/ap/root/ap-spool"):
                    subprocess.run(["sync", "--file-system", root], check=False)

    (flusher := threading.Thread(target=flush)).start()
    try:
        steps = [faults.CutPower(nodes.access_point(), when=second)]
        ran = run_case(tmp_path, Case([workloads.Vanilla()], steps, PoolChange(lease=120)), "--dag", dag)
    finally:
        done.set()
        flusher.join()
    assert ran.findings("error") == (set() if post else {"jobs/output_lost"}), ran.output
    assert ran.status == (0 if post else 1), ran.output


@real_pool
def test_a_users_own_dag_that_transfers_nothing_gets_the_shared_file_system(tmp_path):
    dag = own_dag(tmp_path, more="should_transfer_files = no")
    for script in tmp_path.glob("*.sh"):
        script.chmod(0o755)
    ran = run(tmp_path / "run", "baseline", "--dag", dag, "--expect", "use.out=^5000 ")
    assert ran.status == 0, ran.output


@real_pool
@needs_loop
def test_the_other_roles_get_over_a_cut(tmp_path):
    calm = {"when": when.pool_calm(3)}
    steps = [faults.CutPower(**calm), faults.CutPower(nodes.manager(), **calm)]
    ran = run_case(tmp_path, Case([workloads.Vanilla(2)], steps))
    assert ran.status == 0, ran.output
    on_execute, on_manager = record_of(ran)["power_cuts"]
    assert any("/execute/" in lost["path"] for lost in on_execute["lost"])
    assert on_manager["node"] == "cm"


@real_pool
def test_one_client_is_hit_and_a_fault_that_nothing_meets_is_no_pass(tmp_path):
    """Only the harness reads the event log, and only jobs write their output, on the execute nodes."""
    steps = [
        faults.FileHang("*.log", "read", until=when.step_undone(2)),
        faults.FileError("*.out", "write", "EIO", nodes.access_point(), until=when.victims_gone()),
    ]
    ran = run_case(tmp_path, Case([workloads.Vanilla(2, shared=True)], steps))
    assert (ran.status, ran.findings()) == (3, {"evidence/fault_missed"}), ran.output
    assert {fault["effect"] for fault in record_of(ran)["faults"]} == {"nothing ran into it while it lasted"}
    assert {one["account"] for one in record_of(ran)["attempts"] if one["task"] != "canary0"} == {"chaos"}


def hung_calls(tag):
    read = ["docker", "exec", f"chaos-{tag}-ap", "sh", "-c", "cat /var/lib/htcondor-chaos-rules/*.hits"]
    said = subprocess.run(read, capture_output=True, check=False).stdout
    return [json.loads(line) for line in said.splitlines()]


def on_this_machine(tag):
    tables = [Path("/proc/self/mounts"), *Path("/sys/block").glob("loop*/loop/backing_file")]
    lines = [line for table in tables if table.exists() for line in table.read_text().splitlines()]
    return [line for line in lines if tag in line] + list(DISKS.glob(f"{tag}*"))


_FOR_EVER = when.gate_open().then(when.after(36000))


@real_pool
@pytest.mark.xdist_group("heal")
@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(faults.CutPower(nodes.access_point(), until=_FOR_EVER), marks=needs_loop),
        faults.FileError("*.out", "write", "EIO", until=_FOR_EVER),
        faults.FileHang("*", "any", until=_FOR_EVER),
    ],
    ids=lambda fault: fault.kind,
)
def test_heal_leaves_nothing(tmp_path, fault):
    (tmp_path / "lasting.py").write_text(experiment_file(Case([workloads.Vanilla(1)], [fault]), "It lasts."))
    folder = tmp_path / "run"

    def in_effect():
        landed = [record["tag"] for record in records(folder) if any(f["landed"] for f in record["faults"])]
        return any(map(on_this_machine if fault.kind == "cut_power" else hung_calls, landed))

    command = [*COMMAND, "run", tmp_path / "lasting.py", "--out", folder]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as harness:
        try:
            assert holds_within(600, lambda: in_effect() or harness.poll() is not None, step=0.5)
        finally:
            harness.kill()
    (record,) = records(folder)
    assert (harness.returncode, record["faults"][0]["undone"]) == (-signal.SIGKILL, False)
    assert chaos("heal").returncode == 0
    assert not still_in_docker(folder)
    assert (on_this_machine(record["tag"]), processes_that_name(record["tag"])) == ([], [])
