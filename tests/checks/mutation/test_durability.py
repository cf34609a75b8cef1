"""An output that isn't whole, or a submission that has vanished, never passes."""

import shutil

import pytest

from chaos.checks.judge import judge
from chaos.model.findings import verdict_of
from tests.checks.logged import unpack
from tests.checks.mutation.copies import Copy

CASES = ("vanilla", "dag", "own_dag")
"""Each passed, after a cut of the access point's power."""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    unpack("power-cuts.tar.xz", folder)
    return folder


def measured(**numbers):
    def damage(copy):
        copy.case["outputs"][copy.output.relative_to(copy.folder).as_posix()] |= numbers

    return damage


def unmeasured(copy):
    copy.case["outputs"].clear()


def cut_took(name, kept=0, **more):
    def damage(copy):
        file = f"{copy.submission['folder']}/{name}"
        lost = {"path": f"/{file}", "size": 900, "kept": kept, "file": file, "use": "output", "lasting": True}
        copy.case["power_cuts"][0]["lost"].append(lost | more)

    return damage


def vanished(copy):
    copy.drop(5)
    copy.history.remove(copy.ad)


def vanished_without_a_trace(copy):
    copy.drop(*range(50))
    copy.history.remove(copy.ad)


def number_given_to_a_canary(copy):
    copy.drop(5)
    copy.ad["Iwd"] = f"/home/chaos/{copy.case['tag']}/canary-closing"


OURS = ("vanilla", "dag")
DAMAGE = {
    "hole_in_the_middle": (measured(padding=100), "output_not_whole", OURS),
    "start_missing": (measured(padding=24, size=90), "output_not_whole", OURS),
    "written_twice": (measured(padding=2048, size=2114), "output_not_whole", OURS),
    "cut_short_after_the_look_at_its_end": (measured(size=1030), "output_not_whole", OURS),
    "only_the_end_seen": (unmeasured, "output_unmeasured", OURS),
    "emptied_by_a_cut": (cut_took("table.dat"), "output_lost", CASES),
    "shortened_by_a_cut": (cut_took("results/table.dat", kept=512), "output_lost", CASES),
    "removed_by_a_cut": (cut_took("table.dat", kept=None), "output_lost", CASES),
    "vanished": (vanished, "submission_lost", CASES),
    "vanished_without_a_trace": (vanished_without_a_trace, "submission_lost", ("vanilla",)),
    "number_given_to_a_canary": (number_given_to_a_canary, "submission_lost", CASES),
}
LEGAL = {
    "Nothing was changed.": lambda copy: None,
    "The job's next run wrote the file again.": cut_took("table.dat", lasting=False),
    "Nothing needs DAGMan's submit file once it is queued.": cut_took("own.dag.condor.sub", use="other"),
}


def findings_after(damage, case, recorded, folder):
    copy = Copy(shutil.copytree(recorded / case, folder / case))
    damage(copy)
    return judge(copy.saved())


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind in DAMAGE for case in DAMAGE[kind][2]])
def test_damage_never_passes(recorded, tmp_path, kind, case):
    damage, code, _ = DAMAGE[kind]
    findings = findings_after(damage, case, recorded, tmp_path)
    assert verdict_of(findings) != "pass"
    assert f"jobs/{code}" in {one.signature for one in findings}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("reason", LEGAL)
def test_what_is_legal_still_passes(recorded, tmp_path, reason, case):
    assert verdict_of(findings_after(LEGAL[reason], case, recorded, tmp_path)) == "pass"


def no_cut(copy):
    copy.case["power_cuts"] = []


def read_on(copy):
    copy.edit(copy.dag["dagman_out"], lambda text: f"{text}12/27/26 14:09:00 Event: ULOG_GENERIC\n")


def opened_again(copy):
    copy.edit("nodes/ap/log/ShadowLog", lambda text: text.replace("failed to open file", "opened"))


WITHOUT_ITS_CAUSE = {
    "power_cut_empty_output": no_cut,
    "power_cut_lost_events": no_cut,
    "dag_stale_read": read_on,
    "dag_lost_end": opened_again,
}


@pytest.mark.parametrize("bug", WITHOUT_ITS_CAUSE)
def test_a_bug_is_named_only_on_evidence_of_its_cause(recorded, tmp_path, bug):
    findings = findings_after(lambda copy: None, bug, recorded, tmp_path / "as_recorded")
    assert {one.known_bug for one in findings if one.severity == "error"} == {f"known_bugs/{bug}"}
    findings = findings_after(WITHOUT_ITS_CAUSE[bug], bug, recorded, tmp_path / "without")
    assert verdict_of(findings) == "fail"
    assert f"known_bugs/{bug}" not in {one.known_bug for one in findings}
