"""Takes a case off its hosts. It needs only the journal, so `heal` does just what teardown does."""

import contextlib
from collections.abc import Iterator, Sequence

from chaos.condor.access_point import AccessPoint
from chaos.hosts.base import POWER_ON, Undo
from chaos.hosts.windows import WindowsHost
from chaos.model.case import Role
from chaos.model.errors import PoolError, Unsupported
from chaos.model.snapshot import Process
from chaos.pool.forming import holds_within
from chaos.pool.journal import carry_out
from chaos.pool.live import Node, each
from chaos.providers.existing import locks
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.setup import SETUP, promise_put_back
from chaos.providers.existing.visits import Visit, visits
from chaos.providers.spec import PoolSpec

# With a host's name, these are entries of the journal. A fault's entry is one word.
STARTED = "started"
VISITED = "locked"
SUBMITS = "submits"
EXECUTES = "executes"
_LEAVING_SECONDS = 15


def work_folder(remote: Remote, access_point: AccessPoint, tag: str) -> str:
    parent = remote.spec.work_folder or access_point.host.ask("must", argv=["printenv", "HOME"]).strip()
    return f"{parent.rstrip('/')}/htcondor-chaos-{tag}"


def _remove_jobs(access_point: AccessPoint) -> None:
    for force in (False, True):
        if not access_point.queue():
            return
        with contextlib.suppress(PoolError):  # the queue tells whether it worked
            access_point.remove_all(force=force)
        if holds_within(_LEAVING_SECONDS, lambda: not access_point.queue(), step=0.2):
            return
    raise PoolError("the schedd doesn't remove them")


def _end_processes(node: Node, tag: str) -> None:
    """Jobs first, which lets their starters clean up and leave by themselves."""
    host = node.host
    known: set[tuple[int, str]] = set()

    def ours() -> list[Process]:
        """A starter whose sandbox is gone is known only by its children."""
        processes = host.processes()
        parents = {process.ppid for process in processes if process.tag == tag}
        known.update(p.identity for p in processes if p.name == "condor_starter" and p.pid in parents)
        return [process for process in processes if process.tag == tag or process.identity in known]

    for spared in ("condor_starter", None):
        if not (found := ours()):
            return
        for process in found:
            if process.name != spared:
                host.perform(host.signal(process, "KILL"))
        if holds_within(_LEAVING_SECONDS / 3, lambda: not ours(), step=0.2):
            return
    raise PoolError("they survive being killed")


def _remove_scratch(node: Node, tag: str) -> None:
    for entry in node.host.scratch(execute=node.execute_folders, spool=[]):
        if entry.tag == tag:
            node.host.perform(node.host.remove(entry.path))


class _Cleanup:
    """Each step runs even if one before it has failed, and all can be run again."""

    def __init__(self, visit: Visit, remotes: Sequence[Remote]) -> None:
        self._journal, self._tag = visit.journal, visit.tag
        self._remotes = {remote.name: remote for remote in remotes}
        self._left: dict[str, list[str]] = {remote.name: [] for remote in remotes}

    @contextlib.contextmanager
    def _attempt(self, host: str, what: str) -> Iterator[None]:
        try:
            yield
        except (PoolError, Unsupported) as error:
            self._left[host].append(f"{what} on {host}: {str(error).removeprefix(f'{host}: ')}")

    def run(self) -> list[str]:
        """Returns what is left."""
        pending = self._journal.pending()
        visited = [remote for name, remote in self._remotes.items() if f"{VISITED} {name}" in pending]
        answers = each(self._reach, visited)
        reached = [remote for remote, answered in zip(visited, answers, strict=True) if answered]
        for name, undo in pending.items():
            if " " not in name:
                self._undo_fault(name, undo, reached)
        for remote in reached:
            if Role.SUBMIT in remote.node.roles:
                self._clear_access_point(remote)
        each(self._clear, reached)
        each(self._switch_off, [r for name, r in self._remotes.items() if f"{STARTED} {name}" in pending])
        return [line for lines in self._left.values() for line in lines]

    def _reach(self, remote: Remote) -> bool:
        with self._attempt(remote.name, f"whatever run {self._tag} put"):
            if remote.machine:
                if starts := not remote.is_running():
                    remote.node.switch.start()
                remote.await_boot(just_started=starts)
            else:
                remote.host.ask("now")
            return True
        return False

    def _undo_fault(self, name: str, undo: Sequence[Undo], reached: Sequence[Remote]) -> None:
        """What it did to containers goes with them."""
        hit = {one.node for one in undo} & self._remotes.keys()
        for remote in (remote for remote in reached if remote.name in hit):
            with self._attempt(remote.name, f"the fault {name}"):
                for one in undo:
                    if one.node == remote.name and one.action != POWER_ON:
                        carry_out(one, remote.node)
                remote.host.perform(remote.host.cancel_expiry(name))
                hit.remove(remote.name)
        if not hit:
            self._journal.done(name)

    def _clear_access_point(self, remote: Remote) -> None:
        access_point = remote.access_point(self._tag)
        with self._attempt(remote.name, "our jobs"):
            if f"{SUBMITS} {remote.name}" in self._journal.pending():
                _remove_jobs(access_point)
                folder = work_folder(remote, access_point, self._tag)
                access_point.host.perform(access_point.host.remove(folder))
                self._journal.done(f"{SUBMITS} {remote.name}")

    def _clear(self, remote: Remote) -> None:
        host, node, pending = remote.host, remote.node, self._journal.pending()
        if f"{EXECUTES} {node.name}" in pending:
            with self._attempt(node.name, "our jobs' processes and files"):
                node.facts = host.facts()
                _end_processes(node, self._tag)
                _remove_scratch(node, self._tag)
                if isinstance(host, WindowsHost):
                    host.perform(host.remove_profiles(self._tag))
                host.perform(host.remove(host.path(host.state_root, self._tag)))
                self._journal.done(f"{EXECUTES} {node.name}")
        for name, undo in pending.items():
            if name.startswith(f"{SETUP} {node.name} "):
                with self._attempt(node.name, f"our {name.rpartition(' ')[2]}"):
                    for one in undo:
                        carry_out(one, node)
                    self._journal.done(name)
        if not self._left[node.name]:
            with self._attempt(node.name, "our lock"):
                locks.unlock(host, self._tag)
                self._journal.done(f"{VISITED} {node.name}")

    def _switch_off(self, remote: Remote) -> None:
        """One that isn't clean stays on, for `heal` and for whoever wants to look."""
        if not self._left[remote.name]:
            with self._attempt(remote.name, "the running VM"):
                with contextlib.suppress(Unsupported):  # the pool file has no way to
                    remote.node.switch.stop()
                self._journal.done(f"{STARTED} {remote.name}")


def leave(visit: Visit, remotes: Sequence[Remote]) -> list[str]:
    """Returns what is left. The visit is remembered, and blocks its pool, unless that is nothing."""
    try:
        left = _Cleanup(visit, remotes).run()
    finally:
        for remote in remotes:
            remote.disconnect()
    if left:
        visit.let_go()
    else:
        visit.forget()
    return left


def adopt(spec: PoolSpec, tag: str) -> None:
    """Journal what can be known of a run from its tag alone. Its faults have expired by themselves."""
    visit, roles = Visit(tag, spec), {"submit": SUBMITS, "execute": EXECUTES}
    held = [remote for remote, found in _holders(spec) if found.tag == tag]
    if not held:
        return
    visit.begin()
    try:
        for remote in held:
            for what in (VISITED, *(roles[role] for role in remote.spec.roles if role in roles)):
                visit.journal.promise(f"{what} {remote.name}", ())
            if spec.join or remote.spec.is_set_up:
                promise_put_back(remote, visit.journal)
    except BaseException:
        visit.forget()  # half a journal would heal half, and call it all
        raise
    finally:
        visit.let_go()
        for remote in held:
            remote.disconnect()


def _holders(spec: PoolSpec) -> list[tuple[Remote, locks.Holder]]:
    def look(remote: Remote) -> locks.Holder | None:
        try:
            if remote.machine and not remote.is_running():
                return None
            remote.greet()
            return locks.holder(remote.host)
        finally:
            remote.disconnect()

    remotes = [Remote(host) for host in spec.hosts]
    return [(remote, found) for remote, found in zip(remotes, each(look, remotes), strict=True) if found]


def foreign_locks(spec: PoolSpec) -> list[str]:
    """The locks of runs that this machine has no journal of."""
    known = {visit.tag for visit in visits()}
    return [
        f"{found} on {remote.name}. If it is dead, add: --run {found.tag}"
        for remote, found in _holders(spec)
        if found.tag not in known
    ]
