"""The search for a smaller plan, with a function in place of the pool. test_search.py has the real thing."""

import threading
from dataclasses import replace
from random import Random

import pytest

from chaos import Case, PoolChange, faults, nodes, when, workloads
from chaos.model.findings import Finding, Severity, Verdict
from chaos.model.results import CaseResult
from chaos.workflows.explore.edits import Edit, apply, removals, simplifications
from chaos.workflows.explore.search import first_plans
from chaos.workflows.explore.shrink import Shrinker
from chaos.workflows.explore.signatures import group, signature_of

LEAK = Finding("processes", Severity.ERROR, "left", "a leak")
OTHER = Finding("jobs", Severity.ERROR, "stuck", "another failure")
PLAN = Case(
    [workloads.Vanilla(5, input_size=9999), workloads.Dag()],
    [
        faults.KillDaemon("negotiator"),
        faults.Suspend(when=when.pool_calm(), until=when.step_undone(4)),
        faults.Vacate(),
        faults.KillDaemon("procd", nodes.of_step(2), when=when.now()),
        faults.Hold(),
        faults.Drain(),
    ],
    PoolChange(lease=60, run_accounts=False),
)


def has_the_bug(case):
    steps = [(step.kind, getattr(step, "daemon", "")) for step in case.steps]
    needed = {("suspend", ""), ("kill_daemon", "procd")} <= set(steps) and case.pool.run_accounts is False
    return needed and case.steps[steps.index(("suspend", ""))].until != when.now()


def shrunk(fails, budget=60):
    def trial(cases):
        return [CaseResult("t", Verdict.FAIL, findings=(LEAK if fails(case) else OTHER,)) for case in cases]

    return Shrinker(PLAN, "processes/left", trial, budget, lambda _: None, threading.Event()).shrink()


def test_only_what_the_same_signature_needs_is_kept_and_steps_are_renumbered():
    case = shrunk(has_the_bug).case
    assert case.steps == (
        faults.Suspend(until=when.step_undone(2)),
        faults.KillDaemon("procd", nodes.of_step(1)),
    )
    assert [workload.jobs for workload in case.workloads] == [1]
    assert case.pool == PoolChange(run_accounts=False)


def test_the_fewest_steps_are_also_kept_with_their_own_triggers():
    assert [step.when for step in shrunk(has_the_bug).as_timed.steps] == [when.jobs_running(), when.now()]


def test_a_failure_that_comes_by_chance_still_shrinks():
    results = [shrunk(lambda case, d=Random(n): has_the_bug(case) and d.random() < 0.6) for n in range(40)]  # noqa: B008
    assert all(has_the_bug(result.case) for result in results)
    assert sum(len(result.case.steps) == 2 for result in results) >= 30


def test_of_two_steps_that_each_suffice_one_stays():
    case = shrunk(lambda case: any(step.kind in ("hold", "drain") for step in case.steps)).case
    assert len(case.steps) == 1


def test_nothing_is_dropped_on_no_evidence():
    assert (shrunk(lambda _: False).recurred, shrunk(lambda _: False).case) == (0, PLAN)
    late = shrunk(has_the_bug, budget=-1)
    assert (late.complete, late.case) == (False, PLAN)


@pytest.mark.parametrize("seed", range(5))
def test_any_edits_leave_a_valid_plan(seed):
    dice = Random(seed)
    for case in (planned.case for planned in first_plans(seed)):
        edits = [edit for edit in removals(case) + simplifications(case, ()) if dice.random() < 0.5]
        smaller = apply(case, edits)
        if all(Edit("workloads", index) in edits for index in range(len(case.workloads))):
            assert smaller is None
        else:
            assert len(smaller.steps) == len(case.steps) - sum(
                e.part == "steps" and not e.field for e in edits
            )


def test_signatures_tell_assertions_apart_but_not_their_repeats():
    def assertion(text):
        return signature_of(Finding("daemons", Severity.ERROR, "assertion", f"The schedd failed one{text}"))

    assert assertion(": (success)") == assertion(", 12 times: (success)") != assertion(": (success1)")
    assert assertion(" (signal 6), 3 times") == assertion(" (signal 6)") != assertion(" (signal 11)")


def test_a_signature_is_known_only_if_each_of_its_findings_names_a_bug():
    named = replace(OTHER, known_bug="known_bugs/a")
    beside = replace(LEAK, known_bug="known_bugs/b")
    cases = [
        CaseResult("one", Verdict.FAIL, findings=(named,)),
        CaseResult("two", Verdict.FAIL, findings=(OTHER, beside)),
    ]
    told = {one.signature: one.named for one in group(cases)}
    assert told == {"jobs/stuck": False, "processes/left": True}


def test_a_signature_is_new_if_one_of_its_cases_has_no_known_bug():
    known = Finding(
        "daemons", Severity.ERROR, "procd", "lost", known_bug="known_bugs/a", identity="daemons/procd: lost"
    )
    cases = [
        CaseResult("one", Verdict.FAIL, findings=(known, LEAK, OTHER)),
        CaseResult("two", Verdict.FAIL, findings=(OTHER,)),
    ]
    told = [(one.signature, one.cases[0], one.known_bugs, one.named) for one in group(cases)]
    assert told == [
        ("jobs/stuck", "two", (), False),
        ("daemons/procd: lost", "one", ("known_bugs/a",), True),
        ("processes/left", "one", ("known_bugs/a",), False),
    ]
