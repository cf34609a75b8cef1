"""A user's own jobs on a real pool."""

import json
import os

import pytest

from tests.command import run

pytestmark = pytest.mark.pool

SMALL = "should_transfer_files = YES\nrequest_memory = 32\nrequest_disk = 1024\n"


def submission(ran):
    (case,) = ran.folder.glob("*/case.json")
    return json.loads(case.read_text())["submissions"][0]


def test_two_clusters_get_their_files_arguments_and_modes(folder):
    text = f"{SMALL}executable = one.sh\narguments = /tmp\ninitialdir = run$(Process)\noutput = logs/out\n"
    text += "transfer_input_files = uv.lock, $(data)/t 12:30, set\ndata = @/data\nqueue 2\n"
    text += "executable = two.sh\noutput = logs/other\nqueue\n"
    one = '#!/bin/sh\nls uv.lock "t 12:30" && echo "$1 $(stat -c %a set/key)"'
    inputs = [f"jobs/run{n}/{name}" for n in (0, 1) for name in ("uv.lock", "set/key", "logs/")]
    root = folder(
        {"jobs/a.sub": text, "jobs/one.sh": one, "jobs/two.sh": "#!/bin/sh\n"}, [*inputs, "data/t 12:30"]
    )
    os.chmod(root / "jobs/run1/set/key", 0o600)
    expected = ("--expect", "run1/logs/out=^/tmp 600$", "--expect", "run0/logs/other")
    ran = run(root / "run", "baseline", "--submit", root / "jobs/a.sub", *expected)
    assert ran.status == 0, ran.output
    assert [jobs for _, jobs in submission(ran)["clusters"]] == [2, 1]


@pytest.mark.matrix
@pytest.mark.parametrize("expected", ["out=^right$", "old"])
def test_a_wrong_or_missing_output_fails(folder, expected):
    root = folder(
        {"job/a.sub": f"{SMALL}executable = /bin/echo\narguments = wrong\noutput = out\nqueue"}, ["job/old"]
    )
    ran = run(
        root / "run", "baseline", "--submit", root / "job/a.sub", "--copy", root / "job", "--expect", expected
    )
    assert (ran.status, ran.findings("error")) == (1, {"jobs/wrong_output"}), ran.output


@pytest.mark.matrix
def test_a_job_that_asks_to_stay_in_the_queue_passes(folder):
    root = folder({"a.sub": f"{SMALL}executable = /bin/true\nleave_in_queue = JobStatus == 4\nqueue"})
    ran = run(root / "run", "baseline", "--submit", root / "a.sub")
    assert ran.status == 0, ran.output


@pytest.mark.matrix
@pytest.mark.parametrize(("copy", "status"), [(False, 1), (True, 0)])
def test_a_scripts_helper_comes_when_it_is_added(folder, copy, status):
    files = {
        "a.dag": "JOB A n.sub\nSCRIPT PRE A pre.sh\nFINAL F n.sub\n",
        "pre.sh": "#!/bin/sh\n. ./helper\n",
    }
    root = folder(files | {"n.sub": f"{SMALL}executable = /bin/true\nqueue"}, ["helper"])
    ran = run(
        root / "run", "baseline", "--dag", root / "a.dag", *(("--copy", root / "helper") if copy else ())
    )
    assert ran.status == status, ran.output


@pytest.mark.matrix
@pytest.mark.parametrize("pool", ["default", "next"])
def test_a_fault_lands_on_a_nested_node_with_its_own_batch_name(folder, pool):
    files = {
        "a.dag": "SUBDAG EXTERNAL B b.dag\n",
        "b.dag": "SUBDAG EXTERNAL C c.dag DIR d\n",
        "d/c.dag": "JOB A n.sub\n",
    }
    root = folder(
        files | {"d/n.sub": f"{SMALL}executable = /bin/sleep\narguments = 60\nbatch_name = mine\nqueue"}
    )
    ran = run(root / "run", "kill_execute", "--dag", root / "a.dag", "--pool", pool)
    assert (ran.status, ran.findings("warning")) == (0, set()), ran.output


@pytest.mark.matrix
@pytest.mark.parametrize("pool", ["default", "next"])
def test_a_job_resumes_from_the_checkpoint_that_was_waited_for(folder, run_source, pool):
    program = """#!/bin/sh
        echo "$(hostname)" >>steps
        [ "$(wc -l <steps)" -le 2 ] && sleep 10 && exit 85
        sleep 60
        echo "$(wc -l <steps) steps on $(sort -u steps | wc -l) nodes"
    """
    text = "executable = work.sh\noutput = out\n"
    text += "checkpoint_exit_code = 85\ntransfer_checkpoint_files = steps\nqueue"
    folder({"work.sh": program, "a.sub": SMALL + text})
    source = """
        job = workloads.SubmitFile("a.sub", outputs={"out": "^3 steps on 2 nodes$"})
        step = faults.KillNode(when=when.job_checkpointed(2), until=when.victims_rerun())
        experiment = Experiment([job], [step])
    """
    ran = run_source(source, "--pool", pool)
    assert ran.status == 0, ran.output
