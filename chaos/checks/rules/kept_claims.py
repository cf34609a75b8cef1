"""What else goes wrong only because claims that nobody uses were kept."""

from collections.abc import Sequence

from chaos.checks.guarantees import gpus
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import PARALLEL_UNIVERSE, JobStatus, job_id


def _no_slot_is_free(evidence: Evidence) -> bool:
    """And none is at work. A partitionable slot that has handed out its cores takes no job."""
    slots = [ad for ad in (evidence.after.slots if evidence.after else None) or () if ad.get("Cpus", 1)]
    return bool(slots) and all((ad.get("State"), ad.get("Activity")) == ("Claimed", "Idle") for ad in slots)


def consequences(findings: Sequence[Finding], evidence: Evidence) -> list[Finding]:
    """The GPUs of those claims, and whatever waited for their slots."""
    nodes = {one.node for one in findings if one.code == "claim_held"} & gpus.kept_by_claims(evidence)
    found = [one for one in findings if one.code == "gpu_held" and one.node in nodes]
    if not (evidence.after and _no_slot_is_free(evidence)):
        return found
    # A parallel job could use the claims that the dedicated scheduler has kept.
    others = (ad for ad in evidence.after.queue or () if ad.get("JobUniverse") != PARALLEL_UNIVERSE)
    idle = {job_id(ad): ad for ad in others if ad.get("JobStatus") == JobStatus.IDLE}
    waiting = {"daemons/canary_failed"} if any(one.code == "claim_held" for one in findings) else set()
    waiting |= {"dag/no_end"} if any("DAGNodeName" in ad for ad in idle.values()) else set()
    return found + [
        one for one in findings if one.signature in waiting or (one.code == "stuck" and one.job in idle)
    ]
