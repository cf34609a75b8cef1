"""Run accounts leave nothing outside scratch: no profile on Windows, no file or IPC object on Linux.

StarterLog's hive failures are in the catalogue, which daemon_logs.py reports under this check's name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath

from chaos.checks import codes
from chaos.checks.rules import private_mounts
from chaos.checks.rules.ownership import Ownership
from chaos.checks.rules.proofs import folded
from chaos.checks.rules.snapshots import node_probes, queued_clusters
from chaos.model.case import Attempt, NodeRecord, Role
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import Belonging

CHECK = "profiles"


def check(evidence: Evidence) -> Iterator[Finding]:
    queued = queued_clusters(evidence)
    for probe in node_probes(evidence, CHECK, "belongings", evidence.nodes(Role.EXECUTE)):
        if isinstance(probe, Finding):
            yield probe
        elif queued is not None and not queued:  # a job that still runs is entitled to its things
            node, before, after = probe
            new = [
                item
                for item in _among(after, before, wanted=False)
                if _ran_jobs(evidence, node, item.account)
            ]
            left, warnings = private_mounts.set_aside(evidence, node, new)
            yield from warnings
            for account, items in _by_account(evidence, node, left).items():
                yield left_behind(node, account, items)


def history(evidence: Evidence) -> Iterator[Finding]:
    """What no waiting can mend: a job that got a used profile or none, and profiles from before the case."""
    yield from folded(_inherited(evidence))
    yield from (finding for node in evidence.nodes(Role.EXECUTE) for finding in _unforeseen(evidence, node))
    windows = [node for node in evidence.nodes(Role.EXECUTE) if node.os == "windows"]
    yield from (finding for node in windows for finding in _unwatched(evidence, node))
    for probe in node_probes(evidence, CHECK, "belongings", windows):
        if not isinstance(probe, Finding):  # `check` reports that
            node, before, after = probe
            for account, items in _by_account(evidence, node, _among(after, before, wanted=True)).items():
                yield _abandoned_earlier(evidence, node, account, items)


def _ran_jobs(evidence: Evidence, node: NodeRecord, account: str) -> bool:
    """Or may have: a user's own jobs keep no record of their account."""
    if not node.watched_accounts or re.fullmatch(node.run_accounts, account):
        return True
    recorded = all(submission.tasks for submission in evidence.case.submissions)
    ran = {attempt.account for attempt in evidence.case.attempts if attempt.node == node.name}
    return not (recorded and ran) or account in ran


def _unforeseen(evidence: Evidence, node: NodeRecord) -> Iterator[Finding]:
    ran = {attempt.account for attempt in evidence.case.attempts if attempt.node == node.name}
    for account in sorted(filter(None, ran)):
        if not re.fullmatch(node.watched_accounts, account):
            summary = (
                f"jobs ran as {account}, whose files weren't searched for, so a leak wouldn't show. "
                "Run them as their owner or as a slot's own account, which the node has to know by name."
            )
            yield codes.PROFILE_UNWATCHED(summary, node=node.name)


def _among(after: Iterable[Belonging], before: Iterable[Belonging], *, wanted: bool) -> list[Belonging]:
    old = {(item.kind, item.name) for item in before}
    return [item for item in after if ((item.kind, item.name) in old) == wanted]


def _by_account(evidence: Evidence, node: NodeRecord, items: list[Belonging]) -> dict[str, list[Belonging]]:
    """Without what other people's jobs may be using, or left under an account that ours never had."""
    others = Ownership(evidence).others_accounts(node)
    grouped = defaultdict(list)
    for item in items:
        if item.account not in others or (item.unused and _loaded_by_our_jobs(evidence, node, item.account)):
            grouped[item.account].append(item)
    return grouped


def _listed(items: list[Belonging]) -> str:
    names = [f"{item.kind} {item.name}" for item in items]
    more = f" and {len(names) - 6} more" if names[6:] else ""
    holders = ", ".join(sorted({item.holder for item in items if item.holder}))
    return ", ".join(names[:6]) + more + (f"; held by {holders}" if holders else "")


def left_behind(node: NodeRecord, account: str, items: list[Belonging]) -> Finding:
    code = codes.PROFILE_ABANDONED if node.os == "windows" else codes.BELONGINGS_LEFT
    return code(f"{account} left behind: {_listed(items)}.", node=node.name, count=len(items))


def _inherited(evidence: Evidence) -> Iterator[Finding]:
    for attempt in evidence.case.attempts:
        if attempt.inherited:
            summary = f"job {attempt.job} started in a profile that an earlier job had used."
            time = attempt.alive[0][0] if attempt.alive else None
            yield codes.PROFILE_INHERITED(summary, node=attempt.node, job=attempt.job, time=time)


def _abandoned_earlier(evidence: Evidence, node: NodeRecord, account: str, items: list[Belonging]) -> Finding:
    summary = f"{account} had an abandoned profile before the case began: {_listed(items)}."
    # A registered profile is used again, under the same names. A mere folder makes Windows choose new ones.
    if any(item.kind != "folder" for item in items) and _loaded_by_our_jobs(evidence, node, account):
        summary += (
            f" Our jobs used that account, so one that they abandoned wouldn't show. {codes.REMOVE_PROFILE}"
        )
        return codes.PROFILE_WAS_THERE(summary, node=node.name)
    return codes.OLD_PROFILE(summary, node=node.name)


def _loaded_by_our_jobs(evidence: Evidence, node: NodeRecord, account: str) -> bool:
    ours = (attempt for attempt in evidence.case.attempts if attempt.node == node.name)
    return any(_account_of(attempt).lower() == account.lower() for attempt in ours)


def _account_of(attempt: Attempt) -> str:
    """A profile's folder has the name of its account, and perhaps .HOST or .000 after it."""
    return PureWindowsPath(attempt.profile or "").name.partition(".")[0]


def _unwatched(evidence: Evidence, node: NodeRecord) -> Iterator[Finding]:
    """Finding no profile proves nothing unless the jobs had one where the probe looks."""
    for attempt in evidence.case.attempts:
        asked = attempt.node == node.name and attempt.profile is not None
        if asked and not re.fullmatch(node.run_accounts, _account_of(attempt)):
            got = f"got {attempt.profile}, which isn't a run account's" if attempt.profile else "got none"
            summary = (
                f"job {attempt.job} asked for a profile and {got}, so a leak couldn't have been seen. "
                "Read its StarterLog, and leave SLOTn_USER and STARTD_RESOURCE_PREFIX unset."
            )
            yield codes.PROFILE_UNWATCHED(summary, node=node.name)
            return
