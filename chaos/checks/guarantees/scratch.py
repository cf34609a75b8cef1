"""Execute and spool folders are back to the baseline."""

import re
from collections.abc import Iterator

from chaos.checks import codes
from chaos.checks.rules.ownership import Ownership
from chaos.checks.rules.snapshots import node_probes, queued_clusters
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.job_id import cluster_of
from chaos.model.snapshot import Scratch

CHECK = "scratch"
_DIGEST = re.compile(r"/condor_submit\.\d+\.(digest|items)$")


def check(evidence: Evidence) -> Iterator[Finding]:
    queued, ours = queued_clusters(evidence), Ownership(evidence)
    for probe in node_probes(evidence, CHECK, "scratch"):
        if isinstance(probe, Finding):
            yield probe
        elif queued is not None:
            node, before, after = probe
            old = {entry.path for entry in before}
            left = [e for e in after if ours.scratch(e, is_new=e.path not in old) and not _in_use(e, queued)]
            digests = [entry for entry in left if _DIGEST.search(entry.path)]
            if others := [entry for entry in left if entry not in digests]:
                yield _left(codes.SCRATCH_LEFT, node.name, others)
            if digests:
                yield _left(codes.DIGEST_LEFT, node.name, digests)


def _left(code: codes.FindingCode, node: str, left: list[Scratch]) -> Finding:
    more = f" and {len(left) - 5} more" if left[5:] else ""
    summary = f"left behind: {', '.join(entry.path for entry in left[:5])}{more}."
    return code(summary, node=node, job=left[0].job, count=len(left))


def _in_use(entry: Scratch, queued: dict[int, set[str]]) -> bool:
    return bool(queued) if entry.job is None else cluster_of(entry.job) in queued
