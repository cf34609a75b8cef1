"""A claim that stays because the fast clock outran the schedd is no failure. Any other is."""

import pytest

from chaos.checks.judge import judge
from chaos.checks.lag import allow_for_lag
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity, verdict_of
from tests.checks.logged import evidence, unpack
from tests.logs import written as w

HELD = Finding("allocations", Severity.ERROR, "claim_held", "slot3@ep1 is Claimed/Idle")
RELEASE = "(pid:59) Resource slot4@ep1 has been unused for 30 seconds, limit is 30, releasing"


def job_end(seconds):
    reaped = w.daemon("(pid:59) In DedicatedScheduler::reaper pid 427 has status 25600", at=10)
    return reaped + w.daemon("(pid:59) DedicatedScheduler::deallocMatchRec(9.0)", at=10 + seconds)


@pytest.mark.parametrize(
    ("log", "clock", "verdict"),
    [
        (job_end(0), 10, "fail"),
        (job_end(1), 10, "inconclusive"),
        (job_end(19), 10, "inconclusive"),
        (job_end(20), 10, "fail"),
        (job_end(1), 1, "fail"),
        (job_end(4) + w.daemon(RELEASE, at=44), 10, "fail"),
        (job_end(4) + w.daemon(RELEASE, at=14), 10, "inconclusive"),  # an older claim, in the same look
        (b"", 10, "fail"),
    ],
)
def test_a_missed_check(tmp_path, log, clock, verdict):
    recorded = evidence(tmp_path, {"nodes/ap/log/SchedLog": log}, clock=clock, lag=0)
    assert verdict_of(allow_for_lag([HELD], recorded)) == verdict


def test_a_claim_that_a_deadlock_left_is_a_failure_on_a_fast_clock_too(tmp_path):
    unpack("release-deadlock.tar.xz", tmp_path)
    folder = tmp_path / "release_deadlock"

    def errors():
        findings = judge(Evidence.load(folder))
        return [(f.signature, f.node, f.known_bug) for f in findings if f.severity is Severity.ERROR]

    assert errors() == [("allocations/claim_held", "ep1", "races/release_deadlock")]

    log = folder / "nodes/ep1/log/StartLog"
    log.write_bytes(log.read_bytes().replace(b"timeout reading", b"x" * 15))
    assert errors() == [("allocations/claim_held", "ep1", "races/claim_check_missed")]
