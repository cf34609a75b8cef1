"""Steady growth is told from work that comes and goes."""

import random

import pytest

from chaos.checks.guarantees.growth import steady_rise
from chaos.model import stored
from chaos.model.gauges import GAUGES_FILE, Reading
from chaos.report.plots import plots_of
from tests.checks.built import DAEMONS, ROLES, Built

DAY, READINGS = 86400, 120
FLAT = {"memory": 4000, "files": 12, "children": 2}


def series(shape, seed):
    """Bursts of work on top of `shape`, which is a function of the part of the day that has passed."""
    dice = random.Random(seed)
    bursts = [dice.choice([0, 0, 0, 3, 40]) for _ in range(READINGS)]
    return [(n * DAY / READINGS, round(shape(n / READINGS)) + burst) for n, burst in enumerate(bursts)]


@pytest.mark.parametrize("seed", range(20))
def test_a_leak_shows_through_bursts_of_work(seed):
    assert steady_rise(series(lambda part: 10 + 30 * part, seed))
    assert steady_rise(series(lambda part: 10 + 5 * int(6 * part), seed)), "one at each recurring fault"


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(
    "shape",
    [
        pytest.param(lambda part: 100, id="flat"),
        pytest.param(lambda part: 100 + 900 * (part > 0.6), id="one step"),
        pytest.param(lambda part: 1000 * min(part, 0.6), id="a cache that fills"),
        pytest.param(lambda part: 1000 * (part % 0.4), id="compacted now and then"),
    ],
)
def test_what_levels_off_is_no_leak(shape, seed):
    assert steady_rise(series(shape, seed)) is None


def soaked(folder, change=lambda reading, n: reading):
    for n in range(READINGS):
        for node, role in ROLES.items():
            for daemon in ("", *DAEMONS[role]):
                reading = Reading(n * DAY / READINGS, node, daemon, "1", FLAT if daemon else {"spool": 8})
                if reading := change(reading, n):
                    stored.append_line(folder / GAUGES_FILE, reading)
    return Built(folder).job(("ep1", 10, 20))


def growing(daemon, gauge, step):
    def change(reading, n):
        if (reading.node, reading.daemon) != ("ap", daemon):
            return reading
        return Reading(
            **vars(reading) | {"values": reading.values | {gauge: reading.values[gauge] + n * step}}
        )

    return change


@pytest.mark.parametrize(
    ("change", "verdict", "codes"),
    [
        (lambda reading, n: reading, "pass", set()),
        (growing("schedd", "memory", 100), "fail", {"steady_growth"}),
        (growing("schedd", "files", 1), "fail", {"steady_growth"}),
        (growing("master", "children", 1), "fail", {"steady_growth"}),
        (growing("", "spool", 4), "fail", {"steady_growth"}),
        (growing("schedd", "memory", 4), "pass", {"slight_growth"}),
        (lambda reading, n: None, "inconclusive", {"growth_unknown"}),
        (lambda reading, n: reading.daemon != "startd" and reading, "inconclusive", {"growth_unknown"}),
        (lambda reading, n: n < 30 and reading, "inconclusive", {"growth_unknown"}),
        (
            lambda reading, n: Reading(**vars(reading) | {"life": str(n // 10)}),
            "inconclusive",
            {"growth_unknown"},
        ),
    ],
)
def test_the_verdict_of_a_soak(tmp_path, change, verdict, codes):
    assert soaked(tmp_path, change).outcome(span=DAY) == (verdict, codes)


def test_what_grew_is_plotted_first(tmp_path):
    from chaos.checks.judge import judge

    evidence = soaked(tmp_path, growing("schedd", "files", 1)).evidence(span=DAY)
    first, *others = plots_of(evidence, judge(evidence))
    assert (first.title, first.grew) == ("ap schedd: up to 131 open files", True)
    assert first.lines[0].endswith(" 240.0,0.0") and others and not any(plot.grew for plot in others)
