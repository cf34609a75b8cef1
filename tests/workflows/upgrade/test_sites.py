"""`upgrade` with the kinds of configuration that sites have."""

import pytest

from tests.providers.docker.engine import records
from tests.workflows.upgrade.test_live import DEDICATED, JOB, rolled, upgrade

pytestmark = [pytest.mark.pool, pytest.mark.matrix]

GROUPS = """
GROUP_NAMES = group_big, group_small
GROUP_QUOTA_DYNAMIC_group_big = 0.85
GROUP_QUOTA_DYNAMIC_group_small = 0.15
GROUP_ACCEPT_SURPLUS = {surplus}
NEGOTIATOR_CONSIDER_PREEMPTION = false
JOB_TRANSFORM_NAMES = Small
JOB_TRANSFORM_Small @=done
  SET AcctGroup "group_small"
  EVALSET AccountingGroup strcat("group_small.", Owner)
@done
"""
NO_PARALLEL = """
SUBMIT_REQUIREMENT_NAMES = Serial
SUBMIT_REQUIREMENT_Serial = JobUniverse != 11
SUBMIT_REQUIREMENT_Serial_REASON = "Take MPI to the other cluster"
"""


HEALTH = """
STARTD_CRON_JOBLIST = PROBE
STARTD_CRON_PROBE_EXECUTABLE = /usr/bin/python3
STARTD_CRON_PROBE_ARGS = "-c 'import classad; print(""Fit = true"")'"
STARTD_CRON_PROBE_PERIOD = 10m
START = Fit =?= true
JOB_TRANSFORM_NAMES = Legacy
JOB_TRANSFORM_Legacy = [ set_Campus = "north"; ]
"""


def upgrade_site(folder, config, *words):
    (folder / "config.d").mkdir()
    (folder / "config.d/50-site").write_text(config)
    return upgrade(folder, *words, "--config-dir", "config.d", "--way-back", "skip")


def test_a_site_with_groups_upgrades_under_its_own_jobs(tmp_path):
    (tmp_path / "nap.sub").write_text(JOB.replace("/bin/true", "/bin/sleep") + "arguments = 30\nqueue 2\n")
    done, told = upgrade_site(tmp_path, GROUPS.format(surplus="true"), "--submit", "nap.sub")
    assert (done.returncode, told["rolling_upgrade"]) == (0, "pass"), done.stdout
    assert "names no DedicatedScheduler" in "".join(rolled(tmp_path)[0]["not_tested"])
    record = records(tmp_path / "up/rolling")[-1]
    assert {one["kind"] for one in record["submissions"]} == {"vanilla", "dag", "submit"}
    own = {one["cluster"] for one in record["submissions"] if one["kind"] == "submit"}
    assert own & {int(job.partition(".")[0]) for fault in record["faults"] for job in fault["victims"]}


def test_own_jobs_that_fill_the_pool_and_retire_slowly_fail_no_step(tmp_path):
    (tmp_path / "many.sub").write_text(JOB.replace("/bin/true", "/bin/sleep") + "arguments = 45\nqueue 12\n")
    (tmp_path / "two.dag").write_text("JOB a one.sub\nJOB b one.sub\nPARENT a CHILD b\n")
    (tmp_path / "one.sub").write_text(JOB.replace("/bin/true", "/bin/sleep") + "arguments = 45\nqueue\n")
    own = ["--submit", "many.sub", "--dag", "two.dag"]
    done, told = upgrade_site(tmp_path, "MAXJOBRETIREMENTTIME = 86400\n", *own)
    assert (done.returncode, told["rolling_upgrade"]) == (0, "pass"), done.stdout
    assert len(records(tmp_path / "up/rolling")) == 1


def test_a_site_that_refuses_parallel_jobs_upgrades_without_one(tmp_path):
    done, told = upgrade_site(tmp_path, DEDICATED + NO_PARALLEL, "baseline[vanilla]")
    assert (done.returncode, told["rolling_upgrade"]) == (0, "pass"), done.stdout
    assert "Take MPI to the other cluster" in "".join(rolled(tmp_path)[0]["not_tested"])


def test_a_stall_on_the_old_version_names_the_quota_and_isnt_the_new_versions_failure(tmp_path):
    done, told = upgrade_site(tmp_path, GROUPS.format(surplus="false"), "baseline[vanilla]", "-p", "jobs=1")
    case, errors = rolled(tmp_path)
    assert (done.returncode, told["rolling_upgrade"], errors) == (3, "inconclusive", {}), done.stdout
    assert (case["faults"], len(case["condor_versions"])) == ([], 1)
    assert "No node was replaced" in done.stdout
    assert "at or over quota" in done.stdout


def test_an_upgrade_after_which_no_job_runs_fails_and_starts_with_the_cause(tmp_path):
    done, told = upgrade_site(tmp_path, HEALTH, "baseline[vanilla]", "baseline[dag]", "--no-rolling")
    assert (done.returncode, told["regressed"]) == (1, ["baseline[vanilla]"]), done.stdout
    first, *following = done.stdout.splitlines()[:5]
    assert first.startswith("FAIL Don't upgrade")
    assert "No module named 'classad'" in "".join(following)
    assert "No case but the first of 2 was run" in told["not_tested"][0]
    yours = [one for one in told["upgrade_check"] if one["yours"]]
    assert [(one["nodes"], "JOB_TRANSFORM_Legacy" in one["text"]) for one in yours] == [(["ap"], True)]
    assert "PY-API" in [one["tag"] for one in told["upgrade_check"]]
