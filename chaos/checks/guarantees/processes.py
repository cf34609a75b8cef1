"""No job process, starter or shadow outlives its job, and none is left stopped."""

import re
from collections import defaultdict
from collections.abc import Iterator

from chaos.checks.rules.snapshots import node_probes, queued_clusters
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity
from chaos.model.snapshot import Process

CHECK = "processes"
_SERVANTS = ("condor_starter", "condor_shadow", "condor_dagman")
_SYSTEM_ACCOUNTS = ("root", "condor")


def check(evidence: Evidence) -> Iterator[Finding]:
    queued = queued_clusters(evidence)
    for probe in node_probes(evidence, CHECK, "processes"):
        if isinstance(probe, Finding):
            yield probe
            continue
        node, before, after = probe
        old = {process.identity: process for process in before}
        stopped = [p for p in after if p.stopped and not (p.identity in old and old[p.identity].stopped)]
        if frozen := [p for p in stopped if p.name.startswith("condor_") and p.name not in _SERVANTS]:
            summary = f"{_listed(frozen)} of HTCondor is left stopped."
            yield Finding(CHECK, Severity.ERROR, "daemon_stopped", summary, node.name, timing=False)
        if queued is None:
            continue  # `jobs` reports that the queue is unknown
        left = defaultdict(list)
        for process in after:
            mine = _ours(evidence, node, process, is_new=process.identity not in old)
            if mine and not _has_a_job(process, queued):
                left[process.job].append(process)
        for job, processes in left.items():
            yield _outlived(node, job, processes)


def _ours(evidence: Evidence, node: NodeRecord, process: Process, *, is_new: bool) -> bool:
    if process.tag is not None:
        return process.tag == evidence.case.tag
    if evidence.case.shared:
        clusters = {ad["ClusterId"] for ad in evidence.job_history or ()}
        ours = process.job is not None and int(process.job.partition(".")[0]) in clusters
        return ours or (is_new and _idle_run_account(evidence, node, process))
    if process.name in _SERVANTS:
        return True
    if node.os == "windows":
        return is_new and bool(re.fullmatch(node.run_accounts, process.user))
    return is_new and process.user not in _SYSTEM_ACCOUNTS and process.name != "chaos_agent"


def _idle_run_account(evidence: Evidence, node: NodeRecord, process: Process) -> bool:
    """On a shared pool, a run account's new process is ours only if nobody else has used the node."""
    others = any(
        other.tag == ""
        for snapshot in (evidence.before, evidence.after)
        if snapshot and node.name in snapshot.nodes
        for other in snapshot.nodes[node.name].processes or ()
    )
    return (
        not others and node.run_accounts != "nobody" and bool(re.fullmatch(node.run_accounts, process.user))
    )


def _has_a_job(process: Process, queued: dict[int, set[str]]) -> bool:
    # A recycled shadow still names its first job.
    if process.job is None or process.name == "condor_shadow":
        return bool(queued)
    return process.job in queued.get(int(process.job.partition(".")[0]), ())


def _listed(processes: list[Process]) -> str:
    names = [f"{p.name} {p.pid}" + (" (stopped)" if p.stopped else "") for p in processes]
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")


def _outlived(node: NodeRecord, job: str | None, processes: list[Process]) -> Finding:
    if any(process.stopped for process in processes):
        code, bug = "stopped_process_left", "known_bugs/suspend_lost_family"
        advice = "HTCondor has lost track of a suspended job. End these by hand, and read its StarterLog."
    elif any(process.name in _SERVANTS for process in processes):
        code, bug = "daemon_outlived_job", None
        advice = "The end of its log shows what it is waiting for."
    else:
        code, bug = "process_left", "known_bugs/escaped_child"
        advice = "It escaped the procd's tracking. Give each slot a dedicated run account, or enable cgroups."
    subject = f"job {job} has left the queue" if job else "no job of ours is in the queue"
    summary = f"{subject}, but still there: {_listed(processes)}."
    return Finding(
        CHECK, Severity.ERROR, code, summary, node.name, job, advice=advice, known_bug=bug, timing=False
    )
