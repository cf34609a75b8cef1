"""Every claim, dynamic slot and dedicated-scheduler allocation is released, and all slots are back."""

from collections.abc import Iterator, Sequence

from chaos.checks.rules.snapshots import failure, queued_clusters
from chaos.model.case import NodeRecord, Role
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity, doubt
from chaos.model.snapshot import Ad

CHECK = "allocations"
_CLAIMED = ("Claimed", "Matched", "Preempting")


def check(evidence: Evidence) -> Iterator[Finding]:
    before = evidence.before.slots if evidence.before else None
    after = evidence.after.slots if evidence.after else None
    if not before or after is None:
        yield doubt(CHECK, "probe_failed", f"The slots couldn't be listed: {failure(evidence, 'slots')}")
        return
    queued = queued_clusters(evidence)
    for node in evidence.nodes(Role.EXECUTE):
        had, has = _of(node, before), _of(node, after)
        yield from _back(node, had, has)
        if queued is not None and not queued:  # a job that is still queued may hold or await a claim
            yield from _released(evidence, node, has)


def _of(node: NodeRecord, slots: Sequence[Ad]) -> list[Ad]:
    return [ad for ad in slots if ad.get("Machine", "").lower() == node.machine.lower()]


def _error(code: str, summary: str, node: NodeRecord, advice: str) -> Finding:
    return Finding(CHECK, Severity.ERROR, code, summary, node.name, advice=advice)


def _back(node: NodeRecord, had: list[Ad], has: list[Ad]) -> Iterator[Finding]:
    names = {ad["Name"] for ad in has}
    if missing := sorted(ad["Name"] for ad in had if not ad.get("DynamicSlot") and ad["Name"] not in names):
        summary = f"{', '.join(missing)} didn't come back to the pool."
        yield _error("slot_missing", summary, node, "Read the node's MasterLog and StartLog.")
        return
    for resource in ("Cpus", "Memory"):
        was, now = (sum(ad.get(resource, 0) for ad in ads) for ads in (had, has))
        if now < was:
            summary = f"its slots add up to {now:g} {resource}, and had {was:g}."
            yield _error(
                "resources_lost", summary, node, "A dynamic slot wasn't merged back. Restart the startd."
            )
    if any(ad.get("Draining") for ad in has) and not any(ad.get("Draining") for ad in had):
        yield _error(
            "still_draining", "it is still draining.", node, "Run condor_drain -cancel, and read StartLog."
        )


def _ours(evidence: Evidence, slot: Ad) -> bool:
    if not evidence.case.shared:
        return True
    cluster = str(slot.get("JobId", "")).partition(".")[0]
    if cluster.isdigit():
        return int(cluster) in {ad["ClusterId"] for ad in evidence.job_history or ()}
    user = str(slot.get("RemoteOwner") or slot.get("RemoteUser") or "").partition("@")[0]
    parallel = any(submission.kind == "parallel" for submission in evidence.case.submissions)
    return user == evidence.case.owner or (parallel and user == "DedicatedScheduler")


def _released(evidence: Evidence, node: NodeRecord, slots: list[Ad]) -> Iterator[Finding]:
    ours = [ad for ad in slots if _ours(evidence, ad)]
    if claimed := [ad for ad in ours if ad.get("State") in _CLAIMED]:
        held = (
            f"{ad['Name']} is {ad['State']}/{ad.get('Activity')} for {ad.get('RemoteUser', 'nobody')}"
            for ad in claimed
        )
        advice = (
            "No other job can use the slot. condor_vacate frees it; StartLog and SchedLog show who kept it."
        )
        yield _error("claim_held", f"no job of ours is in the queue, but {'; '.join(held)}.", node, advice)
    elif dynamic := [ad["Name"] for ad in ours if ad.get("DynamicSlot")]:
        advice = "Its resources are lost to the partitionable slot. Read StartLog."
        yield _error(
            "dynamic_slot_left", f"{', '.join(dynamic)} is unclaimed and wasn't deleted.", node, advice
        )
