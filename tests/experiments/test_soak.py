"""A day of pool time, with and without a leak."""

from pathlib import Path

import pytest

from tests.command import run

pytestmark = pytest.mark.pool
JUMPING = ("--timers", "stock", "--clock", "jump")


def test_a_short_soak_passes(tmp_path):
    ran = run(tmp_path, "soak", "-p", "hours=1", "-p", "duration=900", *JUMPING)
    assert ran.status == 0, ran.output


@pytest.mark.matrix
def test_a_pool_day_passes_and_loses_no_rotated_log(tmp_path):
    ran = run(tmp_path, "soak", *JUMPING)
    (case,) = ran.result["cases"]
    assert case["verdict"] == "pass" and case["pool_seconds"] > 86400, ran.output
    assert ran.output.count(" of 24 pool hours, ") >= 20
    logs = list((tmp_path / case["evidence"] / "nodes/cm/log").glob("NegotiatorLog*"))
    assert len(logs) > 2 and any(b"STARTING UP" in log.read_bytes() for log in logs)
    assert "<polyline" in (tmp_path / "report.html").read_text()


@pytest.mark.matrix
def test_a_leak_in_the_startd_fails_it(tmp_path):
    ran = run(tmp_path, Path(__file__).with_name("leaking.py"), *JUMPING)
    errors = {
        found["identity"] for found in ran.result["cases"][0]["findings"] if found["severity"] == "error"
    }
    assert ran.status == 1 and errors == {"daemons/steady_growth: startd: memory"}, ran.output
