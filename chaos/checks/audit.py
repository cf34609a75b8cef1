"""What a live pool has leaked, whoever's jobs did it. Jobs come and go, so only what lasts counts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from chaos.checks import codes
from chaos.checks.guarantees.allocations import CLAIMED
from chaos.checks.guarantees.profiles import left_behind
from chaos.model.case import NodeRecord, Role
from chaos.model.findings import Finding
from chaos.model.snapshot import Ad, Belonging, NodeState, Process, Snapshot, job_id

AUDIT_FORMAT = 1
_SANDBOX = re.compile(r"[/\\]dir_(\d+)(?=$|[/\\.])")
_KINDS = {
    "stopped_process_left": (
        codes.STOPPED_PROCESS_LEFT,
        "stopped, and HTCondor doesn't count it as suspended",
    ),
    "process_left": (codes.PROCESS_LEFT, "running with no starter"),
    "daemon_outlived_job": (codes.DAEMON_OUTLIVED_JOB, "still there, though its job or its startd is gone"),
    "daemon_stopped": (codes.DAEMON_STOPPED, "stopped"),
    "scratch_left": (codes.SCRATCH_LEFT, "left behind"),
    "claim_held": (codes.CLAIM_HELD, "claimed, with no job to run"),
}


@dataclass(frozen=True)
class Look:
    snapshot: Snapshot
    """Its queue has everybody's jobs."""
    sandboxes: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    """By node and pid, the scratch folder that a process's environment names."""


@dataclass(frozen=True)
class Audit:
    format: int
    nodes: tuple[NodeRecord, ...]
    looks: tuple[Look, ...]
    patience: float
    """The longest that a claim may rightly go unused."""


class _Suspect(NamedTuple):
    code: str
    job: str | None
    label: str
    identity: object = None


class _View:
    """One node at one look."""

    def __init__(self, audit: Audit, look: Look, node: NodeRecord) -> None:
        self.audit, self.node, self.snapshot = audit, node, look.snapshot
        self.state = look.snapshot.nodes.get(node.name, NodeState())
        self.processes = {process.pid: process for process in self.state.processes or ()}
        self.sandboxes = look.sandboxes.get(node.name, {})
        self.starters = {pid for pid, process in self.processes.items() if process.name == "condor_starter"}
        machine = node.machine.lower()
        self.slots = [ad for ad in look.snapshot.slots or () if ad.get("Machine", "").lower() == machine]
        self.busy_accounts = {p.user.lower() for p in self.processes.values() if self.starter_of(p)}
        queue = look.snapshot.queue
        self.clusters = None if queue is None else {str(ad["ClusterId"]) for ad in queue}
        self.jobs = {job_id(ad) for ad in queue or ()}

    def starter_of(self, process: Process) -> Process | None:
        sandbox = _SANDBOX.search(self.sandboxes.get(process.pid, ""))
        if sandbox and int(sandbox[1]) in self.starters:
            return self.processes[int(sandbox[1])]
        for _ in range(64):
            if (parent := self.processes.get(process.ppid)) is None:
                break
            if parent.pid in self.starters:
                return parent
            process = parent
        return None

    def dedicated(self, account: str) -> bool:
        """Daemons and people use `nobody` too."""
        return account != "nobody" and bool(re.fullmatch(self.node.run_accounts or "(?!)", account))

    def from_our_schedd(self, slot: Ad) -> bool:
        submit = (node.machine.lower() for node in self.audit.nodes if Role.SUBMIT in node.roles)
        return self.clusters is not None and str(slot.get("ClientMachine", "")).lower() in submit

    def slots_of(self, job: str) -> list[Ad]:
        # Each rank of a parallel job has the id of its proc.
        return [ad for ad in self.slots if ad.get("JobId") == job]

    def is_over(self, job: str | None) -> bool:
        """A job of another access point counts as live for as long as a slot names it."""
        if job is None or not self.slots:
            return False
        return all(self.from_our_schedd(ad) and job not in self.jobs for ad in self.slots_of(job))

    def job_of(self, starter: Process) -> str | None:
        """A new startd deletes the sandbox whose ad says so, but the job's own processes may still tell."""
        children = (process.job for process in self.processes.values() if process.ppid == starter.pid)
        return starter.job or next(filter(None, children), None)

    def is_orphan(self, starter: Process) -> bool:
        """Its job is over, or it has outlived the daemon that started it."""
        parent = self.processes.get(starter.ppid)
        return not (parent and parent.name.startswith("condor_")) or self.is_over(self.job_of(starter))

    def suspects(self) -> Iterator[_Suspect]:
        for process in self.processes.values():
            if code := self._process_code(process):
                label = f"{process.name} {process.pid} of {process.user}"
                job = self.job_of(process) if process.pid in self.starters else process.job
                yield _Suspect(code, job, label, process.identity)
        for entry in self.state.scratch or ():
            if sandbox := _SANDBOX.search(entry.path):
                stale = int(sandbox[1]) not in self.starters or self.is_over(entry.job)
            else:
                cluster = (entry.job or "").partition(".")[0]
                stale = bool(cluster) and self.clusters is not None and cluster not in self.clusters
            if stale:
                yield _Suspect("scratch_left", entry.job, entry.path)
        for slot in (slot for slot in self.slots if slot.get("State") in CLAIMED):
            job, since = slot.get("JobId"), slot.get("EnteredCurrentActivity", self.snapshot.time)
            unused = slot.get("Activity") == "Idle" and self.snapshot.time - since > self.audit.patience
            if unused or (job and self.from_our_schedd(slot) and job not in self.jobs):
                label = f"{slot['Name']} ({slot['State']}/{slot.get('Activity')}, {slot.get('RemoteUser')})"
                yield _Suspect("claim_held", job, label, since)

    def _process_code(self, process: Process) -> str | None:
        if process.name == "condor_starter" and self.is_orphan(process):
            return "daemon_outlived_job"
        if process.name == "condor_shadow" and self.clusters is not None and not self.clusters:
            return (
                "daemon_outlived_job"  # a recycled shadow names its first job, so only an empty queue tells
            )
        if starter := self.starter_of(process):
            job = self.job_of(starter)
            # A job may stop a child of its own, but nothing but HTCondor stops the starter's.
            unsuspended = process.ppid == starter.pid and job and self.slots and not self._suspended(job)
            lost = self.is_orphan(starter) or bool(unsuspended)
            return "stopped_process_left" if process.stopped and lost else None
        if process.name.startswith("condor_") and process.pid not in self.sandboxes:
            return (
                "daemon_stopped" if process.stopped and process.user in ("root", "condor", "SYSTEM") else None
            )
        if self.dedicated(process.user):
            # A live job's child that has left its parent is still tracked, by its account.
            lost = process.user.lower() not in self.busy_accounts or process.pid in self.sandboxes
        else:
            lost = bool(_SANDBOX.search(self.sandboxes.get(process.pid, "")))
        if lost:
            return "stopped_process_left" if process.stopped else "process_left"
        return None

    def _suspended(self, job: str) -> bool:
        return any(ad.get("Activity") == "Suspended" for ad in self.slots_of(job))

    def abandoned(self) -> set[Belonging]:
        """Windows loads a profile before the job starts, so a busy slot excuses its account too."""
        active = {ad["Name"].partition("@")[0].lower() for ad in self.slots if ad.get("JobId")}
        beside_a_job = {item for item in self.state.belongings or () if item.unused}
        return beside_a_job | {
            item
            for item in self.state.belongings or ()
            if item.account != "nobody"
            and item.account.lower() not in self.busy_accounts
            and item.account.lower().rpartition("-")[2] not in active
        }


def _unknowns(node: NodeRecord, views: Sequence[_View], has_access_point: bool) -> Iterator[Finding]:
    for check, probe in (("processes", "processes"), ("scratch", "scratch"), ("profiles", "belongings")):
        for view in views:
            seen = getattr(view.state, probe)
            if seen is None or (probe == "processes" and not seen):
                why = view.snapshot.failures.get(node.name, "the probe saw nothing")
                yield codes.PROBE_FAILED[check](f"its {probe} couldn't be listed: {why}", node=node.name)
                if probe == "processes":
                    return
                break
    if not any(process.name == "condor_master" for view in views for process in view.processes.values()):
        yield codes.DAEMON_DOWN("the master isn't running.", node=node.name, daemon="master")
    elif has_access_point and Role.EXECUTE in node.roles and not all(view.slots for view in views):
        told = (view.snapshot.failures.get("slots") for view in views)
        why = next(filter(None, told), "the collector doesn't list it")
        yield codes.PROBE_FAILED["allocations"](f"its slots couldn't be listed: {why}", node=node.name)


def _lasting(node: NodeRecord, views: Sequence[_View]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for suspect in set.intersection(*(set(view.suspects()) for view in views)):
        groups[suspect.code, suspect.job or ""].append(suspect.label)
    for (code, job), labels in sorted(groups.items()):
        kind, state = _KINDS[code]
        more = f" and {len(labels) - 8} more" if labels[8:] else ""
        summary = f"{f'job {job}: ' if job else ''}{state}: {', '.join(sorted(labels)[:8])}{more}."
        yield kind(summary, node=node.name, job=job or None, count=len(labels))
    always = set.intersection(*({(item.kind, item.name) for item in view.abandoned()} for view in views))
    accounts = defaultdict(list)
    for item in views[-1].state.belongings or ():
        if (item.kind, item.name) in always:
            accounts[item.account].append(item)
    yield from (left_behind(node, account, items) for account, items in sorted(accounts.items()))
    excused = set(views[-1].state.belongings or ()) - views[-1].abandoned()
    if node.os == "windows" and (busy := sorted({item.account for item in excused})):
        summary = f"A job is running as {', '.join(busy)}, so the profile that is loaded there wasn't judged."
        yield codes.PROFILE_IN_USE(summary, node=node.name)


def judge_audit(audit: Audit) -> list[Finding]:
    findings = []
    has_access_point = any(Role.SUBMIT in node.roles for node in audit.nodes)
    if not has_access_point:
        summary = "The pool file has no access point, so claims and starters weren't compared with a queue."
        findings.append(codes.NO_ACCESS_POINT(summary))
    elif unread := [look.snapshot for look in audit.looks if look.snapshot.queue is None]:
        summary = f"The queue couldn't be read: {unread[0].failures.get('queue')}"
        findings.append(codes.PROBE_FAILED["allocations"](summary))
    for node in audit.nodes:
        views = [_View(audit, look, node) for look in audit.looks]
        findings += _unknowns(node, views, has_access_point)
        if all(view.processes for view in views):
            findings += _lasting(node, views)
    return findings
