"""Checkpoints, GPUs and users' own jobs that need more than files, on sound and broken pools."""

import pytest

from tests.command import run

pytestmark = [pytest.mark.pool, pytest.mark.matrix]

BROKEN = {
    # A site's transform stores another file than the one that the job named.
    "jobs/checkpoint_lost": """
        rule = '''
        JOB_TRANSFORM_NAMES = Forget
        JOB_TRANSFORM_Forget @=end
        SET TransferCheckpoint "input.data"
        @end'''
        experiment = Experiment(
            [workloads.Checkpointing(jobs=1)],
            [faults.Vacate(until=when.victims_rerun())],
            pool=PoolChange(config={"submit": rule}),
        )
    """,
    "allocations/gpu_shared": """
        discovery = "$(LIBEXEC)/condor_gpu_discovery -properties -simulate:2,1 -repeat 4"
        one_as_four = {"execute": f"MACHINE_RESOURCE_INVENTORY_GPUs = {discovery}"}
        experiment = Experiment([workloads.Gpu(jobs=4, duration=30)], pool=PoolChange(config=one_as_four))
    """,
    "allocations/wrong_gpus": """
        misspelt = PoolChange(config={"execute": "ENVIRONMENT_FOR_AssignedGPUs = CUDA_VISIBLE_DEVICE"})
        experiment = Experiment([workloads.Gpu(jobs=1)], pool=misspelt)
    """,
    # As in known_bugs/parallel_claim_kept.
    "allocations/gpu_held": """
        cut = faults.Partition(
            nodes.access_point(), nodes.of_step(1), "reject", when=when.after(5), until=when.after(50)
        )
        jobs = [workloads.Parallel(ranks=2, submit={"request_gpus": "1"}), workloads.Vanilla(jobs=1)]
        pool = PoolChange(cpus=1, execute_nodes=3, gpus=True)
        experiment = Experiment(cases={"kept": Case(jobs, [faults.Remove(nodes.of_rank(1)), cut], pool)})
    """,
}


@pytest.mark.parametrize("signature", BROKEN)
def test_a_broken_pool_fails(run_source, signature):
    # 23.9.6 takes a GPU that is listed four times for one.
    ran = run_source(BROKEN[signature], "--pool", "next" if signature.endswith("shared") else "default")
    assert ran.status == 1, ran.output
    assert signature in ran.findings("error"), ran.output
    if signature == "allocations/gpu_held":
        held = (one for one in ran.result["cases"][0]["findings"] if one["code"] == "gpu_held")
        assert {one["known_bug"] for one in held} == {"known_bugs/parallel_claim_kept"}


def test_a_users_job_gets_a_gpu_and_a_url(tmp_path):
    (tmp_path / "job.sh").write_text('#!/bin/sh\necho "gpu=$CUDA_VISIBLE_DEVICES"; cat os-release\n')
    (tmp_path / "job.sub").write_text(
        "executable = job.sh\nrequest_gpus = 1\nshould_transfer_files = yes\noutput = out\n"
        "transfer_input_files = file:///etc/os-release\nqueue\n"
    )
    expected = r"out=(?s)^gpu=GPU-.*^ID=debian"
    ran = run(tmp_path / "run", "baseline", "--submit", tmp_path / "job.sub", "--expect", expected)
    assert ran.status == 0, ran.output


def test_a_users_job_that_names_a_server_outside_is_skipped(tmp_path):
    (tmp_path / "job.sub").write_text(
        "executable = /bin/true\ntransfer_input_files = osdf:///project/data\nqueue\n"
    )
    ran = run(tmp_path / "run", "baseline", "--submit", tmp_path / "job.sub")
    assert set(ran.verdicts.values()) == {"skipped"}
    assert "osdf:// in its transfer_input_files" in ran.output


@pytest.mark.parametrize("pool", ["default", "next"])
@pytest.mark.parametrize("name", ["heavy/vacate_mpi", "heavy/orphan_container"])
def test_a_heavy_experiment_passes(tmp_path, name, pool):
    ran = run(tmp_path, name, "--pool", pool)
    if "Install micromamba" in ran.output:
        pytest.skip("Apptainer can't be had here")
    assert ran.status == 0, ran.output
