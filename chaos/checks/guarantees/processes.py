"""No job process, starter or shadow outlives its job, and none is left stopped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from chaos.checks import codes
from chaos.checks.account.daemons import LASTING
from chaos.checks.rules.ownership import AGENT, SERVANTS, SYSTEM_ACCOUNTS, Ownership
from chaos.checks.rules.snapshots import node_probes, queued_clusters
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.job_id import JobId
from chaos.model.snapshot import Process

CHECK = "processes"


def check(evidence: Evidence) -> Iterator[Finding]:
    queued, ours = queued_clusters(evidence), Ownership(evidence)
    for probe in node_probes(evidence, CHECK, "processes"):
        if isinstance(probe, Finding):
            yield probe
            continue
        node, before, after = probe
        old = {process.identity: process for process in before}
        stopped = [p for p in after if p.stopped and not (p.identity in old and old[p.identity].stopped)]
        if frozen := [p for p in stopped if p.name.startswith("condor_") and p.name not in SERVANTS]:
            yield codes.DAEMON_STOPPED(f"{_listed(frozen)} of HTCondor is left stopped.", node=node.name)
        if queued is None:
            continue  # `jobs` reports that the queue is unknown
        left = defaultdict(list)
        for process in after:
            if ours.process(node, process, is_new=process.identity not in old) and not _has_a_job(
                process, queued
            ):
                left[process.job].append(process)
        for job, processes in left.items():
            yield _outlived(node, job, processes)
        known = [process for processes in left.values() for process in processes]
        quiet = not (evidence.case.shared or queued) and node.os == "linux"
        if quiet and (strays := [process for process in _orphans(before, after) if process not in known]):
            yield codes.STRAY_PROCESS(f"new, and with no parent: {_listed(strays)}.", node=node.name)


def _orphans(before: Sequence[Process], after: Sequence[Process]) -> list[Process]:
    """Process 1 has children of its own, which come back under the same names after a boot."""
    usual = [process.name for process in before if process.ppid == 1]
    found = []
    for process in after:
        if process.ppid != 1 or process.user not in SYSTEM_ACCOUNTS or process.name == AGENT:
            continue
        if process.name in usual:
            usual.remove(process.name)
        elif process.name.removeprefix("condor_") not in LASTING:  # `daemons` counts those
            found.append(process)
    return found


def _has_a_job(process: Process, queued: dict[int, set[str]]) -> bool:
    # A recycled shadow still names its first job.
    if process.job is None or process.name == "condor_shadow":
        return bool(queued)
    return process.job in queued.get(JobId.parse(process.job).cluster, ())


def _listed(processes: list[Process]) -> str:
    names = [f"{p.name} {p.pid}" + (" (stopped)" if p.stopped else "") for p in processes]
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")


def _outlived(node: NodeRecord, job: str | None, processes: list[Process]) -> Finding:
    if any(process.stopped for process in processes):
        code = codes.STOPPED_PROCESS_LEFT
    elif any(process.name in SERVANTS for process in processes):
        code = codes.DAEMON_OUTLIVED_JOB
    else:
        code = codes.PROCESS_LEFT
    subject = f"job {job} has left the queue" if job else "no job of ours is in the queue"
    return code(f"{subject}, but still there: {_listed(processes)}.", node=node.name, job=job)
