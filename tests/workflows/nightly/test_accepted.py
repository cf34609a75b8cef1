import pytest

from chaos.model.errors import InputError
from chaos.model.findings import doubt
from chaos.workflows.nightly import accepted
from tests.report import made

ENTRY = """
[[accept]]
case = "kill_execute[dag]"
findings = ["jobs/stuck"]
versions = ["23.*"]
reason = "Behoben in 25, schön"
"""
STUCK, LEAK = made.error("jobs/stuck"), made.error("processes/process_left")


def load(tmp_path, text=ENTRY, **options):
    (tmp_path / "accepted.toml").write_text(text, **{"encoding": "utf-8"} | options)
    return accepted.load_accepted(tmp_path / "accepted.toml")


@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        (made.case("kill_execute[dag]", "fail", STUCK), "pass"),
        (made.case("kill_execute[dag]", "fail", STUCK, doubt("evidence", "timers_expired", "")), "pass"),
        (
            made.case("kill_execute[dag]", "fail", STUCK, doubt("evidence", "fault_missed", "")),
            "inconclusive",
        ),
        (
            made.case("kill_execute[dag]", "inconclusive", doubt("evidence", "timers_expired", "")),
            "inconclusive",
        ),
        (made.case("kill_execute[dag]", "fail", STUCK, LEAK), "fail"),
        (made.case("kill_executed", "fail", STUCK), "fail"),
        (made.case("kill_execute[dag]", "fail", STUCK, condor_versions=("25.14.1",)), "fail"),
        (made.case("kill_execute[dag]", "fail", STUCK, condor_versions=("23.9.6", "25.14.1")), "fail"),
        (made.case("kill_execute[dag]", "fail", STUCK, condor_versions=()), "fail"),
    ],
)
def test_an_entry_excuses_its_own_finding_and_nothing_else(tmp_path, case, verdict):
    assert accepted.apply(made.run(None, case), load(tmp_path)).verdict == verdict


@pytest.mark.parametrize(
    ("cases", "stale"),
    [
        ([made.case("kill_execute[dag]", "pass")], True),
        ([made.case("kill_execute[dag]", "fail", LEAK)], True),
        ([made.case("kill_execute[dag]", "pass"), made.case("kill_execute[vanilla]", "fail", STUCK)], False),
        ([made.case("kill_execute[dag]", "pass"), made.case("kill_execute[vanilla]", "inconclusive")], False),
        ([made.case("kill_execute[dag]", "pass", condor_versions=("25.14.1",))], False),
        ([made.case("baseline[dag]", "pass")], False),
    ],
)
def test_an_entry_is_stale_only_if_its_cases_were_judged_without_it(tmp_path, cases, stale):
    entries = load(tmp_path, ENTRY.replace("[dag]", "[*]"))
    assert [one.finding for one in accepted.stale(made.run(None, *cases), entries)] == ["jobs/stuck"] * stale


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    assert load(tmp_path, encoding=encoding, newline="\r\n") == load(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[[accept]]", "[accept]", "in double brackets"),
        ("[[accept]]", "[[accepted]]", "Did you mean 'accept'?"),
        ("[[accept]]", "format = 2\n[[accept]]", "Upgrade htcondor-chaos"),
        ("[[accept]]", "[[accept]", "not valid TOML"),
        ("findings", "finding", "number 1: unknown key 'finding'. Did you mean 'findings'?"),
        ("reason =", "# reason =", "has no 'reason'"),
        ("Behoben in 25, schön", " ", "reason: String should have at least 1 character"),
        ('["23.*"]', "[23.9]", 'Write it as ["23.9.6", "25.*"]'),
        ("jobs/stuck", "stuck", "as check/code"),
        ("jobs/stuck", "job/stuck", "Did you mean 'jobs'?"),
        ("jobs/stuck", "evidence/starved", "can't be accepted"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=r"accepted\.toml") as refusal:
        load(tmp_path, ENTRY.replace(old, new))
    assert message in str(refusal.value)
