"""The experiments that ship: each passes, each control passes, and each trigger fails for its own reason."""

import pytest

from chaos.engine.plan import plan
from tests.command import chaos, run

TRIGGERS = {
    "escaped_child": "processes/process_left",
    "suspend_lost_family": "processes/stopped_process_left",
    "multi_startd_procd": "daemons/procd_died",
    "dag_lost_event": "events/lost_end",
    "parallel_reconnect_assert": "daemons/assertion",
    "parallel_missing_node": "daemons/assertion",
    "suspended_without_shadow": "jobs/suspended_without_shadow",
    "history_crash_loop": "daemons/exception",
    "parallel_lost_starter": "daemons/parallel_shadow_assertion",
    "parallel_rank_session": "daemons/reconnect_refused",
    "parallel_fast_restart": "jobs/rerun",
    "parallel_evicted_rank": "jobs/wrong_output",
    "parallel_spool_left": "scratch/scratch_left",
    "reconnect_loses_output": "events/output_refused",
    "removal_ignored": "jobs/stuck",
    "master_orphans_job": "jobs/ran_twice_at_once",
    "parallel_missing_proc": "daemons/crash",
    "parallel_claim_kept": "allocations/claim_held",
    "parallel_dead_claim": "jobs/stuck",
    "shadow_without_address": "daemons/assertion",
    "frozen_slot": "allocations/cgroup_held",
    "inform_startd": "allocations/claim_held",
    "two_schedds": "daemons/two_active",
    "openmpi_hang": "jobs/stuck",
    "power_cut_empty_output": "jobs/output_lost",
    "power_cut_lost_events": "dag/node_ran_twice",
    "dag_stale_read": "dag/waits_for_gone_job",
    "dag_lost_end": "dag/waits_for_gone_job",
    "dag_runs_again": "dag/node_ran_twice",
    "queue_cut_short": "daemons/job_queue_cut_short",
    "claim_check_missed": "allocations/claim_held",
    "release_deadlock": "allocations/claim_held",
    "stale_runnable_list": "jobs/stuck",
    "v23/starter_exit_in_transfer": "daemons/assertion",
    "v23/reconnect_to_removed_job": "daemons/crash",
    "v25/parallel_idle_after_restart": "jobs/stuck",
    "v25/reconnect_match_dropped": "jobs/rerun",
}
FOLDERS = ("known_bugs", "known_bugs/v23", "known_bugs/v25")
ON_NEXT = TRIGGERS | {"parallel_fast_restart": "jobs/stuck"}
ABSENT = {
    "default": {name for name in TRIGGERS if name.startswith("v25/")},
    "next": {
        "suspended_without_shadow",
        "history_crash_loop",
        *(n for n in TRIGGERS if n.startswith("v23/")),
    },
}
IN_THE_LOGS = {
    "suspend_lost_family",
    "multi_startd_procd",
    "dag_lost_event",
    "parallel_reconnect_assert",
    "parallel_missing_node",
    "history_crash_loop",
    "parallel_lost_starter",
    "parallel_rank_session",
    "reconnect_loses_output",
}
QUICK = {
    ("default", "known_bugs/dag_lost_event[trigger]"),
    ("default", "known_bugs/history_crash_loop[trigger]"),
    ("next", "known_bugs/history_crash_loop[trigger]"),
    ("default", "restart_schedd[kill-vanilla]"),
}


def matrix(*selections):
    return [
        pytest.param(pool, case.id, marks=() if (pool, case.id) in QUICK else pytest.mark.matrix)
        for pool in ("default", "next")
        for case in plan(selections)
    ]


def loose_logs(ran):
    (case,) = ran.result["cases"]
    return chaos("check", ran.folder / case["evidence"] / "nodes", ran.folder / case["evidence"] / "jobs")


def test_each_known_bug_has_a_trigger_and_a_control():
    cases = {f"known_bugs/{name}[{case}]" for name in TRIGGERS for case in ("trigger", "control")}
    assert {case.id for case in plan(FOLDERS)} == cases


@pytest.mark.pool
@pytest.mark.parametrize(("pool", "case"), matrix("all", *(f"{one}[control]" for one in FOLDERS)))
def test_passes(tmp_path, pool, case):
    ran = run(tmp_path, case, "--pool", pool)
    assert ran.status == 0, ran.output
    if case == "restart_schedd[kill-vanilla]":
        assert ("accounting/impossible_ActivationDuration" in ran.findings("warning")) == (pool == "default")
    if case.startswith("baseline"):
        assert loose_logs(ran).returncode == 0


@pytest.mark.pool
@pytest.mark.parametrize(("pool", "case"), matrix(*(f"{one}[trigger]" for one in FOLDERS)))
def test_trigger(tmp_path, pool, case):
    name = case.removeprefix("known_bugs/").removesuffix("[trigger]")
    ran = run(tmp_path, case, "--pool", pool)
    if name in ABSENT[pool]:
        assert ran.status == 0, ran.output
        return
    assert ran.status == 1, ran.output
    assert (ON_NEXT if pool == "next" else TRIGGERS)[name] in ran.findings("error"), ran.output
    named = {finding["known_bug"] for finding in ran.result["cases"][0]["findings"]}
    assert f"known_bugs/{name}" in named or name == "parallel_fast_restart"  # it shows only as a rerun
    if name in IN_THE_LOGS:
        loose = loose_logs(ran)
        assert loose.returncode == 1
        assert f"known_bugs/{name}" in loose.stdout
