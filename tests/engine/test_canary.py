"""A pool that runs no job says why, in HTCondor's own words."""

import json

import pytest

from tests.command import run

pytestmark = [pytest.mark.pool, pytest.mark.matrix]

CRON = (
    "STARTD_CRON_JOBLIST = H\nSTARTD_CRON_H_PERIOD = 300s\nSTART = WELL =?= True\nSTARTD_CRON_H_EXECUTABLE = "
)


@pytest.mark.parametrize(
    ("role", "config", "said"),
    [
        (
            "manager",
            "ALLOW_ADVERTISE_STARTD = nobody@nowhere",
            ["CollectorLog on cm", "no matching ALLOW entry"],
        ),
        ("execute", "use FEATURE : Nope", ["refuses its configuration", "Nope"]),
        ("execute", f"{CRON}/no/probe", ["START = WELL", 'Cannot access specified executable "/no/probe"']),
        ("execute", f"{CRON}/bin/ls\nSTARTD_CRON_H_ARGS = /no/disk", ["exit_status=2", "/no/disk"]),
        ("execute", "USER_JOB_WRAPPER = /no/wrapper", ["Cannot find/execute USER_JOB_WRAPPER"]),
    ],
)
def test_the_cause_is_quoted(tmp_path, role, config, said):
    (tmp_path / "pool.toml").write_text(f'extends = "default"\nconfig.{role} = {json.dumps(config)}')
    ran = run(tmp_path / "run", "baseline[vanilla]", "--pool", tmp_path / "pool.toml")
    assert (ran.status, "evidence/canary_failed" in ran.findings()) == (3, True), ran.output
    assert [words for words in said if words not in ran.output] == [], ran.output
