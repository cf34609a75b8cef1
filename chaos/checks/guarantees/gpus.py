"""Each job gets the GPUs that it asked for, shares them with no other, and gives them back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from chaos.checks import codes
from chaos.checks.account import Account
from chaos.checks.guarantees.allocations import CLAIMED, slots_of
from chaos.checks.guarantees.reruns import OVERLAP_SLACK, together
from chaos.checks.rules.ownership import Ownership
from chaos.checks.rules.proofs import folded
from chaos.checks.rules.snapshots import queued_clusters
from chaos.model.case import Attempt, Role
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import Ad


def _count(slots: Sequence[Ad]) -> int:
    """A partitionable slot counts only those that it hasn't handed out."""
    return sum(ad.get("GPUs", 0) for ad in slots)


def released(evidence: Evidence) -> Iterator[Finding]:
    """`allocations` and `jobs` report slots or a queue that couldn't be read."""
    before = evidence.before.slots if evidence.before else None
    after = evidence.after.slots if evidence.after else None
    if not before or after is None or queued_clusters(evidence) != {}:
        return
    if any(one.gpus for one in evidence.case.submissions) and not _count(before):
        yield codes.PROBE_FAILED["allocations"]("Jobs asked for GPUs, and no slot was seen to count any.")
    ours = Ownership(evidence)
    for node in evidence.nodes(Role.EXECUTE):
        had, slots = _count(slots_of(node, before)), slots_of(node, after)
        taken = (ad for ad in slots if ad.get("State") in CLAIMED or ad.get("DynamicSlot"))
        held = [ad for ad in taken if ad.get("GPUs") and ours.slot(ad)]
        if slots and (free := _count(slots) - _count(held)) < had:
            where = "".join(f" {ad['Name']} has {ad.get('AssignedGPUs', 'one')}." for ad in held)
            summary = f"no job of ours is in the queue, but only {free} of its {had} GPUs are free.{where}"
            yield codes.GPU_HELD(summary, node=node.name)


def kept_by_claims(evidence: Evidence) -> set[str]:
    """The nodes that still count all their GPUs, so that any which isn't free is in a claimed slot."""
    before, after = ((one.slots if one else None) or () for one in (evidence.before, evidence.after))
    nodes = evidence.nodes(Role.EXECUTE)
    return {node.name for node in nodes if _count(slots_of(node, after)) >= _count(slots_of(node, before))}


def _advertised(evidence: Evidence) -> dict[str, set[str]]:
    """By node, the names of its GPUs at the baseline."""
    slots = (evidence.before.slots if evidence.before else None) or ()
    lists = {
        node.name: ",".join(ad.get("AssignedGPUs", "") for ad in slots_of(node, slots))
        for node in evidence.nodes(Role.EXECUTE)
    }
    return {node: set(names.replace(",", " ").split()) for node, names in lists.items()}


def exclusive(evidence: Evidence) -> Iterator[Finding]:
    users: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
    wrong, advertised = [], _advertised(evidence)
    for job in (job for job in Account.of(evidence).jobs if job.submission.gpus):
        for record in (record for records in job.records.values() for record in records):
            known = advertised.get(record.node)
            if not known:
                summary = f"job {job.name} asked for a GPU, and its node wasn't seen to have any."
                wrong.append(codes.PROBE_FAILED["allocations"](summary, node=record.node, job=job.name))
                continue
            # A slot has the first part of a GPU's name, and a job may be given all of it.
            given = {gpu for gpu in known for name in record.gpus if name.startswith(gpu)}
            if not len(given) == len(record.gpus) == job.submission.gpus:
                summary = (
                    f"job {job.name} asked for {job.submission.gpus} of {', '.join(sorted(known))}, "
                    f"and was given {', '.join(record.gpus) or 'none'}."
                )
                wrong.append(codes.WRONG_GPUS(summary, node=record.node, job=job.name))
            for gpu in given:
                users[record.node, gpu].append(record)
    yield from folded(wrong)
    yield from folded(found for (_, gpu), records in users.items() for found in _shared(gpu, records))


def _shared(gpu: str, records: Sequence[Attempt]) -> Iterator[Finding]:
    for first, second in combinations(records, 2):
        seconds, since = together(first, second)
        if seconds > OVERLAP_SLACK:
            summary = f"jobs {first.job} and {second.job} both had the GPU {gpu} for {seconds:.0f} s."
            yield codes.GPU_SHARED(summary, node=first.node, job=second.job, time=since)
