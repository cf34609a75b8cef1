"""Reports for HTCondor's developers, from recorded runs."""

import pytest

from chaos.engine.plan import plan
from chaos.report import track_record
from tests.checks.logged import unpack
from tests.command import ROOT, chaos


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    unpack("power-cuts.tar.xz", folder)
    return folder


def test_a_report_has_versions_steps_results_log_lines_and_the_cause(recorded, tmp_path):
    done = chaos("bug-report", recorded / "dag_stale_read", "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    text = (tmp_path / "out/bug-dag_stale_read.md").read_text()
    headings = [line for line in text.splitlines() if line.startswith("## ")]
    parts = ["Versions and pool", "Steps", "What should happen", "What happens", "Cause"]
    assert headings == [f"## {part}" for part in parts]
    assert text.startswith(("# HTCondor 23.9.6: ", "# HTCondor 25.14.1: "))
    for said in ("condor_submit_dag", "read:error=ESTALE", "read_user_log.cpp:1217", "reads again only when"):
        assert said in text
    assert str(recorded) not in text


def test_a_case_that_passed_gets_no_report(recorded):
    done = chaos("bug-report", recorded / "vanilla")
    assert (done.returncode, done.stdout.strip()) == (3, "No case failed, so there is nothing to report.")
    assert not list(recorded.rglob("bug-*"))


def test_each_known_bug_has_a_cause_and_those_found_here_a_place_in_the_source():
    page = (ROOT / "docs/known-bugs.md").read_text()
    ours = page[page.index("## Found by this harness") : page.index("## Where in the source")]
    for case in plan([f"known_bugs{folder}[trigger]" for folder in ("", "/v23", "/v25")]):
        name = case.id.removesuffix("[trigger]")
        entry = track_record.entry(name)
        assert entry["cause"], name
        assert ("where" in entry) == (f"| `{name.partition('/')[2]}` |" in ours), name
