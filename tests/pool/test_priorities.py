import pytest

from chaos.pool.priorities import own_collector, read_factors

NUMBERED = 'Name1 = "<none>"\nName2 = "a@b"\nPriorityFactor1 = 1000.0\nPriorityFactor2 = 4320.999998\n'
APART = 'Name = "<none>"\nPriorityFactor = 1000.0\n\nName = "a@b"\nPriorityFactor = 4320.999998\n\n'


@pytest.mark.parametrize("listing", [NUMBERED, APART])
def test_each_version_has_its_factors_read(listing):
    assert read_factors(listing) == {"<none>": 1000, "a@b": 4320.999998}


def test_another_listing_has_none():
    assert read_factors("User Name   Effective Priority\n") == {}


def test_a_manager_is_looked_up_in_its_own_collector_if_it_has_one():
    assert own_collector("cm2.test", "cm.test:9619, CM2.test:9619") == ["-pool", "CM2.test:9619"]
    assert own_collector("cm2.test", "alias.test") == []
