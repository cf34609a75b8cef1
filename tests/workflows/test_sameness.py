"""One failure can't hide behind another, and what the first release stored still matches."""

import tarfile
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from chaos.checks.judge import judge
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity
from chaos.model.results import RunResult
from chaos.workflows.compare import Comparison, Side, load_sides, sides_of
from chaos.workflows.nightly import accepted
from chaos.workflows.nightly.folders import Nights
from chaos.workflows.nightly.history import Inputs
from chaos.workflows.nightly.run import Baseline
from chaos.workflows.recheck import recheck
from chaos.workflows.sameness import identity_of
from tests.checks.logged import unpack
from tests.report import made

ASSERTION = '12/25/26 13:01:01 (pid:{}) ERROR "Assertion ERROR on ({})" at line {} in file ./src/{}\n'
STARTER = "nodes/ep1/log/StarterLog.slot1_1", ASSERTION.format(48, "daemonCore", 10, "file_transfer.cpp")
MOVED = "nodes/ep2/log/StarterLog.slot1_1", ASSERTION.format(71, "daemonCore", 99, "file_transfer.cpp")
OTHER = STARTER[0], ASSERTION.format(48, "sock", 10, "file_transfer.cpp")
SCHEDD = "nodes/ap/log/SchedLog", ASSERTION.format(50, "job_ad", 10, "qmgmt.cpp")
OUTPUT = "jobs/dag/node3.out", "not the token\n"
OLD_NIGHT = "20261227-020000"


@pytest.fixture
def damaged(tmp_path_factory):
    """A recorded case that passes, judged with these lines added to its files."""

    def judged(*lines):
        unpack("format-1.tar.xz", folder := tmp_path_factory.mktemp("run"))
        run = Evidence.load(folder / "kill_execute-dag")
        for name, line in lines:
            with (run.folder / name).open("a") as file:
                file.write(line)
        return made.case("a", "fail", *judge(replace(run, case=replace(run.case, lag=0))))

    return judged


def change(old, new):
    comparison = Comparison.of({"a": Side([old] * 2, True)}, {"a": Side([new] * 2, True)})
    return comparison.differences[0].change


@pytest.mark.parametrize(
    ("lines", "is_new"),
    [
        ([STARTER], False),
        ([MOVED], False),
        ([SCHEDD], True),
        ([STARTER, OTHER], True),
        ([STARTER, OUTPUT], True),
    ],
)
def test_a_new_failure_regresses_and_isnt_covered_by_the_entry_for_the_old_one(damaged, lines, is_new):
    old, new = damaged(STARTER), damaged(*lines)
    assert change(old, new) == ("regressed" if is_new else "still_failing")
    (suggested,) = accepted.suggestions(made.run(None, old))
    entry = accepted.Acceptance(**tomllib.loads(suggested)["accept"][0] | {"reason": "Harmless."})
    assert accepted.accept(new, [entry]).verdict == ("fail" if is_new else "pass")


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    """A night that the first release stored, the entries that it suggested, and that night judged anew."""
    folder = tmp_path_factory.mktemp("nights")
    with tarfile.open(Path(__file__).with_name("first-release-night.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    night = folder / "default" / OLD_NIGHT
    assert "identity" not in (night / "result.json").read_text()
    return night, accepted.load_accepted(folder / "accepted.toml"), recheck(night)


def test_its_failures_have_the_identities_that_the_checks_give_today(first_release):
    night, _, today = first_release
    for old, new in zip(RunResult.load(night).cases, today.cases, strict=True):
        before, now = (set(map(identity_of, Side([case]).failures)) for case in (old, new))
        assert before == now != set()


def test_its_unchanged_failures_are_no_regression(first_release):
    night, _, today = first_release
    comparison = Comparison.of(load_sides(night), sides_of(night, today))
    assert [one.change for one in comparison.differences] == ["still_failing"] * 5


def test_its_entries_accept_what_they_accepted(first_release):
    night, entries, today = first_release
    for run in (RunResult.load(night), today):
        assert (run.verdict, accepted.apply(run, entries).verdict) == ("fail", "pass")
        assert accepted.accepted_cases(run, entries) == [case.id for case in run.cases]
        assert not list(accepted.stale(run, entries))


def test_its_night_is_a_baseline_and_the_start_of_a_history(first_release):
    night, _, today = first_release
    baseline = Baseline.of(Nights(night.parent.parent, "default").runs(), pytest.fail)
    onsets = baseline.history.with_night("tonight", sides_of(night, today), Inputs()).onsets
    assert (baseline.name, [onset.night for onset in onsets.values()]) == (OLD_NIGHT, [OLD_NIGHT] * 5)


def test_a_new_assertion_doesnt_hide_behind_one_of_its_own(first_release, damaged):
    night, _, today = first_release
    old, same = next(
        pair for pair in zip(RunResult.load(night).cases, today.cases, strict=True) if "assert" in pair[0].id
    )
    assert change(old, replace(same, findings=(*same.findings, *damaged(SCHEDD).findings))) == "regressed"


def test_what_it_didnt_look_for_or_only_warned_of_is_no_regression():
    def today(signature):
        return made.error(signature, identity=signature)

    stuck, rerun = made.error("jobs/stuck"), today("jobs/unexplained_rerun")
    more = made.case("a", "fail", today("jobs/stuck"), today("daemons/unexplained_start"))
    assert change(made.case("a", "fail", stuck), more) == "still_failing"
    assert change(made.case("a", "fail", today("jobs/stuck")), more) == "regressed"
    warned = made.case("a", "pass", Finding("jobs", Severity.WARNING, "unexplained_rerun", "It ran twice."))
    assert change(warned, made.case("a", "fail", rerun)) == "still_failing"
    assert change(warned, made.case("a", "fail", rerun, today("jobs/stuck"))) == "regressed"
    assert change(made.case("a", "pass"), made.case("a", "fail", rerun)) == "regressed"
