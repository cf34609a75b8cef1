import pytest

from chaos.engine.plan import plan
from tests.hosts.windows.acceptance import MUST_LEAK, objections


@pytest.mark.parametrize(
    ("name", "verdict", "doubted", "accepted"),
    [
        ("control", "pass", False, True),
        ("control", "fail", False, False),
        ("service", "pass", False, True),
        ("service", "fail", False, False),
        ("trigger", "pass", False, True),
        ("trigger", "fail", False, True),
        ("trigger", "fail", True, False),
        ("trigger", "inconclusive", True, False),
        ("trigger", "skipped", False, False),
    ],
)
def test_only_proven_verdicts_are_accepted(name, verdict, doubted, accepted):
    case = {
        "id": f"windows/reboot_execute[{name}]",
        "verdict": verdict,
        "findings": [{"check": "jobs", "severity": "warning", "inconclusive": doubted}],
    }
    assert (not any(objections({"cases": [case], "left_behind": []}))) == accepted


@pytest.mark.parametrize(
    ("verdict", "check", "severity", "accepted"),
    [
        ("pass", "profiles", "note", False),
        ("fail", "processes", "error", False),
        ("fail", "profiles", "warning", False),
        ("fail", "profiles", "error", True),
    ],
)
def test_a_probe_that_sees_no_profile_is_not_accepted(verdict, check, severity, accepted):
    cases = {case.id: {"id": case.id, "verdict": "pass", "findings": []} for case in plan(["windows"])}
    finding = {"check": check, "severity": severity, "inconclusive": False}
    cases[MUST_LEAK] |= {"verdict": verdict, "findings": [finding]}
    found = list(objections({"cases": list(cases.values()), "left_behind": []}))
    assert found == ([] if accepted else [f"{MUST_LEAK}: the profile that was held wasn't found"])


def test_something_must_be_run_and_nothing_left_behind():
    found = objections({"cases": [], "left_behind": ["a rule on win1"]})
    assert list(found) == ["no case was run", "left behind: a rule on win1"]
