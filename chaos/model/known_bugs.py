"""The table of known bugs, each with the evidence of its cause. A name never changes a verdict."""

import re
from dataclasses import replace
from typing import NamedTuple

from chaos.model.findings import Finding


class Bug(NamedTuple):
    name: str
    codes: tuple[str, ...]
    cause: bytes | str
    """A pattern in the daemon's own message, or the function of a checks/rules/*_signs.py that finds it."""


NO_ADDRESS = b"Failed to insert MyAddress"
SECOND_PROCD = rb"with status 256\b"
"""Another procd has its pipe. The status is as `wait` gives it."""
_ORPHAN = ("ran_twice_at_once", "process_left")
_CRASH = ("crash", "daemon_killed", "crash_loop")
_PROCD = ("procd_family_lost", "procd_register_failed", "procd_failed")
_NO_SHADOW = ("running_without_shadow",)
_SECOND_RUN = ("ran_twice_at_once", "rerun", "unexplained_rerun", "lost_to_upgrade")
_LOST_EVENT = ("no_events", "no_end", "lost_end", "waits_for_gone_job", "run_not_logged", "submit_lost")
_TWO_PROCDS = "known_bugs/multi_startd_procd"
_NO_ADDRESS = "known_bugs/shadow_without_address"
_LOST_FAMILY = "known_bugs/suspend_lost_family"
_DAG_LOST_EVENT = "known_bugs/dag_lost_event"

# ruff: noqa: E501
# fmt: off
BUGS = (
    Bug("known_bugs/parallel_reconnect_assert", ("assertion",), rb"allocations->insert|\(success\).*dedicated_scheduler"),
    Bug("known_bugs/parallel_missing_node", ("assertion",), rb"all_matches->insert|\(success1\).*dedicated_scheduler"),
    Bug("known_bugs/v23/starter_exit_in_transfer", ("assertion",), rb"\(daemonCore\).*file_transfer"),
    Bug(_NO_ADDRESS, ("assertion",), rb"\(job_updater\).*baseshadow|\(mysocket\).*file_transfer"),
    Bug(_NO_ADDRESS, ("exception",), NO_ADDRESS),
    Bug("known_bugs/parallel_missing_proc", ("crash",), b"DedicatedScheduler::spawnJobs"),
    Bug("races/duplicate_claim", ("crash",), b"Scheduler::makeReconnectRecords"),
    Bug("known_bugs/v23/reconnect_to_removed_job", ("crash",), b"DedicatedScheduler::checkReconnectQueue"),
    Bug("known_bugs/master_orphans_job", ("crash",), b"ProcFamilyClient::"),
    Bug("known_bugs/history_crash_loop", ("exception",), rb"\(File exists\) opening per-job history file"),
    Bug("known_bugs/queue_cut_short", ("job_queue_cut_short",), b""),
    Bug("known_bugs/parallel_rank_session", ("reconnect_refused",), b""),
    Bug("known_bugs/parallel_lost_starter", ("parallel_shadow_assertion",), b""),
    Bug("known_bugs/reconnect_loses_output", ("output_refused",), b""),
    Bug(_TWO_PROCDS, ("procd_register_failed",), b""),
    Bug(_TWO_PROCDS, ("procd_died",), SECOND_PROCD),
    Bug(_LOST_FAMILY, ("procd_family_lost",), b""),
    Bug(_LOST_FAMILY, ("exception",), b"Fatal error getting process info for the starter"),
    Bug(_DAG_LOST_EVENT, ("event_not_written", "dag_lost_track"), b""),
    Bug(_DAG_LOST_EVENT, ("assertion",), b"_queuedNodeJobProcs >= 0"),
    Bug(_TWO_PROCDS, (*_PROCD, *_CRASH, "exception", "daemon_exit", "daemon_duplicated", "unexplained_start"), "procds_collided"),
    Bug("known_bugs/frozen_slot", ("cgroup_held", "stopped_process_left", "stuck", "canary_failed"), "frozen_without_starter"),
    Bug("known_bugs/inform_startd", ("claim_held", "stuck", "canary_failed"), "matched_for_ever"),
    Bug("known_bugs/two_schedds", ("two_active", "ran_after_end", "repeated_end", "canary_failed", *_SECOND_RUN), "lock_taken_from_a_live_master"),
    Bug("known_bugs/power_cut_empty_output", ("output_lost", "wrong_output"), "output_never_synced"),
    Bug("known_bugs/power_cut_lost_events", ("node_ran_twice", "ran_twice_at_once", "waits_for_gone_job"), "nodes_log_never_synced"),
    Bug("known_bugs/dag_runs_again", ("node_ran_twice",), "started_when_done"),
    Bug("known_bugs/dag_stale_read", ("waits_for_gone_job", "no_end"), "last_read_failed"),
    Bug("known_bugs/dag_lost_end", _LOST_EVENT, "end_never_written"),
    Bug("races/had_deadlock", ("two_active", "unexplained_start", "priority_lost"), "hads_blocked_each_other"),
    Bug("known_bugs/master_orphans_job", _ORPHAN, "starter_lost_its_procd"),
    Bug("known_bugs/escaped_child", ("process_left",), "child_escaped"),
    Bug(_LOST_FAMILY, ("stopped_process_left",), "procd_replaced"),
    Bug("known_bugs/v25/reconnect_match_dropped", _SECOND_RUN, "match_dropped"),
    Bug("known_bugs/parallel_dead_claim", ("stuck", *_NO_SHADOW), "dead_claim_reused"),
    Bug("known_bugs/v25/parallel_idle_after_restart", ("stuck", *_NO_SHADOW), "idle_since_restart"),
    Bug("known_bugs/parallel_missing_proc", _CRASH, "reconnected_in_part"),
    Bug(_NO_ADDRESS, ("shadow_killed",), "shadow_had_no_address"),
    Bug("known_bugs/parallel_fast_restart", _NO_SHADOW, "claim_id_missing"),
    Bug("known_bugs/parallel_missing_node", _NO_SHADOW, "machine_not_found"),
    Bug("known_bugs/suspended_without_shadow", ("suspended_without_shadow",), "shadow_gone_while_suspended"),
    Bug("known_bugs/parallel_evicted_rank", ("failed", "wrong_output"), "rank_evicted"),
    Bug("known_bugs/parallel_spool_left", ("scratch_left",), "later_procs_spooled"),
    Bug("known_bugs/parallel_claim_kept", ("claim_held",), "release_failed"),
    Bug("known_bugs/release_deadlock", ("claim_held",), "release_deadlock"),
    Bug("known_bugs/claim_check_missed", ("claim_held",), "claim_check_missed"),
    Bug("races/surplus_dynamic_slot", ("claim_held",), "surplus_dynamic_slot"),
    Bug(_DAG_LOST_EVENT, _LOST_EVENT, "event_not_written"),
    Bug("races/start_not_recorded", ("ran_twice_at_once",), "start_not_recorded"),
    Bug("races/exit_with_dynamic_slot", ("daemon_killed",), "log_ended_in_a_slots_removal"),
    Bug("races/torn_history", ("not_in_history",), "history_write_failed"),
    Bug("known_bugs/queue_cut_short", ("broken_ad", "job_queue_corrupt"), "queue_cut_short"),
    Bug(_LOST_FAMILY, ("stuck",), "left_suspended"),
    Bug("known_bugs/removal_ignored", ("stuck",), "removal_put_off"),
    Bug("known_bugs/openmpi_hang", ("stuck",), "mpirun_had_no_launcher"),
    Bug("known_bugs/stale_runnable_list", ("stuck",), "left_off_the_runnable_list"),
    Bug("windows/abandoned_profile", ("profile_abandoned", "hive_unload_failed", "profile_delete_failed"), "profile_held"),
    Bug("windows/killed_starter_profile", ("profile_abandoned", "profile_inherited"), "starter_cut_off"),
)
"""The first that fits decides. What a run's evidence shows goes before what one message says."""
# fmt: on


def known_bug(code: str, line: bytes, writer: str | None = None) -> str | None:
    """The bug that this message shows. For a crash, `line` is the function in which it happened."""
    if (code, writer) == ("procd_register_failed", "starter"):
        code = "procd_family_lost"  # the startd could register this starter, so the procd has changed since
    said = (
        bug
        for bug in BUGS
        if code in bug.codes and isinstance(bug.cause, bytes) and re.search(bug.cause, line)
    )
    return next((bug.name for bug in said), None)


def by_own_words(finding: Finding) -> Finding:
    """For a finding whose code is itself the evidence of a cause."""
    return (
        finding
        if finding.known_bug or finding.daemon
        else replace(finding, known_bug=known_bug(finding.code, b""))
    )
