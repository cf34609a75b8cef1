import pytest

from tests.hosts.windows.acceptance import objections


@pytest.mark.parametrize(
    ("name", "verdict", "doubted", "accepted"),
    [
        ("control", "pass", False, True),
        ("control", "fail", False, False),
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
        "findings": [{"inconclusive": doubted}],
    }
    assert (not any(objections({"cases": [case], "left_behind": []}))) == accepted


def test_nothing_may_be_left_behind():
    assert [*objections({"cases": [], "left_behind": ["a rule on win1"]})] == ["left behind: a rule on win1"]
