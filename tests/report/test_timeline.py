from dataclasses import replace

import pytest

from chaos.model.evidence import Evidence
from chaos.model.findings import Proof
from chaos.report import timeline
from chaos.report.case_view import view_of
from chaos.report.files import write_reports
from tests.report import made
from tests.report.made import ended, event, started


def bars(folder, events):
    """The case lasts 100 s, so percentages are seconds."""
    drawn = timeline.Timeline(Evidence.load(made.evidence(folder, events)), ())
    return [
        (node.name, slot, bar.kind, bar.left, bar.left + bar.width)
        for node in drawn.nodes
        for slot, marks in node.slots.items()
        for bar in marks
    ]


START = started("2.0", 10, "slot1", "ep1")


@pytest.mark.parametrize(
    ("later", "kind", "end"),
    [
        ([ended("2.0", 30)], "completed", 30),
        ([ended("2.0", 30, status=1)], "failed", 30),
        ([event(4, "2.0", 30, "Job was evicted.")], "lost", 30),
        ([event(4, "2.0", 30, "Job was evicted."), event(12, "2.0", 31, "Job was held.")], "held", 30),
        ([event(9, "2.0", 30, "Job was aborted.")], "removed", 30),
        ([], "unended", 100),
    ],
)
def test_an_attempt_ends_as_its_event_says(tmp_path, later, kind, end):
    assert bars(tmp_path, [START, *later]) == [("ep1", "slot1", kind, 10, end)]


def test_a_reconnect_is_a_gap_in_one_attempt(tmp_path):
    away = [event(22, "2.0", 20, "Job disconnected"), event(23, "2.0", 30, "Job reconnected")]
    assert bars(tmp_path, [START, *away, started("2.0", 31, "slot1", "ep1"), ended("2.0", 50)]) == [
        ("ep1", "slot1", "completed", 10, 50),
        ("ep1", "slot1", "paused", 20, 30),
    ]


def test_each_rank_has_a_bar(tmp_path):
    ranks = [
        event(
            14,
            "2.0",
            10,
            f"Node {n} executing on host: <127.0.0.1>\n\tSlotName: slot1@ep{n + 1}.chaos.test",
            n,
        )
        for n in (0, 1)
    ]
    rest = [
        event(1, "2.0", 10, "Job executing on host: MPI_job"),
        event(15, "2.0", 20, "Node 1 terminated.", 1),
    ]
    assert bars(tmp_path, [*ranks, *rest, ended("2.0", 40)]) == [
        ("ep1", "slot1", "completed", 10, 40),
        ("ep2", "slot1", "completed", 10, 20),
    ]


def test_slots_that_are_never_reused_share_lanes(tmp_path):
    events = [
        e for n in range(40) for e in (started(f"2.{n}", n, f"slot1_{n}", "ep1"), ended(f"2.{n}", n + 2))
    ]
    drawn = bars(tmp_path, events)
    assert (len(drawn), {slot for _, slot, *_ in drawn}) == (40, {"lane 1", "lane 2"})


def test_past_the_limit_it_is_completed_attempts_that_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_BARS", 1)
    events = [START, ended("2.0", 20), started("2.1", 30, "slot1", "ep1"), ended("2.1", 40, status=1)]
    assert bars(tmp_path, events) == [("ep1", "slot1", "failed", 30, 40)]


def test_faults_restarts_and_findings_are_on_their_node(tmp_path):
    view = view_of(made.outage(tmp_path).cases[1], "case", tmp_path, tmp_path)
    _, _, ep1, ep2 = view.timeline.nodes
    assert [(mark.left, mark.width) for mark in ep1.faults] == [(20, 50)]
    assert [mark.left for mark in ep1.restarts] == [70]
    assert [(mark.finding, mark.left) for mark in ep1.findings] == [(1, 72)]
    assert [mark.finding for mark in ep2.findings] == [0]


def test_a_finding_with_no_proof_shows_its_jobs_last_event(tmp_path):
    (_, (excerpt,)), _ = view_of(made.outage(tmp_path).cases[1], "case", tmp_path, tmp_path).findings
    assert dict(excerpt.lines)[excerpt.proof.line].startswith("005 (002.000.000)")


def test_a_proof_cant_pull_in_a_file_from_outside_the_evidence(tmp_path):
    (tmp_path / "private").write_text("not evidence\n")
    finding = made.error(proofs=(Proof("../private", 1, "as recorded"),))
    case = replace(made.outage(tmp_path).cases[1], findings=(finding,))
    ((_, (excerpt,)),) = view_of(case, "case", tmp_path, tmp_path).findings
    assert (excerpt.link, excerpt.lines) == (None, [(1, "as recorded")])


@pytest.mark.parametrize(
    "name", ["case.json", "snapshots/before.json", "jobs/vanilla/events.log", "nodes/ep1/log/StartLog"]
)
def test_damaged_evidence_still_gives_a_page_with_the_findings(tmp_path, name):
    result = made.outage(tmp_path)
    (tmp_path / "trial" / name).write_bytes(b"\xff{")
    write_reports(tmp_path, result)
    assert "The startd crashed." in (tmp_path / "report.html").read_text()
