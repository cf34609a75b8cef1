"""One exit status, and a JUnit file that agrees with it."""

from xml.etree import ElementTree

import pytest

from chaos.checks.guarantees import replacements
from chaos.model.case import Attempt, CaseRecord, FaultRecord
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import Snapshot
from chaos.report.decision import decide
from chaos.report.upgrade import write_upgrade_reports
from chaos.workflows.compare import Comparison, sides_of
from chaos.workflows.upgrade.rolling import BACK, FORWARD
from chaos.workflows.upgrade.run import UpgradeResult
from chaos.workflows.upgrade.settings import SettingChanges
from tests.report import made


@pytest.mark.parametrize(
    ("old", "new", "forward", "back", "more", "status"),
    [
        ("fail", "fail", "pass", "pass", {}, 0),
        ("pass", "pass", "", "", {}, 0),
        ("pass", "fail", "pass", "pass", {}, 1),
        ("pass", "rejected", "pass", "pass", {}, 1),
        ("pass", "inconclusive", "fail", "", {}, 1),
        ("pass", "inconclusive", "pass", "pass", {}, 3),
        ("pass", "pass", "inconclusive pass", "pass", {}, 0),
        ("pass", "pass", "inconclusive", "", {}, 3),
        ("pass", "pass", "skipped", "", {}, 3),
        ("pass", "pass", "pass", "fail", {}, 0),
        ("pass", "pass", "pass", "fail", {"way_back_required": True}, 1),
        ("pass", "pass", "pass", "pass", {"interrupted": True}, 3),
        ("pass", "pass", "pass", "pass", {"settings": SettingChanges(unread="no answer")}, 3),
    ],
)
def test_the_exit_status(tmp_path, old, new, forward, back, more, status):
    runs = [made.run(tmp_path / name, made.case("a", one)) for name, one in (("from", old), ("to", new))]
    rolls = [
        made.case(name, one) for name, told in ((FORWARD, forward), (BACK, back)) for one in told.split()
    ]
    parts = {
        "comparison": Comparison.of(*(sides_of(tmp_path, run) for run in runs)),
        "settings": SettingChanges(added={}),
        "rolling": made.run(tmp_path / "rolling", *rolls) if rolls else None,
    }
    result = UpgradeResult(*runs, **parts | more)
    assert result.exit_status == status
    write_upgrade_reports(tmp_path, result)
    totals = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (1 if int(totals.get("failures")) else 3 if int(totals.get("errors")) else 0) == status
    answer = {0: "Go ahead", 1: "Don't upgrade", 3: "This run can't tell"}[status]
    decision = decide(result)
    assert (decision.answer.startswith(answer), bool(decision.reasons)) == (True, True)
    assert f"<title>{result.verdict.upper()}" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(("last_beat", "lost"), [(12, True), (19.5, False), (25, False), (35, False)])
def test_a_job_may_lose_its_run_only_in_a_step_that_excuses_it(tmp_path, last_beat, lost):
    steps = (
        FaultRecord(1, "replace_node", "", "ap", start=10),
        FaultRecord(2, "replace_node", "", "ep1", start=20, excuses=(Excuse(Effect.RERUN, job="2.0"),)),
        FaultRecord(3, "kill_daemon", "", "ep2", start=30),
    )
    attempt = Attempt("job0", "2.0", "ep1", 1, ((0, last_beat),), completed=False)
    record = CaseRecord("a", "r1", faults=steps, attempts=(attempt,))
    found = replacements.check(Evidence(tmp_path, record, after=Snapshot(100)))
    assert [finding.code for finding in found] == ["lost_to_upgrade"] * lost
    still_running = Evidence(tmp_path, record, after=Snapshot(last_beat))
    assert not list(replacements.check(still_running))
