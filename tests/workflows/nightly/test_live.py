"""Nights on a real pool."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.command import chaos

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("heal")]  # nightly heals first

CASE = "baseline[vanilla]"
ONE_JOB, FAILING = [CASE, "-p", "jobs=1"], [CASE, "-p", "jobs=1", "-p", "exit_code=1"]


def night(folder, *words):
    done = chaos("nightly", "--jobs", 1, "--keep-runs", 2, *words, cwd=folder)
    latest = folder / "runs/nightly/default/latest"
    assert (latest / "nightly.json").exists(), done.stderr
    totals = ElementTree.parse(latest / "junit.xml").getroot()
    assert (1 if int(totals.get("failures")) else 3 if int(totals.get("errors")) else 0) == done.returncode
    told = json.loads((latest / "nightly.json").read_text())
    assert (latest / "summary.md").read_text().startswith(f"## {told['verdict'].upper()}")
    return done, told


def test_a_failure_is_repeated_then_accepted_then_reported_gone(tmp_path):
    done, told = night(tmp_path, *ONE_JOB)
    assert (done.returncode, told["baseline"]) == (0, None), done.stdout

    done, told = night(tmp_path, *FAILING)
    assert (done.returncode, told["regressed"], told["cases"][0]["new"]) == (1, [CASE], ["fail", "fail"]), (
        done.stdout
    )

    entry = re.search(r'(?s)\[\[accept]].*?reason = ""', done.stdout)[0]
    (tmp_path / "accepted.toml").write_text(entry.replace('""', '"On purpose."'))
    done, told = night(tmp_path, *FAILING)
    assert (done.returncode, told["accepted"], told["still_failing"]) == (0, [CASE], [CASE]), done.stdout

    done, told = night(tmp_path, *ONE_JOB)
    assert (done.returncode, told["fixed"]) == (0, [CASE]), done.stdout
    assert [one["finding"] for one in told["no_longer_occurring"]] == ["jobs/failed"]
    assert "no longer occurring" in (tmp_path / "runs/nightly/default/latest/report.html").read_text()
    assert len(list(tmp_path.glob("runs/nightly/default/2*"))) == 2


def test_a_spent_budget_is_inconclusive(tmp_path):
    done, told = night(tmp_path, "baseline", "--budget", 0.5)
    assert (done.returncode, told["out_of_budget"]) == (3, True), done.stdout
    assert "spent before it could start" in (tmp_path / "runs/nightly/default/latest/junit.xml").read_text()
