"""The snapshots of an evidence folder, as the checks that compare them need them."""

from collections.abc import Iterable, Iterator
from typing import Any

from chaos.checks import codes
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import NodeState, job_id


def queued_clusters(evidence: Evidence) -> dict[int, set[str]] | None:
    """Our jobs that are still in the queue. None if it couldn't be read."""
    if evidence.after is None or evidence.after.queue is None:
        return None
    clusters: dict[int, set[str]] = {}
    for ad in evidence.after.queue:
        clusters.setdefault(ad["ClusterId"], set()).add(job_id(ad))
    return clusters


def failure(evidence: Evidence, probe: str) -> str:
    told = (snapshot.failures.get(probe) for snapshot in (evidence.after, evidence.before) if snapshot)
    return next(filter(None, told), "no snapshot was taken")


def node_probes(
    evidence: Evidence, check: str, probe: str, nodes: Iterable[NodeRecord] | None = None
) -> Iterator[Finding | tuple[NodeRecord, tuple[Any, ...], tuple[Any, ...]]]:
    """For each node, what the probe saw before and after, or a finding that says why that isn't known."""
    for node in evidence.case.nodes if nodes is None else nodes:
        before, after = (
            getattr(snapshot.nodes.get(node.name, NodeState()), probe) if snapshot else None
            for snapshot in (evidence.before, evidence.after)
        )
        # Some process is always there, so an empty listing is a blind probe.
        if before is None or after is None or (probe == "processes" and not after):
            summary = f"its {probe} couldn't be listed: {failure(evidence, node.name)}"
            yield codes.PROBE_FAILED[check](summary, node=node.name)
        else:
            yield node, before, after
