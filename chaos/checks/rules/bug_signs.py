"""The evidence of each known bug's cause. checks/known_bugs.py says which sign names which bug."""

import re
from collections.abc import Callable

from chaos.checks.rules import dedicated_claims
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.daemon import Hit
from chaos.model.excuses import Effect
from chaos.model.findings import Finding
from chaos.model.job_id import cluster_of
from chaos.model.known_bugs import NO_ADDRESS
from chaos.model.snapshot import PARALLEL_UNIVERSE, Ad, JobStatus, NodeState

Sign = Callable[[RunLogs, Finding], bool]
_PART_ALLOCATED = re.compile(rb"couldn't find machine .*\n.*creating Allocations for reconnected job")


def _hits(run: RunLogs, code: str) -> list[Hit]:
    logs = [log for node in run.evidence.case.nodes for log in run.daemon_logs(node)]
    logs += run.dagman_logs()
    return [hit for log in logs for hit in log.daemon.hits if hit.entry.code == code]


def starter_lost_its_procd(run: RunLogs, finding: Finding) -> bool:
    return any(hit.writer == "starter" and hit.job == finding.job for hit in _hits(run, "procd_failed"))


def match_dropped(run: RunLogs, finding: Finding) -> bool:
    return _restarted_v25_schedd(run) and f"match for job {finding.job} was deleted".encode() in run.sched_log


def _restarted_v25_schedd(run: RunLogs) -> bool:
    restarted = run.sched_log.count(b") STARTING UP") > max(1, len(run.schedds))
    return restarted and run.access_point.version.startswith("25.")


def _queued(run: RunLogs, job: str | None) -> Ad:
    return (run.queue or {}).get(str(job), {})


def idle_since_restart(run: RunLogs, finding: Finding) -> bool:
    first = _queued(run, f"{str(finding.job).partition('.')[0]}.0")
    waits = (first.get("JobUniverse"), first.get("JobStatus")) == (PARALLEL_UNIVERSE, JobStatus.IDLE)
    return waits and _restarted_v25_schedd(run)


def left_suspended(run: RunLogs, finding: Finding) -> bool:
    suspended = _queued(run, finding.job).get("JobStatus") == JobStatus.SUSPENDED
    return suspended and bool(_hits(run, "procd_family_lost"))


def removal_put_off(run: RunLogs, finding: Finding) -> bool:
    """Its shadow reconnected, and never acted on the removal."""
    lines = run.submit_log("ShadowLog").splitlines()
    said = b"\n".join(line for line in lines if f" ({finding.job}) ".encode() in line)
    _, reconnected, since = said.rpartition(b"Reconnect SUCCESS")
    removed = _queued(run, finding.job).get("JobStatus") == JobStatus.REMOVED
    return removed and bool(reconnected) and b"Requesting graceful removal" not in since


def mpirun_had_no_launcher(run: RunLogs, finding: Finding) -> bool:
    """It took openmpiscript's numbers of nodes for host names, and gave up. The job still runs."""
    submissions = (one for one in run.evidence.case.submissions if one.cluster == cluster_of(finding.job))
    errors = (path for one in submissions for path in (run.evidence.folder / one.folder).glob("*.err"))
    gave_up = re.compile(rb"(?ms)^ssh: .*^ +Remote daemon: \[prterun\S+ on node \d+$")
    running = _queued(run, finding.job).get("JobStatus") == JobStatus.RUNNING
    return running and any(gave_up.search(path.read_bytes()) for path in errors if path.is_file())


def left_off_the_runnable_list(run: RunLogs, finding: Finding) -> bool:
    """The schedd last made that list while the job had a shadow or a match."""
    ad, job = _queued(run, finding.job), finding.job
    _, rebuilt, since = run.sched_log.rpartition(b"Rebuilt prioritized runnable job list")
    freed = any(line.encode() in since for line in (f"for job {job} exited", f", {job}) deleted"))
    waits = ad.get("JobStatus") == JobStatus.IDLE and ad.get("JobUniverse") != PARALLEL_UNIVERSE
    # A negotiator that skips the job's group never asks the schedd for it.
    quota = any(
        b"at or over quota" in run.text(node.name, "NegotiatorLog")[-20_000:]
        for node in run.evidence.case.nodes
    )
    return waits and bool(rebuilt) and freed and not quota


def reconnected_in_part(run: RunLogs, finding: Finding) -> bool:
    """The schedd then reads past the end of a list, so where it dies is chance."""
    return (
        not finding.known_bug
        and finding.daemon in (None, "schedd")
        and bool(_PART_ALLOCATED.search(run.sched_log))
    )


def shadow_had_no_address(run: RunLogs, _: Finding) -> bool:
    """It dies before its lines name its pid."""
    return any(NO_ADDRESS in hit.text for hit in _hits(run, "exception"))


def procds_collided(run: RunLogs, finding: Finding) -> bool:
    """Their daemons then say all that they would after any procd's death."""
    hits = (hit for hit in _hits(run, "procd_died") if hit.file.startswith(f"nodes/{finding.node}/"))
    return any(hit.known_bug for hit in hits)


def rank_evicted(run: RunLogs, finding: Finding) -> bool:
    """A starter of the parallel job ended its rank."""
    if run.history.get(str(finding.job), {}).get("JobUniverse") != PARALLEL_UNIVERSE:
        return False
    job = rb"PARALLEL universe job with ID: %d\." % (cluster_of(finding.job) or 0)
    evicted = re.compile(
        job + rb"(?:(?!STARTING UP).)*?Process exited, pid=\d+, signal=(?:15|9)\b", re.DOTALL
    )
    logs = (
        (node, log)
        for node in run.evidence.case.nodes
        for log in run.daemon_logs(node)
        if log.activity and log.activity.spawns
    )
    return any(evicted.search(run.text(node.name, log.file.rpartition("/")[2])) for node, log in logs)


def release_failed(run: RunLogs, _: Finding) -> bool:
    return dedicated_claims.release_failed(run)


def dead_claim_reused(run: RunLogs, finding: Finding) -> bool:
    parallel = _queued(run, finding.job).get("JobUniverse") == PARALLEL_UNIVERSE
    return parallel and dedicated_claims.reused_when_dead(run)


def release_deadlock(run: RunLogs, _: Finding) -> bool:
    return dedicated_claims.deadlocked(run)


def claim_check_missed(run: RunLogs, _: Finding) -> bool:
    return dedicated_claims.missed_check(run) > 0


def surplus_dynamic_slot(run: RunLogs, finding: Finding) -> bool:
    slots = run.evidence.after.slots if run.evidence.after else None
    machines = {node.machine.lower() for node in run.evidence.case.nodes if node.name == finding.node}
    kept = [ad for ad in slots or () if ad.get("State") == "Claimed" and ad["Machine"].lower() in machines]
    parallel = any(submission.kind == "parallel" for submission in run.evidence.case.submissions)
    return parallel and bool(kept) and all(ad.get("DynamicSlot") for ad in kept)


def started_when_done(run: RunLogs, _: Finding) -> bool:
    """A DAGMan finished, and the next one had nothing to recover from."""
    paths = (run.evidence.folder / log.file for log in run.dagman_logs())
    since = (path.read_bytes().partition(b"All jobs Completed!")[2] for path in paths if path.is_file())
    next_runs = (text.split(b"(CONDOR_DAGMAN) STARTING UP")[1:2] for text in since)
    return any(b"RECOVERY mode" not in text for found in next_runs for text in found)


def claim_id_missing(run: RunLogs, _: Finding) -> bool:
    return b"because claimid is missing" in run.sched_log


def machine_not_found(run: RunLogs, _: Finding) -> bool:
    return b"couldn't find machine" in run.sched_log


def _on_its_node(run: RunLogs, finding: Finding) -> list[Hit]:
    nodes = (node for node in run.evidence.case.nodes if node.name == finding.node)
    return [hit for node in nodes for log in run.daemon_logs(node) for hit in log.daemon.hits]


def _state(run: RunLogs, finding: Finding) -> NodeState:
    after = run.evidence.after
    return after.nodes.get(finding.node or "", NodeState()) if after else NodeState()


def procd_replaced(run: RunLogs, finding: Finding) -> bool:
    return any(
        hit.daemon == "procd" or hit.entry.code == "procd_family_lost" for hit in _on_its_node(run, finding)
    )


def child_escaped(run: RunLogs, finding: Finding) -> bool:
    """The job's own process has gone, and nothing but parentage tied the rest to it."""
    case = run.evidence.case
    main = {(one.node, one.pid) for one in case.attempts if one.job == finding.job}
    left = [one for one in _state(run, finding).processes or () if one.job == finding.job and one.tag]
    accounts = {node.run_accounts for node in case.nodes if node.name == finding.node}
    children = bool(main and left) and not any((finding.node, one.pid) in main for one in left)
    return children and accounts == {"nobody"} and not procd_replaced(run, finding)


def event_not_written(run: RunLogs, _: Finding) -> bool:
    return bool(_hits(run, "event_not_written"))


def start_not_recorded(run: RunLogs, finding: Finding) -> bool:
    """Between two shadows of the job, with no exit of the first, the schedd died of a full SPOOL."""
    spans = run.sched_log.split(f"Started shadow for job {finding.job} on ".encode())[1:-1]
    exited = f"for job {finding.job} exited".encode()
    return any(
        b"job_queue.log failed" in span and b"STARTING UP" in span and exited not in span for span in spans
    )


def queue_cut_short(run: RunLogs, _: Finding) -> bool:
    return bool(_hits(run, "job_queue_cut_short"))


def shadow_gone_while_suspended(run: RunLogs, _: Finding) -> bool:
    """Later versions put such a job back to idle."""
    return run.access_point.version.startswith(("9.", "10.", "23.", "24."))


def later_procs_spooled(run: RunLogs, finding: Finding) -> bool:
    parallel = {ad["ClusterId"] for ad in run.history.values() if ad.get("JobUniverse") == PARALLEL_UNIVERSE}
    left = [entry for entry in _state(run, finding).scratch or () if ".digest" not in entry.path]
    return bool(left) and all(
        cluster_of(entry.job) in parallel and ".subproc" in entry.path and not str(entry.job).endswith(".0")
        for entry in left
    )


def profile_held(run: RunLogs, finding: Finding) -> bool:
    failed = any(hit.entry.check == "profiles" for hit in _on_its_node(run, finding))
    return failed or any(item.holder for item in _state(run, finding).belongings or ())


def starter_cut_off(run: RunLogs, finding: Finding) -> bool:
    """It had no chance to delete the profile."""
    killed = any(hit.entry.code == "starter_killed" for hit in _on_its_node(run, finding))
    return killed or any(one.excuse.node == finding.node for one in run.tickets.of(Effect.RESTART))
