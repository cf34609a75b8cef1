from dataclasses import replace

import pytest

from chaos.checks.guarantees.events import check
from chaos.model.excuses import Effect, Excuse
from tests.checks.logged import DAG, VANILLA, ad, evidence, outcome
from tests.logs import written as w

ENDED, OPEN = w.log(w.life(1)), w.log(w.life(1, (0, 1)))
SCHEDD = {"nodes/ap/log/SchedLog": w.daemon(w.SHADOW_EXIT)}


@pytest.fixture
def judge(tmp_path):
    return lambda log, files=None, **more: outcome(
        check(evidence(tmp_path, {"jobs/job.log": log} | (files or {}), **more))
    )


def test_a_clean_job_and_a_canary_in_the_daemon_logs(judge):
    canary = {"nodes/ap/log/SchedLog": w.daemon(w.SHADOW_EXIT.replace("1.0", "5.0"))}
    assert judge(ENDED, canary, history=(ad(1),)) == []


@pytest.mark.parametrize(
    ("files", "queue", "history", "expected"),
    [
        ({}, (), None, [("lost_end", "error")]),
        ({}, None, (ad(1),), [("lost_end", "error")]),
        (SCHEDD, None, None, [("lost_end", "error")]),
        ({}, None, None, [("no_end", "doubt")]),
        (SCHEDD, (ad(1, JobStatus=2),), (), []),
    ],
)
def test_a_job_with_no_end(judge, files, queue, history, expected):
    assert judge(OPEN, files, queue=queue, history=history) == expected


@pytest.mark.parametrize("log", [None, b"", bytes(50)])
def test_a_missing_or_empty_log_is_a_doubt(judge, log):
    assert judge(log) == [("no_event_log", "doubt")]


@pytest.mark.parametrize(
    ("start", "end", "job", "excused"), [(5, 15, None, True), (20, 30, None, False), (5, 15, "2.0", False)]
)
def test_a_fault_may_lose_events_only_in_its_window(judge, start, end, job, excused):
    excuse = Excuse(Effect.LOST_EVENT, job=job, start=w.START + start, end=w.START + end)
    assert judge(OPEN, SCHEDD, excuses=[excuse]) == ([] if excused else [("lost_end", "error")])


@pytest.mark.parametrize(("start", "expected"), [(5, []), (60, [("torn_event", "doubt")])])
def test_a_fault_may_tear_events_only_in_its_window(judge, start, expected):
    torn = OPEN + w.log([w.Ev(6, 1, at=8)])[:60] + w.log([w.Ev(5, 1, at=20)])
    assert (
        judge(torn, excuses=[Excuse(Effect.LOST_EVENT, start=w.START + start, end=w.START + 70)]) == expected
    )


def test_a_run_after_the_end_is_no_matter_of_timing(tmp_path):
    (found,) = check(evidence(tmp_path, {"jobs/job.log": ENDED + w.log([w.Ev(1, 1)])}))
    assert (found.code, found.timing, found.proofs[0].file) == ("ran_after_end", False, "jobs/job.log")


@pytest.mark.parametrize(
    ("codes", "history", "expected"),
    [
        ((0, 5), (ad(1, ExitCode=1),), [("history_disagrees", "error")]),
        ((0, 5), (ad(1, ExitBySignal=True),), [("history_disagrees", "error")]),
        ((0, 9), (ad(1),), [("history_disagrees", "error")]),
        ((0, 9), (ad(1, JobStatus=3),), []),
        ((0, 5, 9), (ad(1, JobStatus=3),), [("repeated_end", "note")]),
        ((0, 5), (), [("not_in_history", "doubt")]),
    ],
)
def test_the_history_must_agree(judge, codes, history, expected):
    assert judge(w.log(w.life(1, codes)), history=history) == expected


@pytest.mark.parametrize(("kind", "expected"), [("vanilla", [("no_events", "error")]), ("parallel", [])])
def test_a_second_proc_needs_events_of_its_own_unless_parallel(judge, kind, expected):
    assert judge(ENDED, submission=replace(VANILLA, kind=kind, procs=2)) == expected


def test_the_log_of_a_nested_dag_is_read(judge):
    files = {"jobs/d.dagman.log": w.log(w.life(9)), "jobs/d.nodes.log": w.log(w.life(2))}
    assert judge(None, files | {"jobs/in/e.nodes.log": OPEN}, submission=DAG) == [("lost_end", "error")]


def test_a_node_submitted_after_the_snapshot_is_not_gone(judge):
    files = {"jobs/d.dagman.log": w.log(w.life(9, (0, 1))), "jobs/d.nodes.log": w.log([w.Ev(0, 2, at=1005)])}
    assert judge(None, files, submission=DAG, queue=(ad(9, JobStatus=2),)) == []
