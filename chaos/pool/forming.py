"""Waits for a pool to form, and says which daemon is to blame if it doesn't."""

import contextlib
import re
from collections.abc import Callable, Sequence
from functools import partial

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from chaos.condor.access_point import AccessPoint
from chaos.logs.addresses import abridged
from chaos.logs.obstacles import Stage
from chaos.logs.secrets import redact
from chaos.model.case import Role
from chaos.model.duties import longest_vacancy
from chaos.model.errors import PoolError
from chaos.pool.clock import PoolClock
from chaos.pool.diagnosis import quoted_causes
from chaos.pool.live import Node, Pool, each

FORMING_SECONDS = 60.0
_STARTS_BEFORE_GIVING_UP = 2
_SHARED_PORT_RETRY = 60


class Unformed(PoolError):
    """The nodes answer, and it is HTCondor that doesn't come up on them."""


def holds_within(seconds: float, condition: Callable[[], object], *, step: float = 0.05) -> bool:
    polling = Retrying(
        retry=retry_if_result(lambda result: not result),
        stop=stop_after_delay(seconds),
        wait=wait_fixed(step),
        retry_error_callback=lambda _: False,
    )
    return bool(polling(condition))


def await_file(node: Node, path: str, what: str) -> None:
    if not holds_within(FORMING_SECONDS, lambda: node.host.read(path, 0, 1) is not None, step=0.02):
        raise PoolError(f"{node.name}: didn't reach {what} within {FORMING_SECONDS:g} s")


def _log(node: Node, daemon: str) -> str:
    path = node.facts.config.get(f"{daemon}_LOG")
    text = node.host.read(path) if path else None
    if not text and daemon == "MASTER" and node.host.os == "linux":
        text = node.host.read("/var/tmp/condor_master.out")
    return redact(text or b"").decode(errors="replace")


def blame(
    node: Node, daemon: str, problem: str, *, peers: Sequence[Node] = (), since: float | None = None
) -> PoolError:
    """Quotes the lines that say why, which may be in the logs of `peers`; or else the end of its own."""
    lines = _log(node, daemon).splitlines()[-6:] or _log(node, "MASTER").splitlines()[-6:]
    tail = "".join(f"\n  {abridged(line)}" for line in lines) or " It wrote no log."
    said = quoted_causes([node, *(peer for peer in peers if peer is not node)], Stage.FORMING, since) or tail
    return Unformed(f"The pool didn't form: the {daemon.lower()} on {node.name} {problem}.{said}")


def raise_if_refused(node: Node) -> None:
    """Says so if the node answers, and its HTCondor can't read the configuration."""
    said = ""
    with contextlib.suppress(PoolError):
        told = node.host.run(["condor_config_val", "LOG"])
        said = " ".join(redact(told.stderr + told.stdout).decode().split())[:400] if told.status == 1 else ""
    if said:
        raise Unformed(f"The pool didn't form: HTCondor on {node.name} refuses its configuration: {said}")


def raise_if_dying(node: Node) -> None:
    if not node.daemons("master"):
        raise blame(node, "MASTER", "isn't running")
    deaths = re.findall(r"The (\w+) \(pid \d+\) (?:exited|died)", _log(node, "MASTER"))
    for daemon in dict.fromkeys(deaths):
        if deaths.count(daemon) >= _STARTS_BEFORE_GIVING_UP:
            raise blame(node, daemon, "keeps exiting")


def _await(
    condition: Callable[[], object], nodes: list[Node], seconds: float, clock: PoolClock, step: float = 0.05
) -> bool:
    """Looks for a dying daemon every two seconds, so that a broken pool doesn't use up the deadline."""
    deadline = clock.deadline(seconds)
    while not clock.within(2, condition, step=step):
        each(raise_if_dying, nodes)
        if clock.now() > deadline:
            return False
    return True


def await_daemon(node: Node, daemon: str) -> None:
    address_file = node.setting(f"{daemon}_ADDRESS_FILE")
    if not _await(lambda: node.host.read(address_file), [node], FORMING_SECONDS, PoolClock()):
        raise blame(node, daemon, "didn't start")


def _lists(manager: Node) -> set[str]:
    """The execute nodes in its own collector."""
    told = manager.host.run(["condor_status", "-pool", manager.machine, "-autoformat", "Machine"])
    return set(told.text.lower().split())


def await_head_start(primary: Node, clock: PoolClock) -> None:
    """Until it has its turn, so that a node which stands by for it may start."""
    if Role.SUBMIT in primary.roles:
        await_file(primary, f"{primary.setting('SPOOL')}/SCHEDD.lock", "the lock on its spool")
        return
    # Collectors or HADs that start together dial each other at once, and both block until they time out.
    seconds = FORMING_SECONDS + clock.wall(longest_vacancy("negotiator", primary.facts.config))
    if not _await(lambda: primary.daemons("negotiator"), [primary], seconds, clock, 0.2):
        raise blame(primary, "HAD", "elected no negotiator")


def _await_managers(pool: Pool, managers: list[Node]) -> None:
    """Until each has all of its daemons and knows the pool, since a tool may ask any collector."""
    home = {node.machine.lower() for node in pool.job_nodes if not pool.topology[node.name].flocked}
    for node in managers:
        if not pool.clock.within(FORMING_SECONDS, partial(lambda one: _lists(one) >= home, node), step=0.25):
            raise blame(node, "COLLECTOR", "doesn't list every execute node", peers=managers)
        if not _await(partial(node.daemons, "replication"), [node], FORMING_SECONDS, pool.clock):
            raise blame(node, "REPLICATION", "didn't start")


def _unadvertised(pool: Pool, schedd: AccessPoint) -> float:
    """A master starts a schedd that fails over before its shared port, so its first ad has no port."""
    interval = pool.node(schedd.host.name).facts.config.get("SCHEDD_INTERVAL") or "300"
    return _SHARED_PORT_RETRY + (schedd.number(interval) or 300)


def await_formed(pool: Pool) -> None:
    """Each schedd answers and the collector lists every execute node. Only a canary proves more."""
    seen: set[str] = set()

    def answers(schedd: AccessPoint) -> bool:
        try:
            schedd.queue()
        except PoolError:
            return False
        return True

    def all_listed() -> bool:
        try:
            seen.update(ad["Machine"].lower() for ad in pool.access_point.slots(pool.machines))
        except PoolError:
            return False
        return seen >= {machine.lower() for machine in pool.machines}

    watched = [] if pool.shared else pool.nodes
    peers, since = pool.with_role(Role.MANAGER), pool.clock.now() if pool.shared else None
    seconds = FORMING_SECONDS + 2 * len(pool.nodes)
    for member in pool.access_point.members:
        late = pool.clock.wall(_unadvertised(pool, member)) if len(member.logins) > 1 else 0
        if not _await(partial(answers, member), watched, seconds + late, pool.clock):
            raise blame(pool.node(member.host.name), "SCHEDD", "doesn't answer", peers=peers, since=since)
    if not _await(all_listed, watched, seconds, pool.clock):
        missing = next(node for node in pool.with_role(Role.EXECUTE) if node.machine.lower() not in seen)
        raise blame(missing, "STARTD", "isn't known to the collector", peers=peers, since=since)
    for group in (group for group in pool.topology.groups if group.daemon == "negotiator"):
        _await_managers(pool, [pool.node(name) for name in group.nodes])
    pool.require_reachable()
