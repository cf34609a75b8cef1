"""Looks at a live pool, changing nothing in it, until what looks leaked has had time to go."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaos.checks import codes
from chaos.checks.audit import AUDIT_FORMAT, Audit, Look, judge_audit
from chaos.condor.classads import quote
from chaos.hosts.windows import WindowsHost
from chaos.model import stored
from chaos.model.case import Role
from chaos.model.errors import InputError, PoolError
from chaos.model.findings import Finding, Severity
from chaos.model.snapshot import Ad
from chaos.pool.live import Node, Pool, each
from chaos.pool.probing import take_snapshot
from chaos.pool.standing import StandingPool
from chaos.providers import provider_of
from chaos.providers.spec import PoolSpec

_JOB = ["ClusterId", "ProcId", "JobStatus"]
_SLOT = [
    "Name",
    "Machine",
    "State",
    "Activity",
    "EnteredCurrentActivity",
    "JobId",
    "RemoteUser",
    "ClientMachine",
]
_LOOK_STEP = 3.0


def _look(pool: StandingPool, doubts: list[Finding]) -> Look:
    failures: dict[str, str] = {}

    def ads(name: str, **query: Any) -> tuple[Ad, ...] | None:
        try:
            submitter = pool.submitter if pool.with_role(Role.SUBMIT) else None
            members = submitter.members[: None if name == "queue" else 1] if submitter else ()
            return tuple(ad for one in members for ad in one.host.ask(name, **query)) if members else None
        except PoolError as error:
            failures[name] = str(error)
            return None

    def sandboxes(node: Node) -> dict[int, str]:
        try:
            told = node.host.ask("scratch_of_processes") if node.host.os == "linux" else {}
        except PoolError as error:
            doubts.append(codes.PROBE_FAILED["processes"](str(error), node=node.name))
            return {}
        return {int(pid): folder for pid, folder in told.items()}

    machines = f"member(Machine, {{{', '.join(map(quote, pool.machines))}}})"
    queue = ads("queue", constraint="true", attributes=_JOB)
    flock = pool.submitter.flocks_to if pool.submitter else []
    attributes = [*_SLOT, "DynamicSlot", "MyCurrentTime"]
    slots = ads("slots", constraint=machines, attributes=attributes, direct=True, flocks_to=flock)
    snapshot = take_snapshot(pool, quick=True)
    now = max((ad["MyCurrentTime"] for ad in slots or () if "MyCurrentTime" in ad), default=snapshot.time)
    snapshot = replace(
        snapshot, time=now, queue=queue, slots=slots, failures={**snapshot.failures, **failures}
    )
    return Look(snapshot, dict(zip((n.name for n in pool.nodes), each(sandboxes, pool.nodes), strict=True)))


def _save(folder: Path, pool: Pool, audit: Audit) -> None:
    stored.save(folder / "audit.json", audit)
    for node in pool.nodes:
        told: dict[str, object] = {"format": AUDIT_FORMAT, "os": node.host.os, "version": node.facts.version}
        if isinstance(node.host, WindowsHost):
            try:
                told["probes"] = node.host.raw_survey(execute=node.execute_folders, spool=[])
            except PoolError as error:
                told["failure"] = str(error)
        stored.save(folder / "nodes" / f"{node.name}.json", told | {"config": node.facts.config})


def _make_folder(folder: Path) -> None:
    if (folder / "audit.json").exists():
        raise InputError(f"--save {folder}: holds an earlier audit. Choose another folder, or remove it.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"--save {folder}: can't be made: {error.strerror}. Choose another folder."
        ) from None


def audit(spec: PoolSpec, *, wait: float, save: Path | None = None) -> tuple[list[Finding], list[str]]:
    """The findings, and the nodes that were looked at. A suspect gets `wait` seconds to go away."""
    pool = provider_of(spec).standing()
    if save:
        _make_folder(save)
    try:
        pool.bring_up()
        doubts = [codes.UNREACHED(why, node=name) for name, why in pool.unreached.items()]
        if not pool.nodes:
            return doubts, []
        nodes = tuple(node.record() for node in pool.nodes)
        seen = Audit(AUDIT_FORMAT, nodes, (_look(pool, doubts),), pool.timers.patience)
        deadline = time.monotonic() + wait
        while time.monotonic() < deadline and any(f.severity is Severity.ERROR for f in judge_audit(seen)):
            time.sleep(min(_LOOK_STEP, max(0, deadline - time.monotonic())))
            seen = replace(seen, looks=(seen.looks[0], _look(pool, doubts)))
        if save:
            _save(save, pool, seen)
        taken = [codes.RUN_ON_POOL(f"The pool is taken by {holder}.") for holder in pool.holders()]
        return [*judge_audit(seen), *doubts, *taken], [node.name for node in nodes]
    finally:
        pool.teardown()
