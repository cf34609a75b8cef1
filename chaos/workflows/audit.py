"""Looks at a live pool, changing nothing in it, until what looks leaked has had time to go."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaos.checks import codes
from chaos.checks.audit import AUDIT_FORMAT, Audit, Look, judge_audit
from chaos.condor.access_point import AccessPoint
from chaos.condor.classads import quote
from chaos.engine.probing import take_snapshot
from chaos.hosts.linux import LinuxHost
from chaos.hosts.windows import WindowsHost
from chaos.model import stored
from chaos.model.case import Role
from chaos.model.errors import InputError, PoolError
from chaos.model.findings import Finding, Severity
from chaos.model.snapshot import Ad
from chaos.pool.clock import PoolClock
from chaos.pool.live import Node, Pool, each
from chaos.pool.power import PowerState
from chaos.pool.settings import OWNER
from chaos.providers.docker import labels
from chaos.providers.existing import locks
from chaos.providers.existing.reach import GREETING_SECONDS, LINUX_MODULES, Remote
from chaos.providers.existing.visits import visits
from chaos.providers.spec import PoolSpec
from chaos.transports.docker import DockerTransport
from chaos.workflows.upkeep import kept_pools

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
_CONTAINER_ROLES = {"cm": Role.MANAGER, "ap": Role.SUBMIT}


class _Visitor(Pool):
    """A pool as it is found. It takes no lock, so it can be looked at during a run."""

    shared = True

    def __init__(self, spec: PoolSpec) -> None:
        super().__init__("audit", PoolClock())
        self.unreached: list[Finding] = []
        self._remotes = [Remote(host) for host in spec.hosts]
        self.nodes = [remote.node for remote in self._remotes]
        self.submitter = next((r.access_point(self.tag) for r in self._remotes if r.spec.submit_as), None)
        if tag := _kept_containers(spec):
            for name, container in sorted(labels.containers_of(tag).items()):
                if name:
                    host = LinuxHost(DockerTransport(name, container), modules=LINUX_MODULES)
                    self.nodes.append(Node(name, (_CONTAINER_ROLES.get(name, Role.EXECUTE),), host, ""))
                if name == "ap":
                    self.submitter = AccessPoint(DockerTransport(name, container), OWNER, self.tag)

    def bring_up(self) -> None:
        """A node that doesn't answer is left out, and makes the audit inconclusive."""
        off = {remote.name for remote in self._remotes if remote.power_state() is PowerState.OFF}

        def reached(node: Node) -> bool:
            try:
                if node.name in off:
                    raise PoolError(f"{node.name}: it is switched off.")
                node.host.call("now", {}, timeout=GREETING_SECONDS)
                node.facts = node.host.facts()
            except PoolError as error:
                said = str(error).removeprefix(f"{node.name}: ")
                self.unreached.append(codes.UNREACHED(said, node=node.name))
            return bool(node.facts.version)

        self.nodes = [
            node for node, there in zip(self.nodes, each(reached, self.nodes), strict=True) if there
        ]

    def teardown(self) -> list[str]:
        self.disconnect()
        for remote in self._remotes:
            remote.disconnect()
        if self.submitter:
            self.submitter.host.close()
        return []


def _kept_containers(spec: PoolSpec) -> str | None:
    if spec.hosts:
        return next(
            (visit.tag for visit in visits() if spec.join and visit.kept and visit.overlaps(spec)), None
        )
    kept = [pool.tag for pool in kept_pools() if pool.pool == spec.name]
    if len(kept) != 1:
        raise InputError(
            f"audit needs a pool file with [[hosts]], or one kept pool, and {spec.name} has {len(kept)}. "
            "See docs/existing-pools.md."
        )
    return kept[0]


def _look(pool: _Visitor) -> Look:
    failures: dict[str, str] = {}

    def ads(name: str, **query: Any) -> tuple[Ad, ...] | None:
        try:
            submitter = pool.submitter if pool.with_role(Role.SUBMIT) else None
            return tuple(submitter.host.ask(name, **query)) if submitter else None
        except PoolError as error:
            failures[name] = str(error)
            return None

    def sandboxes(node: Node) -> dict[int, str]:
        try:
            told = node.host.ask("scratch_of_processes") if node.host.os == "linux" else {}
        except PoolError as error:
            pool.unreached.append(codes.PROBE_FAILED["processes"](str(error), node=node.name))
            return {}
        return {int(pid): folder for pid, folder in told.items()}

    machines = f"member(Machine, {{{', '.join(map(quote, pool.machines))}}})"
    queue = ads("queue", constraint="true", attributes=_JOB)
    slots = ads(
        "slots", constraint=machines, attributes=[*_SLOT, "DynamicSlot", "MyCurrentTime"], direct=True
    )
    snapshot = take_snapshot(pool, quick=True)
    now = max((ad["MyCurrentTime"] for ad in slots or () if "MyCurrentTime" in ad), default=snapshot.time)
    snapshot = replace(
        snapshot, time=now, queue=queue, slots=slots, failures={**snapshot.failures, **failures}
    )
    return Look(snapshot, dict(zip((n.name for n in pool.nodes), each(sandboxes, pool.nodes), strict=True)))


def _lock_notes(nodes: Sequence[Node]) -> Iterator[Finding]:
    def holder(node: Node) -> locks.Holder | None:
        with contextlib.suppress(PoolError):  # the probes report a node that has gone
            return locks.holder(node.host)
        return None

    for found in dict.fromkeys(filter(None, each(holder, nodes))):
        yield codes.RUN_ON_POOL(f"The pool is taken by {found}.")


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
    pool = _Visitor(spec)
    if save:
        _make_folder(save)
    try:
        pool.bring_up()
        if not pool.nodes:
            return pool.unreached, []
        nodes = tuple(node.record() for node in pool.nodes)
        seen = Audit(AUDIT_FORMAT, nodes, (_look(pool),), pool.timers.patience)
        deadline = time.monotonic() + wait
        while time.monotonic() < deadline and any(f.severity is Severity.ERROR for f in judge_audit(seen)):
            time.sleep(min(_LOOK_STEP, max(0, deadline - time.monotonic())))
            seen = replace(seen, looks=(seen.looks[0], _look(pool)))
        if save:
            _save(save, pool, seen)
        return [*judge_audit(seen), *pool.unreached, *_lock_notes(pool.nodes)], [node.name for node in nodes]
    finally:
        pool.teardown()
