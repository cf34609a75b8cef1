"""A pool that is up, whoever provides it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from chaos.condor.access_point import AccessPoint
from chaos.hosts.base import Facts, Host, Undo
from chaos.model.case import ClockStep, NodeRecord, Override, Role
from chaos.model.errors import PoolError, Unsupported
from chaos.model.snapshot import Process
from chaos.model.topology import Place, Topology
from chaos.pool.accounts import possible_accounts, runs_as_owner
from chaos.pool.capabilities import Capability
from chaos.pool.clock import PoolClock
from chaos.pool.disk import Disk
from chaos.pool.power import Power
from chaos.pool.release import Release
from chaos.pool.timers import Timers

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_AT_ONCE = 8
_CLOCK_NOISE = 0.25
_TRIALS = {
    Capability.FIREWALL: [["nft", "list", "tables"]],
    Capability.SHAPING: [["tc", "qdisc", "show"], ["ip", "-json", "route"]],
}


def each(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Side by side. All of it is done before the first error is raised."""
    with ThreadPoolExecutor(_AT_ONCE) as workers:
        futures = [workers.submit(work, item) for item in items]
    return [future.result() for future in futures]


@dataclass(eq=False)
class Node:
    name: str
    roles: tuple[Role, ...]
    host: Host
    address: str
    power: Power | None = None
    facts: Facts = field(default_factory=lambda: Facts("", {}, 0, 0))
    skew: float = 0
    """How far its clock is ahead of pool time."""
    boot_seconds: float = field(default=0, kw_only=True)
    """The wall time that it may take to boot, which none of HTCondor's timers allows for."""
    withheld: Mapping[Capability, str] = field(default_factory=dict)
    """What its provider would need for each capability that it can't give, such as a command."""
    owner: str = ""
    """The account that submits our jobs, if they run as their owner here."""

    time_map: list[tuple[float, float]] = field(default_factory=list)
    """After each change of its skew: the pool's time, and its own."""
    worker: str = field(default="", kw_only=True)
    """The machine of a cluster that it runs on."""
    clock_steps: Sequence[ClockStep] = field(default=(), kw_only=True)
    """Those that faults have made, which the harness's own processes don't see."""
    disk: Disk | None = field(default=None, kw_only=True)
    """Only in a case that may cut its power."""

    def try_tools(self) -> dict[Capability, str]:
        """Withholds what its programs can't do, and returns that."""
        found = {}
        for capability, trials in _TRIALS.items() if self.host.os == "linux" else ():
            for tool, why in self.host.ask("unusable_tools", trials=trials).items():
                found[capability] = f"{tool} on {self.name}, where it {why}"
        self.withheld = {**self.withheld, **found}
        return found

    def reread_clock(self, clock: PoolClock, since: float) -> None:
        """A VM's clock stands still while it is paused, and is set anew as it boots."""
        self.host.ask("now")  # the first answer may take a login
        asked, now = clock.now(), self.host.ask("now")
        expected = min(max(now - self.skew, asked), clock.now())
        if abs(now - self.skew - expected) > _CLOCK_NOISE:
            read_at = self.facts.now - self.skew
            self.time_map = self.time_map or [(read_at, self.facts.now)]
            self.skew = now - expected
            self.time_map.append((since, since + self.skew))

    def pool_time(self, own: float) -> float:
        """`own` is a time by this node's clock."""
        pairs = self.time_map or [(0, self.skew)]
        pool, local = next((pair for pair in reversed(pairs) if pair[1] <= own), pairs[0])
        return pool + own - local

    def grant(self, kind: str, needs: Iterable[Capability]) -> None:
        """Raise Unsupported if its provider withholds what this kind of fault needs."""
        for missing in filter(None, map(self.withheld.get, needs)):
            raise Unsupported(f"{kind} needs {missing}")

    @property
    def machine(self) -> str:
        return self.facts.config.get("FULL_HOSTNAME", self.name)

    def setting(self, name: str) -> str:
        if name not in self.facts.config:
            raise PoolError(f"{self.name}: its configuration has no {name}")
        return self.facts.config[name]

    @property
    def switch(self) -> Power:
        if self.power is None:
            raise Unsupported(f"{self.name} has no provider that could switch it off")
        return self.power

    @property
    def execute_folders(self) -> list[str]:
        if Role.EXECUTE not in self.roles:
            return []
        names = (name for name in self.facts.config if name.endswith((".EXECUTE", "_EXECUTE")))
        more = (self.setting(name) for name in names if name.startswith("SLOT") or "." in name)
        return sorted({self.setting("EXECUTE"), *filter(None, more)})

    @property
    def run_accounts(self) -> str:
        if self.host.os == "windows":
            return r"(?i)condor-(reuse-)?slot\d+(_\d+)?|condor-run-\d+"
        return self.facts.config.get("DEDICATED_EXECUTE_ACCOUNT_REGEXP") or "nobody"

    @property
    def watched_accounts(self) -> str:
        """All that a job may run as, dedicated to jobs or not."""
        if self.host.os == "windows":
            return self.run_accounts
        return possible_accounts(self.facts.config, self.owner)

    def daemons(self, name: str) -> list[Process]:
        """The processes of a daemon, without the workers that it forks."""
        found = [process for process in self.host.processes() if process.name == f"condor_{name}"]
        pids = {process.pid for process in found}
        return [process for process in found if process.ppid not in pids]

    def record(self) -> NodeRecord:
        pairs = self.time_map or [(self.facts.now - self.skew, self.facts.now)]
        zone = self.facts.utc_offset - (pairs[0][1] - pairs[0][0])
        return NodeRecord(
            self.name,
            self.roles,
            self.host.os,
            self.machine,
            self.facts.version,
            self.facts.utc_offset,
            self.run_accounts if Role.EXECUTE in self.roles else "",
            tuple((pool, own + zone) for pool, own in pairs),
            watched_accounts=self.watched_accounts if Role.EXECUTE in self.roles else "",
        )


class Pool(ABC):
    """Made without touching anything. `teardown` is due after `bring_up`, even if that failed."""

    shared = False
    has_points = False
    """Its daemons count their crash points, and can be made to fail there."""
    login_ports: Sequence[int] = (22,)
    """The harness reaches the nodes through these, so no fault of the network closes them."""
    access_point: AccessPoint
    work_folder: str
    """On the access point, for the files of this case's jobs."""

    def __init__(self, tag: str, clock: PoolClock) -> None:
        self.tag = tag
        self.clock = clock
        self.nodes: list[Node] = []
        self.overrides: tuple[Override, ...] = ()
        self.submit_commands: Mapping[str, str] = {}
        """What the site wants in every job, and so in the harness's own."""
        self.problems: list[str] = []
        """What happened behind the case's back, and rules out a pass."""
        self.interrupt = threading.Event()
        """Set once the run is to end, for a provider that may wait long."""
        self.worker_lag: Mapping[str, float] = {}
        self.disturbance = ""
        """What its provider's own machinery did to it. Such a case tells nothing, and is run again."""

    @abstractmethod
    def bring_up(self) -> None:
        """Start or attach to every node, and learn its facts."""

    @abstractmethod
    def teardown(self) -> list[str]:
        """Returns what of ours is still there."""

    def require_reachable(self) -> None:  # noqa: B027
        """Called once it has formed. Raise PoolError if the network keeps the schedd from a node."""

    def journal_file(self, evidence: Path) -> Path:
        """Where undo actions are written, so that `heal` can find them."""
        return evidence / "undo.jsonl"

    def permit(self, kind: str, node: Node) -> None:  # noqa: B027
        """Raise Unsupported unless this kind of fault may hit this node. Asks the node nothing."""

    def expect(  # noqa: B027
        self, kind: str, nodes: Sequence[str], able: Callable[[], Sequence[str]] | None = None
    ) -> None:
        """Told of each step when it is scheduled: its kind of fault, and the nodes that it could hit.

        `able` names those anew, or raises Unsupported, by what has been learnt of their tools since.
        """

    def refusal(self, kind: str, node: Node) -> str | None:
        """Why the node must be left alone right now. Asked when aiming, and again just before injecting."""
        return None

    def arm(self, name: str, undo: Sequence[Undo], seconds: float) -> None:  # noqa: B027
        """Called between journal and fault. The fault should be over in `seconds` of wall time."""

    def disarm(self, name: str, undo: Sequence[Undo]) -> None:  # noqa: B027
        """Called once the undo is done."""

    @property
    def not_tested(self) -> tuple[str, ...]:
        """How it differs from the site's, a sentence each. Known once it is up."""
        return ()

    @property
    def topology(self) -> Topology:
        """A provider that made the nodes also knows their networks, volumes and aliases."""
        return Topology(tuple(Place(node.name, node.roles) for node in self.nodes))

    def replace(self, node: Node, release: Release) -> str | None:
        """Returns HTCondor's complaint if it refuses the node's configuration, and so can't be started."""
        raise Unsupported(f"{node.name} wasn't made by the harness, and so can't be replaced")

    def find_owners(self) -> None:
        for node in self.with_role(Role.EXECUTE):
            as_owner = runs_as_owner(node.facts.config, self.submit_node.facts.config)
            node.owner = self.access_point.owner if as_owner else ""

    def address_of(self, node: Node, *, seen_from: Node) -> str:
        return node.address

    def with_role(self, role: Role) -> list[Node]:
        return [node for node in self.nodes if role in node.roles]

    def node(self, name: str) -> Node:
        return next(node for node in self.nodes if node.name == name)

    @property
    def submit_node(self) -> Node:
        """The one that runs the first schedd now."""
        nodes = self.with_role(Role.SUBMIT)
        return self.node(self.access_point.host.name) if nodes[1:] else nodes[0]

    def access_point_on(self, node: str) -> AccessPoint:
        """The one whose schedd this node runs, or stands by for. For any other node, the first."""
        members = self.access_point.members
        return next((member for member in members if node in member.logins), members[0])

    @property
    def job_nodes(self) -> list[Node]:
        """The execute nodes that this case's jobs may use."""
        return self.with_role(Role.EXECUTE)

    @property
    def machines(self) -> list[str]:
        return [node.machine for node in self.job_nodes]

    @property
    def timers(self) -> Timers:
        return Timers.of((node.facts.config for node in self.nodes), self._evaluate)

    def _evaluate(self, expression: str) -> float | None:
        return self.access_point.number(expression)

    def disconnect(self) -> None:
        for node in self.nodes:
            node.host.close()
        for member in self.access_point.members if hasattr(self, "access_point") else ():
            for host in member.logins.values():
                host.close()
