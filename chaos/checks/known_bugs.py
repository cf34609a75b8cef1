"""The known bugs, each named only on evidence of its cause. A name never changes a verdict."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from chaos.checks.rules import bug_signs as signs
from chaos.checks.rules.bug_signs import Sign
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.daemon import Hit
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding


class Bug(NamedTuple):
    name: str
    codes: tuple[str, ...]
    cause: bytes | Sign
    """A pattern in the daemon's own message, or what the rest of a run's evidence must show."""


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
    Bug(_NO_ADDRESS, ("exception",), signs.NO_ADDRESS),
    Bug("known_bugs/parallel_missing_proc", ("crash",), b"DedicatedScheduler::spawnJobs"),
    Bug("races/duplicate_claim", ("crash",), b"Scheduler::makeReconnectRecords"),
    Bug("races/reconnect_to_removed_job", ("crash",), b"DedicatedScheduler::checkReconnectQueue"),
    Bug("known_bugs/master_orphans_job", ("crash",), b"ProcFamilyClient::"),
    Bug("known_bugs/history_crash_loop", ("exception",), rb"\(File exists\) opening per-job history file"),
    Bug("races/queue_cut_short", ("job_queue_cut_short",), b""),
    Bug("known_bugs/parallel_rank_session", ("reconnect_refused",), b""),
    Bug("known_bugs/parallel_lost_starter", ("parallel_shadow_assertion",), b""),
    Bug("known_bugs/reconnect_loses_output", ("output_refused",), b""),
    Bug(_TWO_PROCDS, ("procd_register_failed",), b""),
    Bug(_TWO_PROCDS, ("procd_died",), signs.SECOND_PROCD),
    Bug(_LOST_FAMILY, ("procd_family_lost",), b""),
    Bug(_LOST_FAMILY, ("exception",), b"Fatal error getting process info for the starter"),
    Bug(_DAG_LOST_EVENT, ("event_not_written", "dag_lost_track"), b""),
    Bug(_DAG_LOST_EVENT, ("assertion",), b"_queuedNodeJobProcs >= 0"),
    Bug(_TWO_PROCDS, (*_PROCD, *_CRASH, "exception", "daemon_exit", "daemon_duplicated", "unexplained_start"), signs.procds_collided),
    Bug("known_bugs/master_orphans_job", _ORPHAN, signs.starter_lost_its_procd),
    Bug("known_bugs/escaped_child", ("process_left",), signs.child_escaped),
    Bug(_LOST_FAMILY, ("stopped_process_left",), signs.procd_replaced),
    Bug("known_bugs/v25/reconnect_match_dropped", _SECOND_RUN, signs.match_dropped),
    Bug("known_bugs/v25/parallel_idle_after_restart", ("stuck", *_NO_SHADOW), signs.idle_since_restart),
    Bug("known_bugs/parallel_missing_proc", _CRASH, signs.reconnected_in_part),
    Bug(_NO_ADDRESS, ("shadow_killed",), signs.shadow_had_no_address),
    Bug("known_bugs/parallel_fast_restart", _NO_SHADOW, signs.in_sched_log(b"because claimid is missing")),
    Bug("known_bugs/parallel_missing_node", _NO_SHADOW, signs.in_sched_log(b"couldn't find machine")),
    Bug("known_bugs/suspended_without_shadow", ("suspended_without_shadow",), signs.shadow_gone_while_suspended),
    Bug("known_bugs/parallel_evicted_rank", ("failed", "wrong_output"), signs.rank_evicted),
    Bug("known_bugs/parallel_spool_left", ("scratch_left",), signs.later_procs_spooled),
    Bug("known_bugs/parallel_claim_kept", ("claim_held",), signs.release_failed),
    Bug("races/release_deadlock", ("claim_held",), signs.release_deadlock),
    Bug("races/claim_check_missed", ("claim_held",), signs.claim_check_missed),
    Bug("races/surplus_dynamic_slot", ("claim_held",), signs.surplus_dynamic_slot),
    Bug(_DAG_LOST_EVENT, _LOST_EVENT, signs.event_not_written_for_a_dag),
    Bug(_LOST_FAMILY, ("stuck",), signs.left_suspended),
    Bug("known_bugs/removal_ignored", ("stuck",), signs.removal_put_off),
    Bug("races/stale_runnable_list", ("stuck",), signs.left_off_the_runnable_list),
    Bug("windows/abandoned_profile", ("profile_abandoned", "hive_unload_failed", "profile_delete_failed"), signs.profile_held),
    Bug("windows/killed_starter_profile", ("profile_abandoned", "profile_inherited"), signs.starter_cut_off),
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


def bug_of(hit: Hit) -> str | None:
    return known_bug(
        hit.entry.code, hit.detail.encode() if hit.entry.code == "crash" else hit.text, hit.writer
    )


def by_own_words(finding: Finding) -> Finding:
    """For a finding whose code is itself the evidence of a cause."""
    return (
        finding
        if finding.known_bug or finding.daemon
        else replace(finding, known_bug=known_bug(finding.code, b""))
    )


def recognise(findings: Iterable[Finding], evidence: Evidence) -> list[Finding]:
    run = RunLogs(evidence)

    def named(finding: Finding) -> Finding:
        shown = (
            bug
            for bug in BUGS
            if finding.code in bug.codes and callable(bug.cause) and bug.cause(run, finding)
        )
        return by_own_words(replace(finding, known_bug=next((bug.name for bug in shown), finding.known_bug)))

    found = list(map(named, findings))
    # A DAG doesn't end while one of its nodes is stuck.
    node_queued = any("DAGNodeName" in ad for ad in (run.queue or {}).values())
    stuck = (one for one in found if node_queued and one.code.endswith(("stuck", "without_shadow")))
    bug = next((one.known_bug for one in stuck), None)
    return [
        replace(one, known_bug=one.known_bug or bug) if one.signature == "dag/no_end" else one
        for one in found
    ]
