"""A claim that stays because the fast clock outran the schedd is no failure. Any other is."""

from dataclasses import replace

import pytest

from chaos.checks.judge import judge
from chaos.checks.known_bugs import recognise
from chaos.checks.rules.lag import allow_for_lag
from chaos.model.case import FaultRecord, NodeRecord, Role
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity, verdict_of
from tests.checks.logged import ad, evidence, unpack
from tests.logs import written as w

HELD = Finding("allocations", Severity.ERROR, "claim_held", "slot3@ep1 is Claimed/Idle")
RELEASE = "(pid:59) Resource slot4@ep1 has been unused for 30 seconds, limit is 30, releasing"
UNREAD = (
    "condor_read(): timeout reading 5 bytes from <127.0.0.1:34873>.",
    "IO: Failed to read packet header",
    "Can't read ClaimId",
)


def job_end(seconds):
    reaped = w.daemon("(pid:59) In DedicatedScheduler::reaper pid 427 has status 25600", at=10)
    return reaped + w.daemon("(pid:59) DedicatedScheduler::deallocMatchRec(9.0)", at=10 + seconds)


def verdict_on(folder, sched_log, *, clock=10, start_log=None, fault=(0, None)):
    """`fault` is when one began and ended."""
    files = {"nodes/ap/log/SchedLog": sched_log, "nodes/ep1/log/StartLog": start_log}
    recorded = evidence(folder, files, clock=clock, lag=0)
    start, end = (None if time is None else w.START + time for time in fault)
    case = replace(
        recorded.case,
        nodes=(*recorded.case.nodes, NodeRecord("ep1", (Role.EXECUTE,))),
        faults=(FaultRecord(0, "freeze_daemon", "", start=start, end=end),),
    )
    return verdict_of(allow_for_lag([HELD], replace(recorded, case=case)))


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
        (job_end(1) + w.daemon("(pid:59) ERROR in releaseClaim(): canot connect", at=61), 10, "fail"),
        (b"", 10, "fail"),
    ],
)
def test_a_missed_check_under_a_fault(tmp_path, log, clock, verdict):
    assert verdict_on(tmp_path, log, clock=clock) == verdict


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ((5, 15), "fail"),
        ((15, 20), "fail"),
        ((2, 8), "inconclusive"),
        ((40, None), "inconclusive"),
        ((None, None), "inconclusive"),
    ],
)
def test_a_long_delay_counts_only_while_a_fault_was_in_force(tmp_path, fault, verdict):
    assert verdict_on(tmp_path, job_end(23), fault=fault) == verdict


@pytest.mark.parametrize(
    ("timeout", "clock", "verdict"), [(30, 10, "fail"), (31, 60, "fail"), (5, 10, "inconclusive")]
)
def test_a_deadlock_counts_only_if_it_caused_the_delay(tmp_path, timeout, clock, verdict):
    unread = w.daemon(*UNREAD, at=timeout)
    assert verdict_on(tmp_path, job_end(20), clock=clock, start_log=unread, fault=(None, None)) == verdict


def test_a_recorded_deadlock_is_a_failure_and_is_named(tmp_path):
    unpack("release-deadlock.tar.xz", tmp_path)
    folder = tmp_path / "release_deadlock"
    errors = [found for found in judge(Evidence.load(folder)) if found.severity is Severity.ERROR]
    assert [(found.signature, found.node, found.known_bug) for found in errors] == [
        ("allocations/claim_held", "ep1", "known_bugs/release_deadlock")
    ]

    log = folder / "nodes/ep1/log/StartLog"
    log.write_bytes(log.read_bytes().replace(b"timeout reading", b"x" * 15))
    assert verdict_of(judge(Evidence.load(folder))) == "inconclusive"


KEPT = {"Name": "slot1@ep1", "Machine": "ep1", "State": "Claimed", "Activity": "Idle", "Cpus": 1}
CANARY = Finding("daemons", Severity.ERROR, "canary_failed", "the canary was never matched")
STUCK = Finding("jobs", Severity.ERROR, "stuck", "job 2.0 is still idle", job="2.0")
NO_END = Finding("dag", Severity.ERROR, "no_end", "DAGMan hasn't ended")
IDLE = ad(2, JobStatus=1, JobUniverse=5)


def after_a_missed_check(folder, slots, queue, clock):
    recorded = evidence(folder, {"nodes/ap/log/SchedLog": job_end(3)}, queue=queue, clock=clock, lag=0)
    return replace(recorded, after=replace(recorded.after, slots=slots))


@pytest.mark.parametrize(
    ("findings", "slots", "queue", "verdict"),
    [
        ([HELD, CANARY], [KEPT], [], "inconclusive"),
        ([HELD, CANARY], [KEPT, KEPT | {"State": "Unclaimed", "Cpus": 0}], [], "inconclusive"),
        ([HELD, CANARY], [KEPT, KEPT | {"State": "Unclaimed"}], [], "fail"),
        ([CANARY], [KEPT], [], "fail"),
        ([STUCK], [KEPT], [IDLE], "inconclusive"),
        ([STUCK], [KEPT, KEPT | {"Activity": "Busy"}], [IDLE], "fail"),
        ([STUCK], [], [IDLE], "fail"),
        ([STUCK], [KEPT], [IDLE | {"JobUniverse": 11}], "fail"),
        ([STUCK], [KEPT], [IDLE | {"JobStatus": 3}], "fail"),
        ([STUCK, NO_END], [KEPT], [IDLE | {"DAGNodeName": "A"}], "inconclusive"),
        ([STUCK, NO_END], [KEPT], [IDLE], "fail"),
    ],
)
def test_what_only_waits_for_the_kept_slots_shares_their_doubt(tmp_path, findings, slots, queue, verdict):
    fast, real = (after_a_missed_check(tmp_path, slots, queue, clock) for clock in (10, 1))
    assert verdict_of(allow_for_lag(findings, fast)) == verdict
    assert verdict_of(allow_for_lag(findings, real)) == "fail"


@pytest.mark.parametrize(
    ("state", "bug"), [("Claimed", "known_bugs/claim_check_missed"), ("Unclaimed", None)]
)
def test_a_canary_that_finds_every_slot_kept_names_their_bug(tmp_path, state, bug):
    recorded = after_a_missed_check(tmp_path, [KEPT, KEPT | {"State": state}], [], 1)
    assert recognise([HELD, CANARY], recorded)[1].known_bug == bug
