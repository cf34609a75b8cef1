"""An upgrade's answer: the decision, then what wasn't tested, then the defaults that matter."""

import html

import pytest

from chaos.model.findings import doubt
from chaos.model.results import FaultOutcome
from chaos.report.changes import print_upgrade
from chaos.report.console import new_console
from chaos.report.upgrade import write_upgrade_reports
from chaos.workflows.compare import Comparison, sides_of
from chaos.workflows.upgrade.result import UpgradeResult
from chaos.workflows.upgrade.rolling import BACK, FORWARD
from chaos.workflows.upgrade.settings import ChangedDefault, RetiredSetting, SettingChanges
from chaos.workflows.upgrade.upstream_check import Remark
from tests.report import made

DEFAULTS = [
    ChangedDefault("JOB_DEFAULT_REQUESTMEMORY", "2048", "128", False, "Jobs may be held."),
    ChangedDefault("ADSTASH_NAME", "a", "b", False),
]


@pytest.fixture
def answer(tmp_path, capsys):
    """The console's lines and the page."""

    def told(old, new, rolls=(), retired=(), **more):
        runs = [made.run(tmp_path / name, *cases) for name, cases in (("from", old), ("to", new))]
        comparison = Comparison.of(*(sides_of(tmp_path, run) for run in runs))
        rolling = made.run(tmp_path / "rolling", *rolls) if rolls else None
        result = UpgradeResult(*runs, comparison, SettingChanges(DEFAULTS, {}, retired), rolling, **more)
        write_upgrade_reports(tmp_path, result)
        print_upgrade(new_console(), result, tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text()
        assert "<script>document" not in page
        return capsys.readouterr().out.splitlines(), html.unescape(page.partition("<h1>")[2])

    return told


def upgraded(name, verdict, *findings, **more):
    return made.case(name, verdict, *findings, condor_versions=("25.14.1",), **more)


def test_what_breaks_comes_first_and_once_then_the_gaps_then_the_defaults(answer):
    crash = made.error("daemons/crash", "The schedd crashed.", node="ap", advice="Report it.")
    new = [upgraded(name, "fail", crash, not_tested=("No cgroups.",)) for name in "abcde"]
    lines, page = answer([made.case(name, "pass") for name in "abcde"], new)
    order = [
        "Don't upgrade from HTCondor 23.9.6 to 25.14.1 yet",
        "ap: The schedd crashed.",
        "Report it.",
        "in a, b, c and 2 more.",
        "No cgroups.",
        "JOB_DEFAULT_REQUESTMEMORY",
    ]
    for text in ("\n".join(lines), page):
        assert sorted(order, key=text.index) == order
    assert (order[0] in lines[0], order[1] in lines[1]) == (True, True)
    assert ("".join(lines).count("crashed"), "ADSTASH" in "".join(lines), "ADSTASH" in page) == (
        1,
        False,
        True,
    )


def test_go_ahead_names_what_to_look_at_first(answer):
    back = made.case(
        BACK, "fail", made.error(), made.error("dag/dag_nodes_unknown", "DAGMan lost its nodes.")
    )
    remark = Remark("ROUTES", "Old routes", f"Convert them. {made.HOSTILE}", "25.14.1", ("ap",))
    skipped = made.case("b", "skipped", reason="the site refuses it")
    lines, page = answer(
        [made.case("a", "pass", recovery_seconds=20), skipped],
        [upgraded("a", "pass", recovery_seconds=200), skipped],
        [made.case(FORWARD, "pass"), back],
        [RetiredSetting("OLD_KNOB", "10-site:4")],
        remarks=[remark],
    )
    assert lines[0].startswith("PASS Go ahead")
    cautions = ("Convert them.", "OLD_KNOB (10-site:4)", "up from 20 s", "DAGMan lost its nodes.")
    for text in ("\n".join(lines), page):
        assert all(
            words in text.partition("Before you upgrade")[2].partition("Not tested")[0] for words in cautions
        )
        assert "b was skipped: the site refuses it." in text.partition("Not tested")[2]


def test_trouble_on_both_pools_isnt_the_new_versions(answer):
    dead = doubt("evidence", "canary_failed", "The canary is held.")
    lines, _ = answer([made.case("a", "inconclusive", dead)] * 2, [upgraded("a", "inconclusive", dead)] * 2)
    assert lines[0].startswith("INCONCLUSIVE This run can't tell")
    assert ("The canary is held." in lines[1], "on both pools" in lines[2]) == (True, True)


def test_a_failed_rolling_upgrade_names_its_step(answer):
    steps = (FaultOutcome("replace_node", "cm", True), FaultOutcome("replace_node", "ap", True))
    lines, _ = answer(
        [made.case("a", "pass")], [upgraded("a", "pass")], [made.case(FORWARD, "fail", faults=steps)]
    )
    assert ("failed, with cm, ap replaced" in lines[1], "job 2.0 is stuck." in lines[2]) == (True, True)


def test_two_pools_of_one_release_are_pointed_out(answer):
    lines, _ = answer([made.case("a", "pass")], [made.case("a", "pass")])
    assert "Both pools ran HTCondor 23.9.6" in "".join(lines)
