"""No cgroup or mount of a job stays held. `processes` judges the frozen processes themselves."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from chaos.checks import codes
from chaos.checks.rules.ownership import Ownership
from chaos.checks.rules.snapshots import node_probes, queued_clusters
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.job_id import cluster_of
from chaos.model.snapshot import Holding, JobStatus, NodeState, job_id

CHECK = "allocations"


def check(evidence: Evidence) -> Iterator[Finding]:
    queued = queued_clusters(evidence)
    for probe in node_probes(evidence, CHECK, "holdings"):
        if isinstance(probe, Finding):
            yield probe
        elif queued is not None and evidence.after:
            node, before, after = probe
            state = evidence.after.nodes.get(node.name, NodeState())
            for held in after:
                if held in before or not _is_left(evidence, node, state, held, queued):
                    continue
                if held.kind == "mount":
                    yield codes.MOUNT_HELD(f"{held.path} is still mounted.", node=node.name)
                # The next starter of the slot removes an empty one, and makes it anew.
                elif held.pids or held.frozen:
                    yield codes.CGROUP_HELD(_described(held), node=node.name)


def _is_left(
    evidence: Evidence, node: NodeRecord, state: NodeState, held: Holding, queued: dict[int, set[str]]
) -> bool:
    """Whether it is ours, and no job that is still in the queue is using it."""
    inside = [process for process in state.processes or () if process.pid in held.pids]
    around = [entry for entry in state.scratch or () if PurePosixPath(held.path).is_relative_to(entry.path)]
    if evidence.case.shared:
        ours = Ownership(evidence)
        if not any(ours.process(node, one, is_new=True) for one in inside) and not any(
            ours.scratch(entry, is_new=True) for entry in around
        ):
            return False
    jobs = {*(one.job for one in inside), *(one.job for one in around)} - {None}
    statuses = {job_id(ad): ad.get("JobStatus") for ad in (evidence.after and evidence.after.queue) or ()}
    served = {process.job for process in state.processes or () if process.name == "condor_starter"}
    # Only a suspended job that still has its starter will be thawed.
    if (
        held.frozen
        and jobs
        and not any(statuses.get(str(job)) == JobStatus.SUSPENDED for job in jobs & served)
    ):
        return True
    return not queued or any(cluster_of(job) not in queued for job in jobs)


def _described(held: Holding) -> str:
    states = ["is frozen"] if held.frozen else []
    states += [f"holds pid {', '.join(map(str, held.pids[:8]))}"] if held.pids else []
    return f"the cgroup {held.path} {' and '.join(states)}, and no job in the queue accounts for that."
