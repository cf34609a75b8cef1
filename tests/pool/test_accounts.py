import re

import pytest

from chaos.pool.accounts import possible_accounts, runs_as_owner


@pytest.mark.parametrize(
    ("config", "owner", "watched"),
    [
        ({}, "", {"nobody"}),
        ({}, "a.b", {"nobody", "a.b"}),
        ({"SLOT1_USER": "one", "SLOT1_2_USER": "two", "SLOT2_USER": "root"}, "", {"nobody", "one", "two"}),
        ({"NOBODY_SLOT_USER": "one", "SLOT1_USER_PRIO": "two"}, "", {"nobody", "one"}),
        ({"DEDICATED_EXECUTE_ACCOUNT_REGEXP": "t.o"}, "a.b", {"nobody", "two", "a.b"}),
    ],
)
def test_every_account_that_a_job_could_get_is_watched(config, owner, watched):
    pattern = possible_accounts(config, owner)
    everyone = {"nobody", "root", "one", "two", "a.b", "axb", ""}
    assert {name for name in everyone if re.fullmatch(pattern, name)} == watched


@pytest.mark.parametrize(
    ("execute", "expected"),
    [
        ({"UID_DOMAIN": "Site.Test"}, True),
        ({"UID_DOMAIN": "ep.site.test"}, False),
        ({"UID_DOMAIN": "site.test", "STARTER_ALLOW_RUNAS_OWNER": "False"}, False),
    ],
)
def test_jobs_run_as_their_owner_within_one_domain(execute, expected):
    assert runs_as_owner(execute, {"UID_DOMAIN": "site.test"}) == expected
