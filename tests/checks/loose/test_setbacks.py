"""The reasons of holds and exceptions are quoted, and loops and denials counted."""

import pytest

from chaos.model.findings import verdict_of
from tests.logs import written as w

BY_HAND, EXCEPTION = b"via condor_hold (by user chaos)", b"Can no longer talk to starter"


def held(cluster, reason, codes=(0, 1, 12, 13, 1, 5)):
    return w.log(w.life(cluster, codes)).replace(BY_HAND, reason.encode())


def said(findings, code):
    return [found.summary for found in findings if found.code == code]


@pytest.mark.parametrize("codes", [(0, 1, 12), (0, 1, 12, 9), (0, 1, 12, 13, 1, 5)])
def test_each_reason_of_a_hold_is_quoted_whatever_became_of_the_job(diagnose, codes):
    reasons = ["No file /data/1.bin here", "Over its memory limit", "No file /data/3.bin here"]
    findings = diagnose(b"".join(held(n, reason, codes) for n, reason in enumerate(reasons, 1)))
    assert said(findings, "job_was_held") == [
        "Job 1.0 was held, as were 1 more: No file /data/1.bin here.",
        "Job 2.0 was held: Over its memory limit.",
    ]


def test_a_hold_that_the_user_asked_for_is_no_news(diagnose):
    assert diagnose(w.log(w.life(1, (0, *[12, 13] * 9, 1, 5)))) == ()


def test_a_reason_in_json_is_quoted_without_its_secret(diagnose):
    log = w.log(w.life(1, (0, 1, 7, 1, 5)), "json")
    log = log.replace(b'"EventTypeNumber": 7,', b'"EventTypeNumber": 7, "Message": "bad token=PLANTED",')
    assert said(diagnose(log), "shadow_exception") == [
        "Job 1.0 had a shadow exception: bad token=[redacted]."
    ]


@pytest.mark.parametrize(("rounds", "loops"), [(2, 0), (9, 1)])
def test_a_job_that_keeps_losing_its_runs_is_in_a_loop(diagnose, rounds, loops):
    findings = diagnose(w.log(w.life(1, (0, *[1, 7, 1, 4] * rounds, 1, 5))))
    why = EXCEPTION.decode()
    assert said(findings, "shadow_exception") == [
        f"Job 1.0 had a shadow exception, {rounds} times in all: {why}."
    ]
    loop = f"Job 1.0 was set back 18 times (shadow exception: 9, evicted: 9). The reason: {why}."
    assert said(findings, "restart_loop") == [loop] * loops


def test_a_missing_wrapper_fails_and_its_loop_is_counted(diagnose):
    lines = (
        "Job 4.0 set to execute immediately",
        w.TROUBLE["wrapper_missing"],
        w.TROUBLE["job_start_failed"],
    )
    log = b"".join(w.banner("starter", 100 + n, at=n) + w.daemon(*lines, at=n) for n in range(27))
    findings = diagnose({"StarterLog.slot1_1": log})
    assert verdict_of(findings) == "fail"
    assert findings[0].summary.endswith("27 times: Cannot find/execute USER_JOB_WRAPPER file /site/wrap")
    assert said(findings, "restart_loop") == ["Job 4.0 failed to run 27 times."]


def test_denials_are_counted_by_command_and_name_their_hosts(diagnose):
    line = (
        "PERMISSION DENIED to condor@chaos.test from host 127.0.0.{} for command 0 (UPDATE_STARTD_AD), "
        "access level ADVERTISE_STARTD: reason: cached result"
    )
    log = b"".join(w.daemon(line.format(2 + n % 2), at=300 * n) for n in range(6))
    log += w.daemon("DC_AUTHENTICATE: required authentication of 127.0.0.9 failed: AUTHENTICATE:1003")
    findings = diagnose({"CollectorLog": log})
    assert [(found.severity, found.count, found.summary) for found in findings] == [
        (
            "warning",
            6,
            "The collector refused UPDATE_STARTD_AD from 127.0.0.2, 127.0.0.3, as condor@chaos.test "
            "at level ADVERTISE_STARTD, 6 times over 20 minutes.",
        ),
        ("warning", 1, "The collector refused 127.0.0.9, which couldn't authenticate."),
    ]
