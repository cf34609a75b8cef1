"""Run accounts leave nothing outside scratch: no profile on Windows, no file or IPC object on Linux."""

from collections import defaultdict
from collections.abc import Iterator

from chaos.checks.snapshots import node_probes, queued_clusters
from chaos.model.case import NodeRecord, Role
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity
from chaos.model.snapshot import Belonging

CHECK = "profiles"
_ADVICE = {
    "linux": "The slot's next job can read it. Set MOUNT_UNDER_SCRATCH, or clean up in a job exit hook.",
    "windows": "The slot's next job may inherit it. End whatever holds it, then delete the profile in System Properties.",
}


def check(evidence: Evidence) -> Iterator[Finding]:
    queued = queued_clusters(evidence)
    for probe in node_probes(evidence, CHECK, "belongings", evidence.nodes(Role.EXECUTE)):
        if isinstance(probe, Finding):
            yield probe
        elif queued is not None and not queued:  # a job that still runs is entitled to its things
            node, before, after = probe
            old = {(item.kind, item.name) for item in before}
            by_account = defaultdict(list)
            for item in after:
                if (item.kind, item.name) not in old and item.account not in _others(evidence, node):
                    by_account[item.account].append(item)
            for account, items in by_account.items():
                yield left_behind(node, account, items)


def _others(evidence: Evidence, node: NodeRecord) -> set[str]:
    """The accounts that other people's jobs run as."""
    states = (s.nodes[node.name] for s in (evidence.before, evidence.after) if s and node.name in s.nodes)
    return {process.user for state in states for process in state.processes or () if process.tag == ""}


def left_behind(node: NodeRecord, account: str, items: list[Belonging]) -> Finding:
    names = [
        f"{item.kind} {item.name}" + (f" (held by {item.holder})" if item.holder else "") for item in items
    ]
    more = f" and {len(names) - 6} more" if names[6:] else ""
    windows = node.os == "windows"
    return Finding(
        CHECK,
        Severity.ERROR,
        "profile_abandoned" if windows else "belongings_left",
        f"{account} left behind: {', '.join(names[:6])}{more}.",
        node.name,
        count=len(items),
        advice=_ADVICE[node.os],
        known_bug="windows/abandoned_profile" if windows else None,
    )
