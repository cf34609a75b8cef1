"""Steps that recur are written out when the case is planned."""

from itertools import accumulate

import pytest

from chaos import faults, when, workloads
from chaos.engine.plan import plan
from chaos.model.errors import InputError
from chaos.scenario.recurring import unrolled


def test_each_step_recurs_at_its_own_interval_and_within_the_stream():
    once = faults.Drain()
    steps = unrolled([faults.Hold(when=when.every(100)), once, faults.Vacate(when=when.every(300))], 1000)
    assert steps[0] is once
    times = dict(zip(accumulate(step.when.delay for step in steps[1:]), steps[1:], strict=True))
    assert [time for time, step in times.items() if step.kind == "hold"] == list(range(30, 900, 100))
    assert [time for time, step in times.items() if step.kind == "vacate"] == [240, 540, 840]
    assert unrolled(steps, 1000) == steps


def test_the_hours_of_a_soak_decide_how_many_steps_it_has():
    cases = [plan(["soak"], parameters=[f"hours={hours}"])[0] for hours in (1, 24, 168)]
    assert [len(case.steps) for case in cases] == [5, 27, 189]


@pytest.mark.parametrize(
    ("step", "span", "said"),
    [
        (faults.Hold(when=when.every(100)), 0, "needs workloads.Stream"),
        (faults.Hold(when=when.every(1)), 86400, "Lengthen the intervals"),
        (faults.Hold(when=when.every(100) & when.jobs_running()), 1000, "whole when="),
        (faults.Hold(until=when.every(100)), 1000, "whole when="),
    ],
)
def test_a_step_that_cannot_recur_is_refused(step, span, said):
    with pytest.raises(InputError, match=said):
        unrolled([step], span)


@pytest.mark.parametrize("wrong", [{"hours": 0}, {"hours": float("nan")}, {"hours": "1"}, {"duration": 0}])
def test_a_stream_without_a_sensible_length_is_refused(wrong):
    with pytest.raises(InputError):
        workloads.Stream(**wrong)
