import re

import pytest

from chaos.checks.known_bugs import recognise
from chaos.engine.discovery import known_experiments
from chaos.model.findings import Finding, Severity
from tests.checks.logged import DAG, ad, evidence
from tests.command import ROOT
from tests.logs import written as w

NO_PROCD = 'ERROR "unable to restart the ProcD after several tries" at line 713 in file proc_family_proxy.cpp'
ORPHANED = {
    "nodes/ap/log/StarterLog.slot1": w.daemon(
        "(pid:65) Job 2.0 set to execute immediately", f"(pid:65) {NO_PROCD}"
    )
}
NO_MACHINE = "Dedicated Scheduler:: couldn't find machine slot1@ep2 to reconnect to"
IN_PART = {
    "nodes/ap/log/SchedLog": w.daemon(
        NO_MACHINE, "DedicatedScheduler creating Allocations for reconnected job (2.*)"
    )
}


FULL_SPOOL = w.TROUBLE["job_queue_write_failed"]
TORN = "ERROR: failed to write job class ad to history file /var/spool/condor/history"


def started_twice(between):
    start = w.daemon("Started shadow for job 2.0 on slot1@ep1")
    return {"nodes/ap/log/SchedLog": start + w.daemon(between) + w.banner("schedd", 9) + start}


def test_every_bug_that_a_check_names_is_in_the_track_record():
    source = "".join(path.read_text() for path in (ROOT / "chaos").rglob("*.py"))
    record, experiments = (ROOT / "docs/known-bugs.md").read_text(), known_experiments()
    assert set(re.findall(r'"(known_bugs/[\w/]+)"', source)) <= experiments.keys()
    names = re.findall(r'"races/(\w+)"', source)
    names += [name.removeprefix("known_bugs/") for name in experiments if name.startswith("known_bugs/")]
    assert [name for name in names if f"| `{name}`" not in record] == []


@pytest.mark.parametrize(
    ("signature", "job", "files", "bug"),
    [
        ("jobs/ran_twice_at_once", "2.0", ORPHANED, "known_bugs/master_orphans_job"),
        ("jobs/ran_twice_at_once", "2.1", ORPHANED, None),
        ("jobs/failed", "2.0", ORPHANED, None),
        ("daemons/crash", None, IN_PART, "known_bugs/parallel_missing_proc"),
        ("daemons/crash", None, {"nodes/ap/log/SchedLog": w.daemon(NO_MACHINE)}, None),
        ("jobs/running_without_shadow", "2.0", IN_PART, "known_bugs/parallel_missing_node"),
        ("jobs/running_without_shadow", "2.0", {}, None),
        ("jobs/ran_twice_at_once", "2.0", started_twice(FULL_SPOOL), "races/start_not_recorded"),
        ("jobs/ran_twice_at_once", "2.0", started_twice("All is well"), None),
        ("events/not_in_history", "2.0", started_twice(TORN), "races/torn_history"),
        ("events/not_in_history", "2.0", started_twice(FULL_SPOOL), None),
        ("events/not_in_history", "2.1", started_twice(TORN), None),
        ("jobs/stuck", "2.0", {}, None),
        ("allocations/claim_held", None, {}, None),
        ("dag/no_end", "2.0", {}, None),
    ],
)
def test_an_error_is_named_only_where_the_logs_show_the_cause(tmp_path, signature, job, files, bug):
    check, code = signature.split("/")
    finding = Finding(check, Severity.ERROR, code, "The schedd or a job is in trouble.", job=job)
    (named,) = recognise([finding], evidence(tmp_path, files))
    assert (named.known_bug, named.severity) == (bug, Severity.ERROR)


RECONNECTED = "(2.0) (91): Reconnect SUCCESS: connection re-established"
REBUILT = "(pid:40) Rebuilt prioritized runnable job list in 0.001s."
UNMATCHED = "(pid:40) Match record (slot3@ep2.chaos.test <127.0.0.1:9618> for chaos, 2.0) deleted"


@pytest.mark.parametrize(
    ("status", "log", "lines", "bug"),
    [
        (3, "ShadowLog", [RECONNECTED], "known_bugs/removal_ignored"),
        (3, "ShadowLog", [RECONNECTED, "(2.0) (91): Requesting graceful removal of job."], None),
        (3, "ShadowLog", [RECONNECTED.replace("2.0", "2.1")], None),
        (1, "ShadowLog", [RECONNECTED], None),
        (1, "SchedLog", [REBUILT, UNMATCHED], "known_bugs/stale_runnable_list"),
        (
            1,
            "SchedLog",
            [REBUILT, "Shadow pid 91 for job 2.0 exited with status 102"],
            "known_bugs/stale_runnable_list",
        ),
        (1, "SchedLog", [UNMATCHED, REBUILT], None),
        (1, "SchedLog", [REBUILT, UNMATCHED.replace(" 2.0", " 12.0")], None),
        (2, "SchedLog", [REBUILT, UNMATCHED], None),
    ],
)
def test_a_stuck_job_is_named_by_its_state_and_its_own_lines(tmp_path, status, log, lines, bug):
    stuck = Finding("jobs", Severity.ERROR, "stuck", "", job="2.0")
    found = evidence(tmp_path, {f"nodes/ap/log/{log}": w.daemon(*lines)}, queue=(ad(2, JobStatus=status),))
    assert recognise([stuck], found)[0].known_bug == bug


DAGMAN_STARTS, ALL_DONE = "** condor_dagman (CONDOR_DAGMAN) STARTING UP", "All jobs Completed!"


@pytest.mark.parametrize(
    ("lines", "bug"),
    [
        ([ALL_DONE, DAGMAN_STARTS, ALL_DONE], "known_bugs/dag_runs_again"),
        ([ALL_DONE, DAGMAN_STARTS, "Running in RECOVERY mode... >>>", ALL_DONE], None),
        ([DAGMAN_STARTS, ALL_DONE], None),
    ],
)
def test_a_second_run_of_a_node_is_named_only_if_its_dag_had_finished(tmp_path, lines, bug):
    twice = Finding("dag", Severity.ERROR, "node_ran_twice", "")
    found = evidence(tmp_path, {"jobs/d.dagman.out": w.daemon(DAGMAN_STARTS, *lines)}, submission=DAG)
    assert recognise([twice], found)[0].known_bug == bug


REAPED = "In DedicatedScheduler::reaper pid 91 has status 27648", "Shadow pid 91 exited with status 108"
UNRELEASED = (*REAPED, "ERROR in releaseClaim(): canot connect to startd <127.0.0.1:9618>")


@pytest.mark.parametrize(
    ("universe", "lines", "bug"),
    [
        (11, 3 * UNRELEASED, "known_bugs/parallel_dead_claim"),
        (11, 2 * UNRELEASED, None),
        (11, 3 * UNRELEASED + REAPED, None),
        (5, 3 * UNRELEASED, None),
    ],
)
def test_a_dead_claim_is_named_only_while_shadows_keep_failing_on_it(tmp_path, universe, lines, bug):
    stuck = Finding("jobs", Severity.ERROR, "stuck", "", job="2.0")
    found = evidence(
        tmp_path, {"nodes/ap/log/SchedLog": w.daemon(*lines)}, queue=(ad(2, JobUniverse=universe),)
    )
    assert recognise([stuck], found)[0].known_bug == bug


@pytest.mark.parametrize(("job", "bug"), [({"DAGNodeName": "A"}, "known_bugs/a"), ({}, None)])
def test_a_dag_that_waits_for_a_stuck_node_names_its_bug(tmp_path, job, bug):
    stuck = Finding(
        "jobs", Severity.ERROR, "suspended_without_shadow", "", job="6.0", known_bug="known_bugs/a"
    )
    waiting = Finding("dag", Severity.ERROR, "no_end", "")
    assert recognise([stuck, waiting], evidence(tmp_path, {}, queue=(ad(6, **job),)))[1].known_bug == bug


GIVEN_UP = "slot1_1: Changing state and activity: Preempting/Vacating -> Owner/Idle"
UNCLAIMED = (
    GIVEN_UP,
    "slot1_1: State change: IS_OWNER is false",
    "slot1_1: Changing state: Owner -> Unclaimed",
)
DELETED = "slot1_1: Changing state: Unclaimed -> Delete", "slot1_1: Slot slot1_1 no longer needed, deleting"


@pytest.mark.parametrize("torn", [b"", b"12/31/26 17:46:00 slot1_1: State"])
@pytest.mark.parametrize(
    ("daemon", "signal", "lines", "bug"),
    [
        ("startd", 11, [GIVEN_UP], "races/exit_with_dynamic_slot"),
        ("startd", 11, UNCLAIMED, "races/exit_with_dynamic_slot"),
        (
            "startd",
            11,
            [*UNCLAIMED, DELETED[0], "Trying to update collector"],
            "races/exit_with_dynamic_slot",
        ),
        ("startd", 11, UNCLAIMED + DELETED, None),
        ("startd", 11, [GIVEN_UP.replace("slot1_1", "slot1")], None),
        ("startd", 9, [GIVEN_UP], None),
        ("shared_port", 11, [GIVEN_UP], None),
    ],
)
def test_a_startds_death_is_named_only_if_it_left_a_dynamic_slot(tmp_path, torn, daemon, signal, lines, bug):
    summary = f"The {daemon} died of a signal (signal {signal})."
    died = Finding("daemons", Severity.ERROR, "daemon_killed", summary, node="ap", daemon=daemon)
    log = w.daemon(*lines) + torn + w.banner("startd", 9)
    assert recognise([died], evidence(tmp_path, {"nodes/ap/log/StartLog": log}))[0].known_bug == bug
