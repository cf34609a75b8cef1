"""Recorded runs that look like failures and are none. Each stays a failure once its reason is taken away."""

import signal
from dataclasses import replace
from types import SimpleNamespace

import pytest

from chaos.checks.account import Account
from chaos.checks.guarantees import daemon_logs
from chaos.checks.judge import judge
from chaos.faults import KillDaemon
from chaos.faults.base import Target
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect, Excuse
from chaos.model.findings import Severity, verdict_of
from tests.checks.logged import evidence, unpack
from tests.logs import written as w


@pytest.fixture
def recorded(tmp_path):
    unpack("legal-outcomes.tar.xz", tmp_path)
    return lambda name: Evidence.load(tmp_path / name)


def errors(findings):
    return {found.signature for found in findings if found.severity is Severity.ERROR}


def test_a_dagman_that_is_started_again_from_its_rescue_file_empties_its_log(recorded):
    rescued = recorded("rescued_dag")
    assert verdict_of(judge(rescued)) == "pass"

    failed = tuple(
        ad | {"ExitCode": 1} if ad.get("DAGNodeName") == "node0" else ad for ad in rescued.job_history
    )
    assert {"dag/child_before_parent", "dag/node_forgotten"} <= errors(
        judge(replace(rescued, job_history=failed))
    )

    out = rescued.folder / "jobs/dag/workload.dag.dagman.out"
    out.write_bytes(out.read_bytes().replace(b"truncating log file", b"*" * 19))
    assert "events/no_events" in errors(judge(rescued))


def test_the_order_of_rescued_nodes_is_read_from_the_log_of_their_jobs(recorded):
    rescued = recorded("rescued_dag")
    log = rescued.folder / "jobs/dag/events.log"
    events = log.read_text().split("...\n")
    (end,) = (n for n, event in enumerate(events) if event.startswith("005 (86086."))
    assert events[end + 1].startswith("000 (86087.")
    events[end], events[end + 1] = events[end + 1], events[end]
    log.write_text("...\n".join(events))
    assert errors(judge(rescued)) == {"dag/child_before_parent"}


def test_a_dagman_that_got_sigsegv_is_not_started_again(recorded):
    crashed = recorded("crashed_dagman")
    assert verdict_of(judge(crashed)) == "pass"

    (fault,) = crashed.case.faults
    rest = tuple(excuse for excuse in fault.excuses if excuse.effect is not Effect.JOB_FAILURE)
    unexcused = replace(crashed, case=replace(crashed.case, faults=(replace(fault, excuses=rest),)))
    assert {"jobs/failed", "jobs/removed", "dag/no_end"} <= errors(judge(unexcused))


def test_a_parallel_job_may_log_its_removal_under_a_later_proc(recorded):
    removed = recorded("removed_parallel_job")
    assert verdict_of(judge(removed)) == "pass"

    first, *others = removed.case.faults
    unexcused = replace(removed.case, faults=(replace(first, excuses=()), *others))
    jobs = {
        found.job: found.count for found in judge(replace(removed, case=unexcused)) if found.code == "removed"
    }
    assert "704967.0" in jobs


def test_a_job_that_fits_no_slot_is_not_stuck(recorded):
    unfit = recorded("fits_no_slot")
    assert verdict_of(judge(unfit)) == "inconclusive"

    for change in ({"LastRejMatchReason": ""}, {"NumShadowStarts": 1}):
        queue = tuple(ad | change for ad in unfit.after.queue)
        assert errors(judge(replace(unfit, after=replace(unfit.after, queue=queue)))) == {"jobs/stuck"}


@pytest.mark.parametrize(
    ("daemon", "at", "excused"), [("schedd", 200, True), ("schedd", 400, False), ("shadow", 200, False)]
)
def test_a_shadow_that_outlived_its_schedd_gives_up_on_it(tmp_path, daemon, at, excused):
    node = SimpleNamespace(name="ap")
    target = Target(None, node, "step", [], None, start=w.START, end=w.START + 45)
    line = (
        "(3.0) (151): Maximum number of job cleanup retry attempts (SHADOW_MAX_JOB_CLEANUP_RETRIES=5) "
        "reached; Forcing job requeue!"
    )
    excuses = KillDaemon(daemon).death_excuses(target, signal.SIGKILL)
    found = daemon_logs.check(
        evidence(tmp_path, {"nodes/ap/log/ShadowLog": w.daemon(line, at=at)}, excuses=excuses)
    )
    assert errors(found) == (set() if excused else {"daemons/forced_requeue"})


@pytest.mark.parametrize(("pid", "expected"), [(192, set()), (193, {"daemons/shadow_killed"})])
def test_a_shadow_may_crash_after_an_assertion_that_cost_nothing(tmp_path, pid, expected):
    files = {
        "nodes/ap/log/ShadowLog": w.daemon(f"(3.0) (192): {w.TROUBLE['parallel_shadow_assertion']}"),
        "nodes/ap/log/SchedLog": w.daemon(
            f"(pid:45) Shadow pid {pid} died with signal 11 (Segmentation fault)"
        ),
    }
    rerun = Excuse(Effect.RERUN, job="3.0")
    assert errors(daemon_logs.check(evidence(tmp_path, files, excuses=[rerun]))) == expected


def test_a_start_that_was_never_logged_doesnt_take_the_event_of_the_next(tmp_path):
    """The shadow was killed at its first event, and the job ran again on that node three seconds later."""
    unpack("unlogged.tar.xz", tmp_path)
    found = Evidence.load(tmp_path / "unlogged_start")
    (job,) = (job for job in Account.of(found).jobs if job.name == "3.0")
    assert [run.outcome for run in job.runs] == ["lost", "completed"]
    assert verdict_of(judge(found)) == "pass"


def test_a_rank_that_dies_before_its_first_event_explains_the_next_run(tmp_path):
    unpack("unlogged.tar.xz", tmp_path)
    folder = tmp_path / "unlogged_rank"
    assert verdict_of(judge(Evidence.load(folder))) == "pass"

    log = folder / "nodes/ap/log/ShadowLog"
    log.write_bytes(log.read_bytes().replace(b"Request to run on slot1@ep1", b"Something else on ep1"))
    assert errors(judge(Evidence.load(folder))) == {"jobs/unexplained_rerun"}
