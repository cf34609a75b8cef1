"""A search draws crash points from those that its plans have passed."""

from random import Random

from chaos import Case, faults, when, workloads
from chaos.model import stored
from chaos.model.case import Role
from chaos.model.findings import Verdict
from chaos.model.points import POINTS_FILE, Point
from chaos.model.results import CaseResult
from chaos.workflows.explore.crashes import Crashes
from chaos.workflows.explore.search import SEEDED_PLANS, Search


def point(number):
    stack = ("Transaction::Commit",)
    return Point(f"7681-{number:08x}", "schedd", "fsync", "/spool/job_queue.log", stack, Role.SUBMIT, 3)


def test_a_crash_goes_ahead_of_the_plan_that_passed_its_point(tmp_path):
    steps = [faults.Suspend(), faults.Vacate(when=when.step_undone(1))]
    stored.save(tmp_path / POINTS_FILE, [point(1)])
    crashes = Crashes()
    assert crashes.learn(Case([workloads.Vanilla()], steps), tmp_path, passed=True) == {point(1).id}
    assert crashes.learn(Case([workloads.Dag()]), tmp_path, passed=True) == set()
    crash, _, vacate = crashes.draw(Random(0)).steps
    assert (crash.point, vacate.when) == (str(point(1)), when.step_undone(2))
    assert crashes.draw(Random(0)) is None


def test_a_plan_that_failed_gets_no_crash(tmp_path):
    stored.save(tmp_path / POINTS_FILE, [point(1)])
    crashes = Crashes()
    crashes.learn(Case([workloads.Vanilla()]), tmp_path, passed=False)
    assert crashes.draw(Random(0)) is None


def test_the_plan_that_reached_a_new_point_is_varied_and_crashed(tmp_path):
    search, finished, lucky = Search(0, 1e9, tmp_path, points=True), [], 7
    for number in range(1, SEEDED_PLANS + 5):
        planned = search(finished)
        stored.save(tmp_path / str(number) / POINTS_FILE, [point(1)] * (number == lucky))
        finished.append((planned, CaseResult(planned.id, Verdict.PASS, evidence=str(number))))
    cases = [planned.case for planned, _ in finished]
    assert all(case.change.points for case in cases)
    parent, varied, crashed = cases[lucky - 1], cases[SEEDED_PLANS], cases[SEEDED_PLANS + 3]
    assert {step.kind for step in parent.steps} & {step.kind for step in varied.steps}
    assert [step.kind for step in crashed.steps] == ["crash_at", *(step.kind for step in parent.steps)]
