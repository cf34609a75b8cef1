"""One case's stay on the hosts of a pool file."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from chaos.condor.classads import batch_name, quote
from chaos.hosts.base import POWER_ON, Undo
from chaos.model.case import Role
from chaos.model.errors import PoolError, Unsupported
from chaos.model.snapshot import job_id
from chaos.pool.clock import PoolClock
from chaos.pool.live import Node, Pool, each
from chaos.pool.timers import Timers
from chaos.providers.existing import cleanup, locks, safety
from chaos.providers.existing.expiries import Expiries
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.setup import set_up
from chaos.providers.existing.visits import Visit
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.base import NotStarted, Refused, Unknown

_REFUSAL_SECONDS = 2.0
"""A refusal is believed for this long, to spare the node. Consent never is."""


class ExistingPool(Pool):
    shared = True

    def __init__(self, spec: PoolSpec, tag: str, change: PoolChange, *, keep: bool) -> None:
        super().__init__(tag, PoolClock())
        self._spec, self._change = spec, change
        self._remotes = {host.name: Remote(host) for host in spec.hosts}
        self._visit = Visit(tag, spec, kept=keep)
        self._expiries = Expiries(self.problems)
        self._expected: list[tuple[str, Callable[[], Sequence[str]]]] = []
        self._refusals: dict[tuple[str, str], tuple[float, str]] = {}
        self._others_queued: list[str] | None = None
        self._avoided: set[str] = set()
        self._ill_equipped: set[str] = set()
        self._rebooted: set[str] = set()
        self.refused: Refused | None = None
        self.nodes = [remote.node for remote in self._remotes.values()]
        # Behind a forwarded port, sshd itself still listens on the usual one.
        self.login_ports = sorted({22, *(port for r in self._remotes.values() for port in r.login_ports)})
        for node in self.with_role(Role.SUBMIT):
            self.access_point = self._remotes[node.name].access_point(tag)

    def journal_file(self, evidence: Path) -> Path:
        return self._visit.journal.path

    def _note(self, what: str, remote: Remote) -> None:
        self._visit.journal.promise(f"{what} {remote.name}", ())

    def bring_up(self) -> None:
        self._visit.begin()
        try:
            self._attach()
        except Refused as error:
            self.refused = error
            raise

    def _attach(self) -> None:
        # One by one and in order, so that of two runs that start together one gets all.
        steady = [remote for remote in self._remotes.values() if not remote.machine]
        each(Remote.greet, steady)
        self._require_tools(steady)
        for remote in sorted(steady, key=lambda remote: (remote.spec.os, remote.spec.place)):
            self._lock(remote)
        switched = [remote for remote in self._remotes.values() if remote.machine]
        each(self._boot, switched)
        self._require_tools(switched)
        self._open_access_point()
        each(self._prepare, self._remotes.values())
        self._check_fit()

    def _require_tools(self, remotes: Sequence[Remote]) -> None:
        """An undo needs the same tool as its fault, so one that was journaled could never be done."""
        lacking = each(Node.try_tools, [remote.node for remote in remotes])
        self._ill_equipped |= {remote.name for remote, lacks in zip(remotes, lacking, strict=True) if lacks}
        for _, able in self._expected:
            able()

    def _lock(self, remote: Remote) -> None:
        self._note(cleanup.VISITED, remote)
        locks.lock(remote.host, self.tag)

    def _require_idle(self, remote: Remote) -> None:
        """Before what would end every job there."""
        processes = safety.identified_processes(remote.host)
        if jobs := safety.others_jobs(processes, self.tag) + safety.shadows(processes):
            raise Unsupported(safety.occupied(remote.name, jobs))
        safety.permit_stopping(self._spec.allow, remote.name, processes)

    def _boot(self, remote: Remote) -> None:
        assert remote.machine
        running = remote.is_running()
        if remote.spec.reverts and running:
            with contextlib.suppress(NotStarted, Unknown):  # a hung VM is what snapshots are for
                locks.require_free(remote.host, locks.holder(remote.host), self.tag)
                self._require_idle(remote)
        if starts := remote.spec.reverts or not running:
            self._note(cleanup.STARTED, remote)
            if remote.spec.reverts:
                remote.machine.revert()
            remote.node.switch.start()
        remote.await_boot(just_started=starts)
        self._lock(remote)

    def _open_access_point(self) -> None:
        remote, asked = self._remotes[self.submit_node.name], self.clock.now()
        self.clock.align(asked, self.access_point.host.ask("now"))
        self.work_folder = cleanup.work_folder(remote, self.access_point, self.tag)

    def _set_up(self, remote: Remote) -> None:
        spec = remote.spec
        if spec.is_set_up:
            self._require_idle(remote)
            token = spec.token.read(f"host {spec.name}: token") if spec.token else None
            # Putting it back ends its jobs, so it takes only ours meanwhile.
            ours = f"(ChaosTag =?= {quote(self.tag)} || JobBatchName =?= {quote(batch_name(self.tag))})"
            set_up(remote, self._visit.journal, spec.manager, "", token, start=ours)

    def _prepare(self, remote: Remote) -> None:
        node = remote.node
        self._set_up(remote)
        asked, facts = self.clock.now(), node.host.facts()
        node.skew = facts.now - min(max(facts.now, asked), self.clock.now())
        node.facts = replace(facts, utc_offset=facts.utc_offset + node.skew)
        # The address that HTCondor uses may not be the one that we log in by.
        node.address = facts.config.get("IPV4_ADDRESS") or facts.config.get("IP_ADDRESS", "")
        if Role.EXECUTE in node.roles:
            self._note(cleanup.EXECUTES, remote)
        if remote.machine and not node.daemons("master"):
            node.host.perform(node.host.start_condor())  # Windows would take minutes to

    def _check_fit(self) -> None:
        """Skips the case now, rather than let it wait for a node that it will never get."""
        execute, change = self.with_role(Role.EXECUTE), self._change
        lease = Timers.of([self.submit_node.facts.config], self.access_point.number).lease
        if lease < change.lease:
            raise Unsupported(f"it needs a job lease of {change.lease} s, and the pool's is {lease:g} s")
        for node in execute:
            if change.run_accounts not in (None, node.run_accounts != "nobody"):
                has = "has no" if change.run_accounts else "has"
                raise Unsupported(
                    f"{node.name} {has} dedicated run accounts, and the case needs the opposite"
                )
        self._avoid_refused()
        if len(self.machines) < change.execute_nodes:
            raise Unsupported(
                f"it needs {change.execute_nodes} execute nodes, and can use {len(self.machines)}"
            )
        if remote := self._remotes.get(self.submit_node.name):
            self.access_point.queue()
            self._note(cleanup.SUBMITS, remote)

    def _avoid_refused(self) -> None:
        execute = {node.name for node in self.with_role(Role.EXECUTE)}
        expected = [(kind, able()) for kind, able in self._expected]
        hit = execute.intersection(name for _, names in expected for name in names)
        each(lambda name: safety.identified_processes(self.node(name).host), hit)
        for kind, names in expected:
            reasons = {name: self.refusal(kind, self.node(name)) for name in names}
            among = {name: reasons[name] for name in names if name in execute} or reasons
            if all(among.values()):
                raise Unsupported("; ".join(filter(None, among.values())))
            self._avoided |= {name for name in execute.intersection(names) if reasons[name]}
            if execute.intersection(names):
                self._avoided |= execute.difference(names) & self._ill_equipped
        if hit:
            self._avoided |= execute - set(self._spec.allow.hosts)

    @property
    def job_nodes(self) -> list[Node]:
        """In a case that hits execute nodes, the jobs keep to those that may be hit."""
        return [node for node in self.with_role(Role.EXECUTE) if node.name not in self._avoided]

    def permit(self, kind: str, node: Node) -> None:
        if remote := self._remotes.get(node.name):
            safety.permit(self._spec.allow, remote.spec, kind, node)

    def expect(
        self, kind: str, nodes: Sequence[str], able: Callable[[], Sequence[str]] | None = None
    ) -> None:
        self._expected.append((kind, able or (lambda: nodes)))

    def refusal(self, kind: str, node: Node) -> str | None:
        if node.name not in self._remotes:
            return None
        since, reason = self._refusals.get((kind, node.name), (float("-inf"), ""))
        if time.monotonic() - since < _REFUSAL_SECONDS:
            return reason
        try:
            safety.permit(self._spec.allow, self._remotes[node.name].spec, kind, node)
            if not (jobs := self._others_jobs(kind, node)):
                return None
            reason = safety.occupied(node.name, jobs)
        except Unsupported as error:
            reason = str(error)
        except PoolError as error:
            reason = f"{node.name} is refused: whose jobs it runs can't be told ({error})"
        self._refusals[kind, node.name] = (time.monotonic(), reason)
        return reason

    def _others_jobs(self, kind: str, node: Node) -> list[str]:
        submits = Role.SUBMIT in node.roles
        if submits and Role.EXECUTE not in node.roles and kind in safety.ON_OUR_JOBS:
            return []
        processes = node.host.processes()
        jobs = safety.others_jobs(processes, self.tag)
        if submits and kind not in safety.ON_OUR_JOBS:
            # A schedd that an earlier step has taken down can't be asked, and starts no job either.
            if self._others_queued is None or any(
                p.name == "condor_schedd" and not p.stopped for p in processes
            ):
                running = f"member(JobStatus, {{2, 6, 7}}) && !({self.access_point.ours})"
                self._others_queued = [job_id(ad) for ad in self.access_point.queue(running)]
            jobs += self._others_queued
        elif not submits:  # a schedd that the pool file doesn't mention
            jobs += safety.shadows(processes)
        return jobs

    def arm(self, name: str, undo: Sequence[Undo], seconds: float) -> None:
        self._rebooted |= {one.node for one in undo if one.action == POWER_ON}
        for remote in self._remotes.values():
            self._expiries.arm(name, remote.node, undo, seconds)

    def disarm(self, name: str, undo: Sequence[Undo]) -> None:
        self._expiries.disarm(name, rebooted=frozenset(self._rebooted))

    def disconnect(self) -> None:
        self._expiries.abandon()
        for remote in self._remotes.values():
            remote.disconnect()
        self._visit.let_go()

    def teardown(self) -> list[str]:
        self._expiries.abandon()
        return cleanup.leave(self._visit, list(self._remotes.values()))
