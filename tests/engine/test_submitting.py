"""The harness's own jobs go through the access point's bindings, whose words differ by release."""

import json

import pytest

from tests.command import run

pytestmark = [pytest.mark.pool, pytest.mark.matrix, pytest.mark.parametrize("pool", ["default", "next"])]

RULE = """SUBMIT_REQUIREMENT_NAMES = Alone
SUBMIT_REQUIREMENT_Alone = JobUniverse != 11
SUBMIT_REQUIREMENT_Alone_REASON = "No MPI: ask the help desk."
"""


def test_a_refusal_is_a_skip_with_the_schedds_reason(tmp_path, pool):
    (tmp_path / "pool.toml").write_text(f'extends = "{pool}"\nconfig.submit = {json.dumps(RULE)}')
    ran = run(tmp_path / "run", "baseline[parallel]", "--pool", tmp_path / "pool.toml")
    assert ran.verdicts == {"baseline[parallel]": "skipped"}, ran.output
    assert '"No MPI: ask the help desk."' in " ".join(ran.output.split())


def test_late_jobs_and_several_procs_are_all_queued(run_source, pool):
    """On one node they could meet known_bugs/release_deadlock."""
    source = """
        one, other = ({"requirements": f'Machine == "ep{n}.chaos.test"'} for n in (1, 2))
        jobs = [
            workloads.Vanilla(jobs=3, max_materialize=1, submit=one),
            workloads.Parallel(ranks=1, procs=2, submit=other),
        ]
        experiment = Experiment(cases={"both": Case(jobs)})
    """
    ran = run_source(source, "--pool", pool)
    assert ran.status == 0, ran.output
    (case,) = ran.folder.glob("*/case.json")
    assert [one["clusters"] for one in json.loads(case.read_text())["submissions"]] == [[[2, 3]], [[3, 2]]]
