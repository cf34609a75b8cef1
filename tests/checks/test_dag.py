from dataclasses import replace

import pytest

from chaos.checks.guarantees.dag import check
from chaos.model.case import Ending
from chaos.model.excuses import Effect, Excuse
from tests.checks.logged import CHAIN, DAG, ad, evidence, outcome
from tests.logs import written as w

A, B = w.life(1, (0, 1, 5), node="A"), w.life(5, (0, 1, 5), node="B", at=5)
A_FAILS = w.life(1, (0, 1, 5), node="A", exit=1)
POST = w.Ev(16, 1, node="A")
RUNNING = (ad(9, JobStatus=2),)


@pytest.fixture
def judge(tmp_path):
    def run(events, status=0, *, out=None, submission=DAG, **more):
        files = {
            CHAIN.nodes_log: w.log(events),
            CHAIN.dagman_out: w.dagman_out(events, status) if out is None else out,
        }
        return outcome(check(evidence(tmp_path, files, submission=submission, **more)))

    return run


@pytest.mark.parametrize(
    "events",
    [A + B, A_FAILS + w.life(2, (0, 1, 5), node="A") + B, [*A_FAILS, POST, *B], [*A, w.Ev(9, 1), *B, A[-1]]],
    ids=["plain", "retried", "saved by its POST script", "repeated ends"],
)
def test_legal_orders(judge, events):
    assert judge(events) == []


@pytest.mark.parametrize(
    "events",
    [A[:2] + B + A[2:], [*A, *B, POST], A_FAILS + B + w.life(6, (0, 1, 5), node="A")],
    ids=["parent running", "before its POST script", "before the retry"],
)
def test_a_child_that_starts_early(judge, events):
    assert judge(events) == [("child_before_parent", "error")]


def test_success_without_a_node_is_a_forgotten_node(judge):
    assert judge(A) == [("node_forgotten", "error")]


@pytest.mark.parametrize(
    ("excuses", "errors"),
    [
        ([], [("dag_incomplete", "error")]),
        ([Excuse(Effect.JOB_FAILURE, job="7.0")], [("dag_incomplete", "error")]),
        ([Excuse(Effect.JOB_FAILURE, job="1.0")], []),
        ([Excuse(Effect.REMOVAL, job="9.0")], []),
    ],
)
def test_a_dag_may_fail_only_through_a_fault(judge, excuses, errors):
    assert judge(A_FAILS, 1, excuses=excuses) == [("dag_failed", "note"), *errors]


@pytest.mark.parametrize(
    ("ending", "severity"),
    [(Ending.TIMERS_EXPIRED, "error"), (Ending.TIMEOUT, "doubt"), (Ending.INTERRUPTED, "doubt")],
)
def test_dagman_has_not_ended(judge, ending, severity):
    assert judge(A[:2], None, queue=(*RUNNING, ad(1, JobStatus=2)), ending=ending) == [("no_end", severity)]


def test_waiting_for_a_job_that_is_gone_fails_even_on_a_timeout(judge):
    assert ("waits_for_gone_job", "error") in judge(A[:2], None, queue=RUNNING, ending=Ending.TIMEOUT)


def test_the_last_run_decides_after_recovery(judge):
    assert judge(A + B, out=w.dagman_out(A[:2], None) + w.dagman_out(A + B)) == []


def test_a_users_dag_is_judged_by_its_dagman_out(judge):
    own = replace(DAG, dag=replace(CHAIN, nodes=(), edges=()))
    assert judge(B, submission=own) == []
    assert judge(B, None, submission=own) == [("no_end", "error")]
    assert judge(B, out=b"", submission=own) == [("no_dagman_out", "doubt")]
