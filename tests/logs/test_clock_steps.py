"""Logs that were written while a fault stepped the clock are read with their true times."""

import time

from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.logs import stamps
from chaos.logs.clock_steps import unstepped
from chaos.model.case import ClockStep

START = 1_800_000_000
FORMS = {
    "StartLog": "%m/%d/%y %H:%M:%S a line",
    "events.log": "001 (001.000.000) %Y-%m-%d %H:%M:%S Job executing",
}


def written(name, times, steps):
    def ahead(at):
        return next((ahead for when, ahead in reversed(steps) if when <= at), 0)

    return [time.strftime(FORMS[name], time.gmtime(START + at + ahead(at))).encode() for at in times]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(sorted(FORMS)),
    st.lists(st.integers(0, 400), max_size=12).map(sorted),
    st.dictionaries(st.integers(1, 300), st.integers(-200, 200), min_size=1, max_size=4),
)
def test_each_line_gets_the_time_that_it_was_written_at(name, times, changes):
    steps = sorted(changes.items())
    marked = [
        ClockStep(START + when, ahead, {name: 2 * (sum(at < when for at in times),)}) for when, ahead in steps
    ]
    assert list(unstepped(written(name, times, steps), name, marked)) == written(name, times, [])


def test_lines_that_were_written_during_a_step_go_to_the_side_that_their_time_fits():
    steps = [ClockStep(START + 100, -30, {"StartLog": (0, 2)})]
    lines = [*written("StartLog", [100], []), *written("StartLog", [100], [(100, -30)])]
    assert list(unstepped(lines, "StartLog", steps)) == written("StartLog", [100, 100], [])


def test_a_log_that_was_begun_anew_is_read_by_its_times():
    steps = [
        ClockStep(START + 100, 5000, {"StartLog": (70, 70)}),
        ClockStep(START + 200, 0, {"StartLog": (90, 90)}),
    ]
    lines = written("StartLog", [150, 300], [(100, 5000), (200, 0)])
    assert list(unstepped(lines, "StartLog", steps)) == written("StartLog", [150, 300], [])


def test_seconds_since_1970_are_corrected_and_other_lines_kept():
    lines = [b"%d a line" % (START + 160), b"Stack dump", b""]
    first, *rest = unstepped(lines, "StartLog", [ClockStep(START, 60)])
    assert (stamps.parse(first).universal(0, START), rest) == (START + 100, lines[1:])
