import pytest

from chaos.model.errors import PoolError
from chaos.pool.timers import Timers
from tests.command import run

LEASE = "JOB_DEFAULT_LEASE_DURATION"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("20 * 60", 1200),
        ("(2+3)*60", 300),
        ("(60+60)*30", 3600),
        ("2*3600 - 60", 7140),
        ("3600/8", 450),
        ("600 - 30", 570),
        ("2.5*60", 150),
        ("ifThenElse(2 > 1, 90, 30)", 90),
        ("max({40, 70})", 70),
        ("", 2400),
    ],
)
def test_a_timer_is_a_classad_expression(text, seconds):
    assert Timers.of([{LEASE: text}]).lease == seconds


@pytest.mark.parametrize("text", ["20 minutes", "RequestCpus * 60", '"60"', "1/0", "(", "true", "9" * 5000])
def test_a_timer_that_is_no_number_is_never_taken_for_the_stock_one(text):
    with pytest.raises(PoolError, match=f"{LEASE} is .* doesn't evaluate to a number"):
        Timers.of([{LEASE: text}])


def test_one_daemons_own_timer_counts():
    assert Timers.of([{"ALIVE_INTERVAL": "10", "SCHEDD.ALIVE_INTERVAL": "10 * 9"}]).alive_interval == 90


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize(("text", "status"), [("(1 + 1) * 15", 0), ("SiteLease * 2", 3)])
def test_the_access_point_evaluates_timers(tmp_path, text, status):
    (tmp_path / "pool.toml").write_text(f'extends = "default"\n[config]\nall = "{LEASE} = {text}"')
    ran = run(tmp_path / "out", "baseline[vanilla]", "--pool", tmp_path / "pool.toml")
    assert ran.status == status, ran.output
    assert ("doesn't evaluate to a number" in ran.output) == (status == 3)
