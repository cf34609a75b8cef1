"""A leak counts for the accounts that ran our jobs, whichever those were."""

from dataclasses import replace

import pytest

from chaos.checks.guarantees import profiles
from chaos.model.case import Attempt
from chaos.model.snapshot import Belonging
from tests.checks.built import Built


@pytest.mark.parametrize(
    ("ran_as", "left_by", "codes"),
    [
        ("alice", "alice", ["belongings_left"]),
        ("slot1", "alice", []),
        (None, "alice", ["belongings_left"]),
        ("4711", "alice", ["profile_unwatched"]),
    ],
)
def test_the_account_that_ran_the_jobs_is_the_one_that_is_judged(tmp_path, ran_as, left_by, codes):
    evidence = Built(tmp_path).job(("ep1", 10, 20)).evidence()
    case, after = evidence.case, evidence.after
    case = replace(
        case,
        nodes=tuple(
            replace(n, run_accounts="nobody", watched_accounts="alice|nobody|slot1") for n in case.nodes
        ),
        submissions=tuple(replace(one, tasks={"t": "token"} if ran_as else {}) for one in case.submissions),
        attempts=(Attempt("t", "1.0", "ep1", 50, (), True, account=ran_as),) if ran_as else (),
    )
    state = replace(after.nodes["ep1"], belongings=(Belonging("shm", "7", left_by),))
    evidence = replace(evidence, case=case, after=replace(after, nodes={**after.nodes, "ep1": state}))
    assert [found.code for found in (*profiles.check(evidence), *profiles.history(evidence))] == codes
