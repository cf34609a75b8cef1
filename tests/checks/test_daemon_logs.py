from dataclasses import replace

import pytest

from chaos.checks.guarantees.daemon_logs import check
from chaos.model.excuses import Effect, Excuse
from tests.checks.logged import DAG, evidence, outcome
from tests.logs import written as w

CRASH = {
    "SchedLog": w.banner("schedd", 31) + w.STACK_DUMP,
    "MasterLog": w.daemon("The SCHEDD (pid 31) died due to signal 11 (Segmentation fault)"),
}
SENT = Excuse(Effect.SIGNAL, node="ap", daemon="schedd", pid=31, signal=11)


@pytest.fixture
def findings(tmp_path):
    def run(logs, **more):
        return list(
            check(evidence(tmp_path, {f"nodes/ap/log/{name}": data for name, data in logs.items()}, **more))
        )

    return run


def test_a_crash_is_an_error_with_its_proof(findings):
    killed, crash = findings(CRASH)
    assert (killed.code, crash.code, crash.node, crash.timing) == ("daemon_killed", "crash", "ap", False)
    assert (crash.proofs[0].file, crash.proofs[0].line, crash.time) == (
        "nodes/ap/log/SchedLog",
        4,
        w.START + 10,
    )


def test_a_signal_excuses_that_death_and_nothing_else(findings):
    assert findings(CRASH, excuses=[SENT]) == []
    more = CRASH | {"SchedLog": CRASH["SchedLog"] + w.daemon(f"(pid:31) {w.ASSERTION}")}
    assert outcome(findings(more, excuses=[SENT])) == [("assertion", "error")]


@pytest.mark.parametrize(
    "other", [{"pid": 32}, {"signal": 9}, {"node": "ep1"}, {"daemon": "startd"}, {"start": w.START + 60}]
)
def test_another_signal_excuses_nothing(findings, other):
    assert len(findings(CRASH, excuses=[replace(SENT, **other)])) == 2


@pytest.mark.parametrize(
    ("daemon", "code"), [("shadow", "shadow_killed"), ("starter", "starter_killed"), ("procd", "procd_died")]
)
def test_each_parents_report_is_excused(findings, daemon, code):
    pid, signal = {"shadow": (90, 9), "starter": (50, 11), "procd": (20, 9)}[daemon]
    logs = {"StartLog": w.daemon(w.TROUBLE[code])}
    assert outcome(findings(logs)) == [(code, "error")]
    assert findings(logs, excuses=[Excuse(Effect.SIGNAL, "ap", daemon, pid=pid, signal=signal)]) == []


@pytest.mark.parametrize(("utc_offset", "left"), [(3600, 0), (0, 1)])
def test_a_message_is_excused_in_its_window_in_pool_time(findings, utc_offset, left):
    excuse = Excuse(
        Effect.MESSAGE, "ap", "startd", message="log_write_failed", start=w.START, end=w.START + 20
    )
    logs = {"MasterLog": w.daemon(w.TROUBLE["log_write_failed"], at=3610)}
    assert len(findings(logs, excuses=[excuse], utc_offset=utc_offset)) == left


def test_only_deaths_that_no_fault_explains_make_a_loop(findings):
    logs = {"MasterLog": w.daemon(*[w.TROUBLE["daemon_exit"]] * 3)}
    assert [(found.code, found.count) for found in findings(logs)] == [("daemon_exit", 3), ("crash_loop", 3)]
    assert findings(logs, excuses=[Excuse(Effect.MESSAGE, message="daemon_exit")]) == []


def test_a_lost_peer_is_no_error(findings):
    line = 'ERROR "Can no longer talk to condor_starter <127.0.0.1:9618>" at line 230 in file NTreceivers.cpp'
    assert outcome(findings({"ShadowLog": w.daemon(f"(1.0) (90): {line}")})) == [("lost_peer", "note")]


@pytest.mark.parametrize("master", [None, b""])
def test_a_node_without_a_master_log_is_a_doubt(findings, master):
    assert outcome(findings({"MasterLog": master})) == [("no_daemon_log", "doubt")]


@pytest.mark.parametrize(("job", "blamed"), [("1.0", 3), ("44.0", 0)])
def test_other_peoples_jobs_are_not_ours_on_a_shared_pool(findings, job, blamed):
    logs = {
        "ShadowLog": w.daemon(f"({job}) (90): {w.TROUBLE['event_not_written']}"),
        "SchedLog": w.daemon(
            f"Started shadow for job {job} on slot1, (shadow pid = 90)", w.TROUBLE["shadow_killed"]
        ),
        "StarterLog.slot1": w.daemon(
            f"(pid:50) Starting a VANILLA universe job with ID: {job}",
            f"(pid:50) {w.TROUBLE['procd_family_lost']}",
        ),
    }
    assert len(findings(logs, shared=True)) == blamed
    assert len(findings(logs)) == 3


def test_hive_failures_belong_to_profiles(findings):
    (found,) = findings(
        {"StarterLog.slot1": w.daemon(w.TROUBLE["hive_unload_failed"]).replace(b"\n", b"\r\n")}
    )
    assert found.signature == "profiles/hive_unload_failed"


def test_dagman_out_is_scanned(tmp_path):
    files = {DAG.dag.dagman_out: w.daemon(w.TROUBLE["dag_lost_track"])}
    (found,) = check(evidence(tmp_path, files, submission=DAG))
    assert (found.code, found.known_bug) == ("dag_lost_track", "known_bugs/dag_lost_event")


@pytest.mark.parametrize("header", [b"", b"2/19 21:20:10 "])
def test_a_failure_file_is_excused_though_it_has_no_year_or_no_time(findings, header):
    logs = {"dprintf_failure.STARTD": header + b"dprintf() had a fatal error in pid 40\nerrno: 28\n"}
    excuse = Excuse(
        Effect.MESSAGE, "ap", "startd", message="log_write_failed", start=w.START, end=w.START + 20
    )
    assert outcome(findings(logs)) == [("log_write_failed", "error")]
    assert findings(logs, excuses=[excuse]) == []


# From a run on 25.14.1, shortened.
UNCOMPOSED_EVENT = b"""\
12/25/26 10:57:22 (2.0) (152): Reconnect FAILED: Reconnect is not supported
12/25/26 10:57:22 (2.0) (152): JobReconnectFailedEvent::formatBody() called without startd_name\
12/25/26 10:57:22 (2.0) (152): WARNING: WriteUserLog::writeEvent user doWriteEvent() failed on normal log x
12/25/26 10:57:22 (2.0) (152): Unable to log ULOG_JOB_RECONNECT_FAILED event
"""
ESCALATION = b"""\
12/25/26 11:00:28 slot1_1[2.0]: starter (pid 64) is not responding to the request to hardkill its job.
12/25/26 11:00:30 slot1_1[2.0]: Could not read job ClassAd update from starter, assuming final_update
12/25/26 11:00:30 Starter pid 64 died on signal 9 (signal 9 (Killed))
"""


def test_a_reconnect_event_that_the_shadow_cannot_compose_is_no_lost_end(findings):
    assert outcome(findings({"ShadowLog": UNCOMPOSED_EVENT})) == [("minor_event_not_written", "warning")]


def test_a_starter_that_the_startd_killed_did_not_crash(findings):
    assert outcome(findings({"StartLog": ESCALATION})) == [("starter_slow_to_stop", "warning")]
    another = ESCALATION.replace(b"pid 64 died", b"pid 65 died")
    assert ("starter_killed", "error") in outcome(findings({"StartLog": another}))


def test_shadows_that_a_stopping_schedd_killed_did_not_crash(findings):
    log = (
        b"12/25/26 11:57:15 Sent signal 9 to <127.0.0.1:9618> [pid 142] for job 2.0\n"
        b"12/25/26 11:57:15 Shadow pid 142 died with signal 9 (Killed)\n"
    )
    assert outcome(findings({"SchedLog": log})) == []
    another = log.replace(b"pid 142 died", b"pid 143 died")
    assert outcome(findings({"SchedLog": another})) == [("shadow_killed", "error")]


def test_a_starter_whose_startd_died_as_it_began_has_only_lost_its_peer(findings):
    line = (
        'ERROR "FAILED TO SEND INITIAL KEEP ALIVE TO OUR PARENT <127.0.0.1:9618>" at line 226 in file a.cpp'
    )
    assert outcome(findings({"StarterLog.slot1_1": w.daemon(line)})) == [("lost_peer", "note")]
