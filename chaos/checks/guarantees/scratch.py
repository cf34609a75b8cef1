"""Execute and spool folders are back to the baseline."""

import re
from collections.abc import Iterator
from dataclasses import replace

from chaos.checks.rules.snapshots import node_probes, queued_clusters
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity
from chaos.model.snapshot import PARALLEL_UNIVERSE, Scratch

CHECK = "scratch"
_ADVICE = (
    "It takes disk space until the startd restarts or condor_preen runs. Look for a process that holds it."
)
_PARALLEL_SPOOL = "known_bugs/parallel_spool_left"
_DIGEST = re.compile(r"/condor_submit\.\d+\.(digest|items)$")
_DIGEST_ADVICE = (
    "Some versions leave this small file after every late materialization. condor_preen removes it."
)


def check(evidence: Evidence) -> Iterator[Finding]:
    queued = queued_clusters(evidence)
    for probe in node_probes(evidence, CHECK, "scratch"):
        if isinstance(probe, Finding):
            yield probe
        elif queued is not None:
            node, before, after = probe
            old = {entry.path for entry in before}
            left = [
                e for e in after if _ours(evidence, e, is_new=e.path not in old) and not _in_use(e, queued)
            ]
            digests = [entry for entry in left if _DIGEST.search(entry.path)]
            if others := [entry for entry in left if entry not in digests]:
                bug = all(_later_proc_of_parallel_job(evidence, entry) for entry in others)
                yield replace(_left(node.name, others), known_bug=_PARALLEL_SPOOL if bug else None)
            if digests:
                found = _left(node.name, digests)
                yield replace(found, severity=Severity.WARNING, code="digest_left", advice=_DIGEST_ADVICE)


def _left(node: str, left: list[Scratch]) -> Finding:
    more = f" and {len(left) - 5} more" if left[5:] else ""
    summary = f"left behind: {', '.join(entry.path for entry in left[:5])}{more}."
    return Finding(
        CHECK,
        Severity.ERROR,
        "scratch_left",
        summary,
        node,
        left[0].job,
        count=len(left),
        advice=_ADVICE,
        timing=False,
    )


def _later_proc_of_parallel_job(evidence: Evidence, entry: Scratch) -> bool:
    parallel = {
        ad["ClusterId"] for ad in evidence.job_history or () if ad["JobUniverse"] == PARALLEL_UNIVERSE
    }
    return _cluster(entry) in parallel and ".subproc" in entry.path and not str(entry.job).endswith(".0")


def _cluster(entry: Scratch) -> int | None:
    return int(entry.job.partition(".")[0]) if entry.job else None


def _ours(evidence: Evidence, entry: Scratch, *, is_new: bool) -> bool:
    if entry.tag is not None:
        return entry.tag == evidence.case.tag
    if evidence.case.shared:
        return _cluster(entry) in {ad["ClusterId"] for ad in evidence.job_history or ()}
    return is_new


def _in_use(entry: Scratch, queued: dict[int, set[str]]) -> bool:
    return bool(queued) if entry.job is None else _cluster(entry) in queued
