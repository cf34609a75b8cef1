from chaos.engine.plan import plan
from chaos.model.findings import GUARANTEES, Proof, doubt
from chaos.report.console import ConsoleProgress, new_console, print_run
from chaos.report.files import write_reports
from chaos.workflows.nightly.accepted import Acceptance, accept
from tests.report import made

ADDRESS = "<10.0.0.7:9618?addrs=10.0.0.7-9618&alias=ep1.chaos.test&noUDP&sock=startd_41_9f3c>"


def test_a_failures_first_line_says_what_broke_and_its_proof_is_short(tmp_path, capsys):
    proof = Proof("nodes/ap/log/SchedLog", 7, f"Lost the claim on {ADDRESS} again")
    stuck = made.error("jobs/stuck", "job 2.0 is stuck.", node="ep1", proofs=(proof,), advice="Look.")
    case = made.case("a", "fail", doubt("evidence", "timers_expired", "Nothing moves."), stuck)
    print_run(new_console(), made.run(None, case), tmp_path)
    said = capsys.readouterr().out
    assert [line.strip() for line in said.strip().splitlines()[:5]] == [
        "FAIL a",
        "ep1: job 2.0 is stuck.  [jobs/stuck]",
        "nodes/ap/log/SchedLog:7  Lost the claim on <10.0.0.7:9618> again",
        "Look.",
        "unknown: Nothing moves.  [evidence/timers_expired]",
    ]
    assert not [sentence for sentence in GUARANTEES.values() if sentence in said]


def test_the_recovery_time_and_what_wasnt_tested_are_beside_the_verdict(tmp_path, capsys):
    gap = "Your cgroup limits weren't in force."
    result = made.run(
        tmp_path, *(made.case(name, "pass", recovery_seconds=41.6, not_tested=(gap,)) for name in "ab")
    )
    write_reports(tmp_path, result)
    print_run(new_console(), result, tmp_path, every_case=True)
    said, page = capsys.readouterr().out, (tmp_path / "report.html").read_text().replace("&#39;", "'")
    for text in (said, page):
        assert (text.count("recovered in 42 s"), text.count(gap)) == (2, 1)


def test_an_accepted_case_never_shows_as_a_failure(capsys):
    entry = Acceptance(case="*", findings=["jobs/stuck"], versions=["*"], reason="Known.")
    with ConsoleProgress(new_console(), judged=lambda case: accept(case, [entry])) as progress:
        progress.finished(plan(["baseline"])[0], made.case("a", "fail"))
    assert capsys.readouterr().out == "PASS a  Accepted: Known.\n"
