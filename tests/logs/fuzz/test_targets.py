import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
@settings(derandomize=True, deadline=None, max_examples=40)
@given(data=st.data())
def test_a_target_holds_on_its_seeds_with_a_part_replaced(name, data):
    target, seeds = TARGETS[name]
    seed = data.draw(st.sampled_from(seeds))
    start = data.draw(st.integers(0, len(seed)))
    target(seed[:start] + data.draw(st.binary(max_size=8)) + seed[start + data.draw(st.integers(0, 8)) :])
