"""Every claim, dynamic slot and dedicated-scheduler allocation is released, and all slots are back."""

from collections.abc import Iterator, Sequence

from chaos.checks import codes
from chaos.checks.rules.ownership import Ownership
from chaos.checks.rules.snapshots import failure, queued_clusters
from chaos.model.case import NodeRecord, Role
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import Ad

CHECK = "allocations"
CLAIMED = ("Claimed", "Matched", "Preempting")
_USABLE = ("Unclaimed", "Backfill", *CLAIMED)


def check(evidence: Evidence) -> Iterator[Finding]:
    before = evidence.before.slots if evidence.before else None
    after = evidence.after.slots if evidence.after else None
    if not before or after is None:
        yield codes.PROBE_FAILED[CHECK](f"The slots couldn't be listed: {failure(evidence, 'slots')}")
        return
    queued = queued_clusters(evidence)
    for node in evidence.nodes(Role.EXECUTE):
        had, has = slots_of(node, before), slots_of(node, after)
        yield from _back(node, had, has)
        yield from _available(evidence, node, had, has)
        if queued is not None and not queued:  # a job that is still queued may hold or await a claim
            yield from _released(Ownership(evidence), node, has)


def slots_of(node: NodeRecord, slots: Sequence[Ad]) -> list[Ad]:
    return [ad for ad in slots if ad.get("Machine", "").lower() == node.machine.lower()]


def _back(node: NodeRecord, had: list[Ad], has: list[Ad]) -> Iterator[Finding]:
    names = {ad["Name"] for ad in has}
    if missing := sorted(ad["Name"] for ad in had if not ad.get("DynamicSlot") and ad["Name"] not in names):
        yield codes.SLOT_MISSING(f"{', '.join(missing)} didn't come back to the pool.", node=node.name)
        return
    for resource in ("Cpus", "Memory"):
        was, now = (sum(ad.get(resource, 0) for ad in ads) for ads in (had, has))
        if now < was:
            yield codes.RESOURCES_LOST(
                f"its slots add up to {now:g} {resource}, and had {was:g}.", node=node.name
            )
    if any(ad.get("Draining") for ad in has) and not any(ad.get("Draining") for ad in had):
        yield codes.STILL_DRAINING("it is still draining.", node=node.name)


def _available(evidence: Evidence, node: NodeRecord, had: list[Ad], has: list[Ad]) -> Iterator[Finding]:
    states = {ad["Name"]: ad.get("State") for ad in had}
    idle = (ad for ad in has if ad.get("State") not in _USABLE and not ad.get("Draining"))
    if out := [f"{ad['Name']} is {ad.get('State')}" for ad in idle if states.get(ad["Name"]) in _USABLE]:
        # A machine's owner may have come back to it.
        code = codes.SLOT_UNAVAILABLE.in_doubt if evidence.case.shared else codes.SLOT_UNAVAILABLE
        yield code(f"{'; '.join(out)}, and took jobs before the faults.", node=node.name)


def _released(ours: Ownership, node: NodeRecord, slots: list[Ad]) -> Iterator[Finding]:
    slots = list(filter(ours.slot, slots))
    if claimed := [ad for ad in slots if ad.get("State") in CLAIMED]:
        held = (
            f"{ad['Name']} is {ad['State']}/{ad.get('Activity')} for {ad.get('RemoteUser', 'nobody')}"
            for ad in claimed
        )
        yield codes.CLAIM_HELD(f"no job of ours is in the queue, but {'; '.join(held)}.", node=node.name)
    elif dynamic := [ad["Name"] for ad in slots if ad.get("DynamicSlot")]:
        yield codes.DYNAMIC_SLOT_LEFT(
            f"{', '.join(dynamic)} is unclaimed and wasn't deleted.", node=node.name
        )
