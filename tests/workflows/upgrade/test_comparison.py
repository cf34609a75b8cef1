import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.model.findings import doubt
from chaos.workflows import repeats
from chaos.workflows.compare import Change, Comparison, Side, load_sides, sides_of
from tests.command import chaos
from tests.report import made


def difference(tmp_path, old, new):
    sides = (
        sides_of(
            tmp_path, made.run(None, *(made.case("a", one) if isinstance(one, str) else one for one in runs))
        )
        for runs in (old, new)
    )
    (found,) = Comparison.of(*sides).differences
    return found


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("pass", "pass", "unchanged"),
        ("pass", "fail", "regressed"),
        ("fail", "pass", "fixed"),
        ("fail", "fail", "still_failing"),
        ("pass pass", "fail pass fail", "regressed"),
        ("pass pass", "fail pass pass", "not_comparable"),
        ("pass pass", "fail inconclusive inconclusive", "not_comparable"),
        ("fail pass pass", "pass pass", "not_comparable"),
        ("pass fail", "fail fail", "still_failing"),
        ("inconclusive pass", "pass", "unchanged"),
        ("pass", "inconclusive", "not_comparable"),
        ("inconclusive", "fail", "not_comparable"),
        ("fail", "inconclusive", "not_comparable"),
        ("skipped", "skipped", "not_comparable"),
        ("pass", "", "not_comparable"),
        ("", "fail", "not_comparable"),
        ("pass", "rejected", "regressed"),
        ("fail", "rejected", "regressed"),
        ("rejected", "pass", "fixed"),
        ("rejected", "rejected", "not_comparable"),
        ("inconclusive", "rejected", "not_comparable"),
    ],
)
def test_the_judgement(tmp_path, old, new, change):
    assert difference(tmp_path, old.split(), new.split()).change == change


def test_a_file_that_was_taken_and_is_now_rejected_regressed_even_if_its_run_told_nothing(tmp_path):
    made.evidence(tmp_path / "a", [])
    assert (
        difference(tmp_path, [made.case("a", "inconclusive", evidence="a")], ["rejected"]).change
        == "regressed"
    )


def test_a_failure_that_is_new_to_a_failing_case_is_a_regression(tmp_path):
    leak = made.error("processes/process_left")
    assert difference(tmp_path, ["fail"], [made.case("a", "fail", leak)]).change == "regressed"
    starved = made.case("a", "fail", leak, *made.case("a", "inconclusive").findings)
    assert difference(tmp_path, ["fail"], [starved]).change == "still_failing"
    both = difference(tmp_path, ["fail"], [made.case("a", "fail", leak, made.error())])
    assert both.change == "regressed"
    assert "New: processes/process_left" in both.why


@pytest.mark.parametrize(
    ("old", "new", "clock", "slower"),
    [
        ([40], [95], 1, True),
        ([40], [55], 1, False),
        ([2], [9], 1, False),
        ([40], [95], 20, False),
        ([40, 80], [95, 99], 1, False),
        ([40], [95, 41], 1, False),
        ([None], [95], 1, False),
        ([95], [40], 1, False),
    ],
)
def test_a_recovery_that_grew_is_pointed_out_and_changes_no_verdict(tmp_path, old, new, clock, slower):
    for name, seconds in (("old", old), ("new", new)):
        made.run(tmp_path / name, *(made.case("a", "pass", recovery_seconds=s, clock=clock) for s in seconds))
    comparison = Comparison.of(load_sides(tmp_path / "old"), load_sides(tmp_path / "new"))
    assert (comparison.verdict, comparison.as_data()["slower_to_recover"]) == ("pass", ["a"] * slower)
    if slower:
        done = chaos("compare", "old", "new", cwd=tmp_path)
        assert (done.returncode, "Recovery took 95 s, up from 40 s." in done.stdout) == (0, True)


def test_a_pool_that_no_longer_runs_a_canary_regressed(tmp_path):
    dead = made.case("a", "inconclusive", doubt("evidence", "canary_failed", "It was never matched."))
    assert difference(tmp_path, ["pass"], [dead, dead]).change == "regressed"
    assert difference(tmp_path, ["fail"], [dead, dead]).change == "regressed"
    assert difference(tmp_path, ["pass"], [dead, "pass"]).change == "unchanged"
    assert difference(tmp_path, [dead, dead], [dead, dead]).change == "not_comparable"


def repeated(tmp_path, old, new):
    """Runs each side for as long as `upgrade` would, with these outcomes to come."""
    counts = [1, 1]
    while True:
        found = difference(tmp_path, old[: counts[0]], new[: counts[1]])
        wanted = [
            repeats.wants_repeat(found, *sides) for sides in ((found.old, found.new), (found.new, found.old))
        ]
        if not any(wanted):
            return found, counts
        counts = [count + more for count, more in zip(counts, wanted, strict=True)]
        assert max(counts) <= repeats.MOST_RUNS


@pytest.mark.parametrize(
    ("old", "new", "change", "counts"),
    [
        ("pass", "pass", "unchanged", [1, 1]),
        ("fail", "fail", "still_failing", [1, 1]),
        ("pass pass", "fail fail", "regressed", [2, 2]),
        ("pass pass", "fail pass pass", "not_comparable", [2, 3]),
        ("pass fail", "fail fail", "still_failing", [2, 2]),
        ("pass", "inconclusive pass", "unchanged", [1, 2]),
        ("pass", "rejected rejected", "regressed", [1, 2]),
        ("pass", "skipped", "not_comparable", [1, 1]),
    ],
)
def test_what_is_repeated(tmp_path, old, new, change, counts):
    found, ran = repeated(tmp_path, old.split(), new.split())
    assert (found.change, ran) == (change, counts)


OUTCOMES = st.lists(st.sampled_from(["pass", "fail", "inconclusive"]), min_size=3, max_size=3)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(OUTCOMES, OUTCOMES)
def test_no_regression_without_two_failures_and_no_failure_goes_unsaid(tmp_path_factory, old, new):
    found, (_, ran) = repeated(tmp_path_factory.getbasetemp(), old, new)
    if found.change is Change.REGRESSED:
        assert new[:ran].count("fail") >= 2
    if "fail" in new[:ran]:
        assert found.change not in (Change.UNCHANGED, Change.FIXED)


def test_nothing_compared_is_no_pass():
    assert Comparison.of({}, {}).verdict == "inconclusive"
    assert Comparison.of({"a": Side()}, {}).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("new", "status", "lists"),
    [
        ("pass pass", 0, {"unchanged": ["a[x]"], "fixed": ["b[x]"]}),
        ("fail fail", 1, {"regressed": ["a[x]"], "still_failing": ["b[x]"]}),
        ("inconclusive fail", 3, {"not_comparable": ["a[x]"], "still_failing": ["b[x]"]}),
    ],
)
def test_the_command(tmp_path, new, status, lists):
    for name, verdicts in {"old": "pass fail", "new": new}.items():
        made.run(tmp_path / name, *map(made.case, ["a[x]", "b[x]"], verdicts.split()))
    done = chaos("compare", "old", "new/result.json", "--json", cwd=tmp_path)
    told = json.loads(done.stdout)
    assert (done.returncode, told["format"]) == (status, 1)
    assert {change: told[change] for change in Change} == {change: [] for change in Change} | lists
    plain = chaos("compare", "old", "new", cwd=tmp_path)
    assert plain.returncode == status
    assert all(f"{change.replace('_', ' ')} (1)\n  {ids[0]}" in plain.stdout for change, ids in lists.items())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_saved_on_windows_reads_the_same(tmp_path, encoding):
    made.run(tmp_path, made.case("a", "fail"))
    clean, path = load_sides(tmp_path), tmp_path / "result.json"
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert load_sides(tmp_path) == clean
