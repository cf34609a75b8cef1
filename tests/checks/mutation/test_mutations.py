"""Passing evidence of every universe, damaged in one way, no longer passes."""

import shutil

import pytest

from chaos.checks.judge import judge
from chaos.model.evidence import Evidence
from chaos.model.findings import verdict_of
from tests.checks.logged import unpack
from tests.checks.mutation.copies import Copy, NotHere
from tests.checks.mutation.damage import DAMAGE, LEGAL

CASES = ("vanilla", "parallel", "dag", "scripts", "own_submit_file", "own_dag")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    unpack("passing.tar.xz", folder)
    return folder


def findings_after(damage, recorded, folder):
    """By case, where the damage can be done."""
    found = {}
    for case in CASES:
        copy = Copy(shutil.copytree(recorded / case, folder / case))
        try:
            damage(copy)
        except NotHere:
            continue
        found[case] = judge(copy.saved())
    assert found, "no case has anything to damage in this way"
    assert [
        one.summary for findings in found.values() for one in findings if one.code == "check_crashed"
    ] == []
    return found


def test_the_recorded_cases_pass_and_there_are_enough_kinds(recorded):
    assert [verdict_of(judge(Evidence.load(recorded / case))) for case in CASES] == ["pass"] * len(CASES)
    assert len(DAMAGE) >= 150


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_never_passes(recorded, tmp_path, kind):
    found = findings_after(DAMAGE[kind], recorded, tmp_path)
    assert [case for case, findings in found.items() if verdict_of(findings) == "pass"] == []


@pytest.mark.parametrize("reason", LEGAL)
def test_what_is_legal_still_passes(recorded, tmp_path, reason):
    found = findings_after(LEGAL[reason], recorded, tmp_path)
    assert {verdict_of(findings) for findings in found.values()} == {"pass"}
