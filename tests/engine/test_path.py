"""From a pool file and an experiment to a verdict."""

import json
import re

import pytest

from chaos.logs.events import read_events
from chaos.model.events import Code
from chaos.providers.docker.build import ensure_image
from chaos.providers.docker.spec import DockerSpec
from tests.command import chaos, run
from tests.providers.docker.engine import records, still_in_docker

pytestmark = pytest.mark.pool

CLAIM_SECRET = re.compile(rb"#\d+#\d+#(\[[^\]]*\])?[0-9a-f]{16}")


@pytest.mark.parametrize(
    ("pool", "case", "version"),
    [("default", "vanilla", "23."), ("next", "dag", "25."), ("default", "parallel", "23.")],
)
def test_jobs_survive_a_dead_node_and_the_evidence_says_so_again(tmp_path, pool, case, version):
    ran = run(tmp_path, f"kill_execute[{case}]", "--pool", pool)
    assert ran.status == 0, ran.output
    (result,) = ran.result["cases"]
    assert [(fault["kind"], fault["confirmed"]) for fault in result["faults"]] == [("kill_node", True)]
    assert result["condor_versions"][0].startswith(version)
    assert result["pool_seconds"] > result["wall_seconds"]
    (record,) = records(tmp_path)
    (log,) = tmp_path.glob("*/jobs/*/events.log")
    starts = [event.job for event in read_events(log) if event.code == Code.EXECUTE]
    assert {job for job in starts if starts.count(job) > 1} == set(record["faults"][0]["victims"])
    assert not still_in_docker(tmp_path)
    again = chaos("check", tmp_path, "--json")
    assert (again.returncode, json.loads(again.stdout)["verdict"]) == (0, "pass")
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and CLAIM_SECRET.search(path.read_bytes())
    ]


def test_every_workload_option_works_together(run_source):
    # On a node that it shares, the parallel job would now and then meet HTCondor's release_deadlock.
    ran = run_source("""
        ep1, ep2 = ({"requirements": f'Machine == "ep{n}.chaos.test"'} for n in (1, 2))
        sizes = {"input_size": 1 << 20, "output_size": 1 << 20}
        experiment = Experiment(cases={"mixed": Case([
            workloads.Vanilla(jobs=3, max_materialize=1, duration=2, submit=ep1, **sizes),
            workloads.Parallel(ranks=2, procs=2, submit=ep2),
            workloads.Dag.layers(4, retries=1, scripts=True, submit=ep1),
        ])})
    """)
    assert ran.status == 0, ran.output
    (record,) = records(ran.folder)
    assert len([attempt for attempt in record["attempts"] if attempt["completed"]]) >= 3 + 4 + 4


def test_a_users_own_files_run_in_their_own_image_with_their_own_config(tmp_path, pool_file):
    (tmp_path / "work.sh").write_text('#!/bin/sh\ncat "$1"\n')
    (tmp_path / "data.txt").write_text("carried along\n")
    submit = "executable = work.sh\narguments = data.txt\ntransfer_input_files = data.txt\n"
    submit += "output = said.out\nqueue\n"
    (tmp_path / "my job.sub").write_text(submit.replace("\n", "\r\n"), encoding="utf-8-sig")
    (tmp_path / "node.sub").write_text(submit)
    (tmp_path / "my.dag").write_text("JOB a node.sub\nJOB b node.sub\nPARENT a CHILD b\n")
    (tmp_path / "config.d").mkdir()
    (tmp_path / "config.d" / "10-site").write_text("SITE_NAME = here\nUPDATE_INTERVAL = 123\n")
    image = ensure_image(DockerSpec(), print)
    pool = pool_file(f'[docker]\nimage = "{image}"\n[config_dirs]\nexecute = "config.d"\n')
    own = ("--submit", tmp_path / "my job.sub", "--dag", tmp_path / "my.dag")
    ran = run(tmp_path / "run", "baseline", "--pool", pool, *own)
    assert ran.verdicts == {"baseline[submit]": "pass", "baseline[dag]": "pass"}, ran.output
    assert [path.read_text() for path in ran.folder.rglob("said.out")] == ["carried along\n"] * 2
    assert json.loads((ran.folder / "baseline-dag/nodes/ep1/config.json").read_text())["SITE_NAME"] == "here"
    replaced = {(o["name"], o["replaced"]) for o in records(ran.folder)[0]["overrides"] if o["replaced"]}
    assert replaced == {("UPDATE_INTERVAL", "123")}


def test_a_pool_that_does_not_form_names_the_daemon_and_quotes_its_log(tmp_path, pool_file):
    pool = pool_file('[config]\nexecute = "NUM_SLOTS_TYPE_1 = 50"')
    ran = run(tmp_path / "run", "baseline[vanilla]", "--pool", pool)
    assert ran.status == 3
    assert re.search(r"the startd on ep\d keeps exiting", ran.output), ran.output
    assert "ERROR" in ran.output
    assert not still_in_docker(ran.folder)


@pytest.mark.matrix
@pytest.mark.parametrize("case", ["kill_execute[vanilla]", "restart_schedd[kill-vanilla]"])
def test_stock_timers_run_out_on_a_fast_clock(tmp_path, case):
    ran = run(tmp_path, case, "--timers", "stock", "--clock", 60)
    assert ran.status == 0, ran.output
    assert "short timers" not in {override["reason"] for override in records(tmp_path)[0]["overrides"]}


@pytest.mark.matrix
def test_a_starved_clock_never_fails_a_healthy_pool(tmp_path):
    ran = run(tmp_path, "baseline[vanilla]", "--clock", 500)
    assert ran.status in (0, 3), ran.output
    assert ran.status == 0 or "--clock" in ran.output.partition("again:")[0], ran.output
