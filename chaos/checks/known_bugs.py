"""Names the known bug behind an error, where it takes another log to tell. It never changes a verdict."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from chaos.checks.rules.dedicated_claims import deadlocked, missed_check
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.daemon import Hit
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import PARALLEL_UNIVERSE, Ad, JobStatus

Sign = Callable[[RunLogs, Finding], bool]
_NO_ADDRESS = "known_bugs/shadow_without_address"
_TWO_PROCDS = "known_bugs/multi_startd_procd"
_PART_ALLOCATED = re.compile(rb"couldn't find machine .*\n.*creating Allocations for reconnected job")


def _hits(run: RunLogs, code: str) -> list[Hit]:
    logs = [log for node in run.evidence.case.nodes for log in run.daemon_logs(node)]
    logs += run.dagman_logs()
    return [hit for log in logs for hit in log.daemon.hits if hit.entry.code == code]


def _starter_lost_its_procd(run: RunLogs, finding: Finding) -> bool:
    return any(hit.writer == "starter" and hit.job == finding.job for hit in _hits(run, "procd_failed"))


def _match_dropped(run: RunLogs, finding: Finding) -> bool:
    return _restarted_v25_schedd(run) and f"match for job {finding.job} was deleted".encode() in run.sched_log


def _restarted_v25_schedd(run: RunLogs) -> bool:
    return run.access_point.version.startswith("25.") and run.sched_log.count(b") STARTING UP") > 1


def _queued(run: RunLogs, job: str | None) -> Ad:
    return (run.queue or {}).get(str(job), {})


def _idle_since_restart(run: RunLogs, finding: Finding) -> bool:
    first = _queued(run, f"{str(finding.job).partition('.')[0]}.0")
    waits = (first.get("JobUniverse"), first.get("JobStatus")) == (PARALLEL_UNIVERSE, JobStatus.IDLE)
    return waits and _restarted_v25_schedd(run)


def _left_suspended(run: RunLogs, finding: Finding) -> bool:
    suspended = _queued(run, finding.job).get("JobStatus") == JobStatus.SUSPENDED
    return suspended and bool(_hits(run, "procd_family_lost"))


def _removal_put_off(run: RunLogs, finding: Finding) -> bool:
    """Its shadow reconnected, and never acted on the removal."""
    lines = run.text(run.access_point.name, "ShadowLog").splitlines()
    said = b"\n".join(line for line in lines if f" ({finding.job}) ".encode() in line)
    _, reconnected, since = said.rpartition(b"Reconnect SUCCESS")
    removed = _queued(run, finding.job).get("JobStatus") == JobStatus.REMOVED
    return removed and bool(reconnected) and b"Requesting graceful removal" not in since


def _left_off_the_runnable_list(run: RunLogs, finding: Finding) -> bool:
    """The schedd last made that list while the job had a shadow or a match."""
    ad, job = _queued(run, finding.job), finding.job
    _, rebuilt, since = run.sched_log.rpartition(b"Rebuilt prioritized runnable job list")
    freed = any(line.encode() in since for line in (f"for job {job} exited", f", {job}) deleted"))
    waits = ad.get("JobStatus") == JobStatus.IDLE and ad.get("JobUniverse") != PARALLEL_UNIVERSE
    return waits and bool(rebuilt) and freed


def _reconnected_in_part(run: RunLogs, finding: Finding) -> bool:
    """The schedd then reads past the end of a list, so where it dies is chance."""
    return (
        not finding.known_bug and "schedd" in finding.summary and bool(_PART_ALLOCATED.search(run.sched_log))
    )


def _shadow_had_no_address(run: RunLogs, _: Finding) -> bool:
    """It dies before its lines name its pid."""
    return any(hit.known_bug == _NO_ADDRESS for hit in _hits(run, "exception"))


def _procds_collided(run: RunLogs, finding: Finding) -> bool:
    """Their daemons then say all that they would after any procd's death."""
    hits = (hit for hit in _hits(run, "procd_died") if hit.file.startswith(f"nodes/{finding.node}/"))
    return any(hit.known_bug == _TWO_PROCDS for hit in hits)


def _rank_evicted(run: RunLogs, finding: Finding) -> bool:
    ad = run.history.get(str(finding.job), {})
    evicted = finding.summary.partition(" ended with ")[2].startswith(("signal 15.", "signal 9."))
    return evicted and ad.get("JobUniverse") == PARALLEL_UNIVERSE


def _release_failed(run: RunLogs, _: Finding) -> bool:
    """In its last look at the claims."""
    return b"ERROR in releaseClaim" in run.sched_log.rpartition(b"DedicatedScheduler::deallocMatchRec")[2]


def _release_deadlock(run: RunLogs, _: Finding) -> bool:
    return deadlocked(run)


def _claim_check_missed(run: RunLogs, _: Finding) -> bool:
    return missed_check(run) > 0


def _surplus_dynamic_slot(run: RunLogs, finding: Finding) -> bool:
    slots = run.evidence.after.slots if run.evidence.after else None
    kept = [ad for ad in slots or () if ad.get("State") == "Claimed" and ad["Name"] in finding.summary]
    parallel = any(submission.kind == "parallel" for submission in run.evidence.case.submissions)
    return parallel and bool(kept) and all(ad.get("DynamicSlot") for ad in kept)


def _logged(code: str) -> Sign:
    return lambda run, _: bool(_hits(run, code))


def _in_sched_log(text: bytes) -> Sign:
    return lambda run, _: text in run.sched_log


_ORPHAN = ("jobs/ran_twice_at_once", "processes/process_left")
_CRASH = ("daemons/crash", "daemons/daemon_killed", "daemons/crash_loop")
_PROCD = ("daemons/procd_family_lost", "daemons/procd_register_failed", "daemons/procd_failed")
_NO_SHADOW = ("jobs/running_without_shadow",)
_STUCK = ("jobs/stuck", *_NO_SHADOW)
_SECOND_RUN = ("jobs/ran_twice_at_once", "jobs/rerun", "jobs/lost_to_upgrade")
_BUGS: tuple[tuple[str, tuple[str, ...], Sign], ...] = (
    (_TWO_PROCDS, (*_PROCD, *_CRASH, "daemons/exception", "daemons/daemon_exit"), _procds_collided),
    ("known_bugs/master_orphans_job", _ORPHAN, _starter_lost_its_procd),
    ("known_bugs/v25/reconnect_match_dropped", _SECOND_RUN, _match_dropped),
    ("known_bugs/v25/parallel_idle_after_restart", _STUCK, _idle_since_restart),
    ("known_bugs/parallel_missing_proc", _CRASH, _reconnected_in_part),
    (_NO_ADDRESS, ("daemons/shadow_killed",), _shadow_had_no_address),
    ("known_bugs/parallel_fast_restart", _NO_SHADOW, _in_sched_log(b"because claimid is missing")),
    ("known_bugs/parallel_missing_node", _NO_SHADOW, _in_sched_log(b"couldn't find machine")),
    ("known_bugs/parallel_evicted_rank", ("jobs/failed",), _rank_evicted),
    ("known_bugs/parallel_claim_kept", ("allocations/claim_held",), _release_failed),
    ("races/release_deadlock", ("allocations/claim_held",), _release_deadlock),
    ("races/claim_check_missed", ("allocations/claim_held",), _claim_check_missed),
    ("races/surplus_dynamic_slot", ("allocations/claim_held",), _surplus_dynamic_slot),
    ("known_bugs/dag_lost_event", ("events/no_events", "dag/no_end"), _logged("event_not_written")),
    ("known_bugs/suspend_lost_family", ("jobs/stuck",), _left_suspended),
    ("known_bugs/removal_ignored", ("jobs/stuck",), _removal_put_off),
    ("races/stale_runnable_list", ("jobs/stuck",), _left_off_the_runnable_list),
)
"""The first that fits decides."""


def recognise(findings: Iterable[Finding], evidence: Evidence) -> list[Finding]:
    run = RunLogs(evidence)

    def named(finding: Finding) -> Finding:
        fitting = (bug for bug, errors, sign in _BUGS if finding.signature in errors and sign(run, finding))
        return replace(finding, known_bug=next(fitting, finding.known_bug))

    found = list(map(named, findings))
    # A DAG doesn't end while one of its nodes is stuck.
    node_queued = any("DAGNodeName" in ad for ad in (run.queue or {}).values())
    stuck = (one for one in found if node_queued and one.code.endswith(("stuck", "without_shadow")))
    bug = next((one.known_bug for one in stuck), None)
    return [
        replace(one, known_bug=one.known_bug or bug) if one.signature == "dag/no_end" else one
        for one in found
    ]
