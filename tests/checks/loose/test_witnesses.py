import pytest

from chaos.model.findings import verdict_of
from tests.logs import written as w

OPEN = w.life(1, (0, 1, 6), node="A")
SAYS_GONE = {
    "schedd": w.daemon(w.SHADOW_EXIT),
    "recycled shadow": w.daemon("Shadow pid 90 for job 1.0 reports job exit reason 100."),
    "shadow": w.daemon("(1.0) (90): Job 1.0 terminated: exited with status 0"),
    "dagman": w.dagman_out(OPEN, 1),
    **w.HISTORIES,
}


def signatures(findings):
    return [found.signature for found in findings if found.severity == "error"]


@pytest.mark.parametrize("form", w.FORMS)
@pytest.mark.parametrize("witness", SAYS_GONE)
def test_a_job_with_no_end_is_lost_once_anyone_says_it_is_gone(diagnose, form, witness):
    lost = diagnose({"a": w.log(OPEN, form), "b": SAYS_GONE[witness]})[0]
    assert (lost.code, lost.job, lost.known_bug) == ("lost_end", "1.0", None)
    assert [proof.file[-1] for proof in lost.proofs] == ["a", "b"]


@pytest.mark.parametrize(
    "other",
    [
        w.daemon(w.SHADOW_EXIT, at=-3600),
        w.daemon(w.SHADOW_EXIT, at=200 * 86400),
        w.daemon(w.SHADOW_EXIT.replace("100", "107")),
        w.daemon(w.SHADOW_EXIT.replace("1.0", "11.0")),
        w.dagman_out(OPEN, 3),
        w.log(w.life(1)),
    ],
    ids=["earlier", "months later", "requeued", "another job", "dagman restarts", "a later copy"],
)
def test_what_is_no_witness_leaves_the_job_open(diagnose, other):
    assert verdict_of(diagnose({"a": w.log(OPEN), "b": other})) == "inconclusive"


def test_the_user_is_a_witness(diagnose):
    assert signatures(diagnose(w.log(OPEN), finished=True)) == ["events/lost_end"]


def test_a_witness_is_matched_over_new_year(diagnose):
    log = b"000 (001.000.000) 12/31 23:59:00 Job submitted from host: <127.0.0.1:1>\n...\n"
    schedd = f"01/01/11 00:01:00 {w.SHADOW_EXIT}\n".encode()
    assert signatures(diagnose({"job.log": log, "SchedLog": schedd})) == ["events/lost_end"]


def test_a_mail_with_prose_and_several_wrapped_logs(diagnose):
    mail = (
        b"Hello,\n\nmy DAG hangs. The node's log has:\n\n"
        + w.quoted(w.log(OPEN, "yearless").replace(b"...\n", b""))
        + b"\nbut the schedd says\n\n"
        + w.quoted(w.quoted(w.daemon(w.SHADOW_EXIT), 60))
        + b"\nAny idea?\n"
    )
    assert signatures(diagnose({"mail.eml": mail})) == ["events/lost_end"]


def test_a_quoted_excerpt_without_separators_passes(diagnose):
    assert diagnose(w.quoted(w.log(w.life(1)).replace(b"...\n", b""))) == ()


def test_a_hung_dag(diagnose):
    files = {"d.nodes.log": w.log(OPEN), "d.dagman.out": w.dagman_out(OPEN, None)}
    assert verdict_of(diagnose(files)) == "inconclusive"
    assert signatures(diagnose({"node.log": w.log(w.life(1))}))[0] == "events/lost_end"
    assert signatures(diagnose({"SchedLog": SAYS_GONE["schedd"]})) == [
        "events/lost_end",
        "dag/waits_for_gone_job",
    ]


def test_a_dag_that_has_yet_to_read_an_end_is_not_hung(diagnose):
    files = {"d.nodes.log": w.log(w.life(1)), "d.dagman.out": w.dagman_out(OPEN, None, at=4)}
    assert verdict_of(diagnose(files | {"SchedLog": SAYS_GONE["schedd"]})) == "inconclusive"


def test_the_end_of_the_dagman_job_is_a_witness(diagnose):
    files = {"d.nodes.log": w.log(OPEN), "d.dagman.log": w.log(w.life(9, at=50))}
    assert signatures(diagnose(files)) == ["events/lost_end"]


def test_a_dag_that_failed_on_its_own_nodes_is_a_note(diagnose):
    events = w.life(1, exit=1)
    findings = diagnose({"d.nodes.log": w.log(events), "d.dagman.out": w.dagman_out(events, 1)})
    assert {(found.code, found.severity) for found in findings} == {
        ("job_failed", "note"),
        ("dag_failed", "note"),
    }


@pytest.mark.parametrize("names", [("EventLog.old", "EventLog"), ("EventLog.2", "EventLog.1"), ("z", "a")])
@pytest.mark.parametrize(
    ("before", "after", "sequence", "verdict"),
    [((0, 1), (5,), 2, "pass"), ((0, 1, 5), (1, 5), 2, "fail"), ((0, 1), (5,), 3, "inconclusive")],
)
def test_a_rotated_log_is_one_log(diagnose, names, before, after, sequence, verdict):
    older = w.global_header(1, size=900) + w.log(w.life(1, before))
    newer = w.global_header(sequence) + w.log(w.life(1, after, at=5))
    assert verdict_of(diagnose(dict(zip(names, (older, newer), strict=True)), finished=True)) == verdict


def test_a_job_may_end_in_the_newer_file_that_was_not_given(diagnose):
    files = {"EventLog.old": w.global_header(1) + w.log(OPEN), "SchedLog": SAYS_GONE["schedd"]}
    assert verdict_of(diagnose(files)) == "inconclusive"


def test_repeated_crashes_are_one_finding_and_a_loop(diagnose):
    crashes = b"".join(w.banner("schedd", 30 + n) + w.daemon(w.ASSERTION, at=n) for n in range(4))
    assert [(f.code, f.count, f.known_bug) for f in diagnose({"SchedLog": crashes})] == [
        ("assertion", 4, "known_bugs/parallel_reconnect_assert"),
        ("crash_loop", 4, "known_bugs/parallel_reconnect_assert"),
    ]


def test_deaths_days_apart_are_no_loop(diagnose):
    deaths = b"".join(w.daemon(w.TROUBLE["daemon_exit"], at=day * 86400) for day in range(4))
    assert signatures(diagnose({"MasterLog": deaths})) == ["daemons/daemon_exit"]


def test_findings_hold_no_secret_and_no_terminal_code(diagnose):
    line = f'ERROR "bad \x1b[2J {w.SECRETS["old claim"]}" at line 1 in file a.cpp'
    (found,) = diagnose({"StartLog": w.daemon(line)})
    assert w.KEY not in repr(found)
    assert (found.summary + found.proofs[0].text).isprintable()
