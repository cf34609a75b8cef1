"""A fault aims, says how it is undone, injects, confirms its effect, and names what it excuses."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from chaos.hosts.base import Action, Undo
from chaos.model.case import Role
from chaos.model.errors import InputError, Unsupported
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import Process
from chaos.model.traits import Trait
from chaos.pool.capabilities import POWER, Capability
from chaos.scenario import nodes
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector
from chaos.scenario.situation import Situation
from chaos.scenario.values import one_of as one_of
from chaos.scenario.when import Trigger, jobs_running, now

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from chaos.pool.live import Node, Pool

Aim = TypeVar("Aim", bound="DataclassInstance")
BUSY_NODE = nodes.execute(busy=True)
ACCESS_POINT = nodes.access_point()
JOBS_RUNNING, AT_ONCE = jobs_running(), now()


@dataclass
class Target:
    """One injection of one fault. Faults are frozen values, so what they learn goes here."""

    pool: Pool
    node: Node
    name: str
    """Unique, and fit to name a file or a firewall table."""
    victims: list[str]
    """The live jobs that it hits."""
    situation: Callable[[], Situation]
    event_logs: Sequence[str] = ()
    """On the access point."""
    processes: list[Process] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)
    """The fields of all that was kept, by name. `keep` and `aimed` are the typed way in and out."""
    start: float = 0
    end: float | None = None
    landed: float | None = None

    def keep(self, value: Aim) -> Aim:
        """Keeps a dataclass for the later hooks."""
        self.notes.update({item.name: getattr(value, item.name) for item in fields(value)})
        return value

    def aimed(self, kind: type[Aim]) -> Aim:
        """What `aim` returned, or another hook kept."""
        return kind(**{item.name: self.notes[item.name] for item in fields(kind) if item.name in self.notes})

    def take_aim(self, fault: Fault) -> bool:
        """Whether the fault has something to hit here."""
        found = fault.aim(self)
        if is_dataclass(found) and not isinstance(found, type):
            self.keep(found)
        return bool(found)

    def excuse(self, effect: Effect, **details: Any) -> Excuse:
        """An excuse that holds on this node while the fault lasts, unless `details` say otherwise."""
        return replace(Excuse(effect, self.node.name, start=self.start, end=self.end), **details)

    def for_victims(self, *effects: Effect) -> list[Excuse]:
        """For a fault that names its jobs: each may suffer each effect once, while the fault lasts."""
        # Aimed at a central manager, it hits jobs that run elsewhere.
        node = None if self.node.roles == (Role.MANAGER,) else self.node.name
        return [self.excuse(effect, job=job, node=node) for effect in effects for job in self.victims]

    def for_runs(self, *effects: Effect, **details: Any) -> list[Excuse]:
        """For a fault that hits whatever runs on its node, or under its schedd, listed as a victim or not."""
        if self.node.roles == (Role.MANAGER,):  # a running job needs no central manager
            return []
        return [self.excuse(effect, **details) for effect in effects]

    def messages(self, *codes: str, **details: Any) -> list[Excuse]:
        """Tickets for log lines with these finding codes, on this node."""
        return [self.excuse(Effect.MESSAGE, message=code, **details) for code in codes]

    def undo(self, op: str, **args: Any) -> Undo:
        """An undo that is one of the node's own operations."""
        return Undo(self.node.name, Action(op, args))

    def undo_by(self, *argv: str, node: Node | None = None, user: str | None = None) -> Undo:
        """An undo that runs a command. Its status is ignored, since there may be nothing to undo."""
        return Undo((node or self.node).name, Action("run", {"argv": argv, "seconds": 25, "user": user}))

    def undo_for_jobs(self, tool: str, jobs: Sequence[str]) -> list[Undo]:
        """Undos that run `condor_release` or the like as the jobs' owner, wherever they are queued."""
        return [
            self.undo_by(
                tool, "-constraint", one.among(jobs), node=self.pool.node(one.host.name), user=one.owner
            )
            for one in self.pool.access_point.holding(jobs)
        ]

    def run(self, *argv: str) -> str:
        """Runs a program on the node, and returns what it printed. Any status but 0 is an error."""
        return self.node.host.run(argv).check(self.node.name, argv[0]).text

    def victims_logged(self, *codes: int) -> bool:
        situation = self.situation()
        return all(situation.trace(job).since(self.start, *codes) for job in self.victims)

    def surviving(self) -> list[Process]:
        """Those of `processes` that are still there, as they are now."""
        ours = {process.identity for process in self.processes}
        return [process for process in self.node.host.processes() if process.identity in ours]

    @property
    def outlasted_lease(self) -> bool:
        """Whether a lease may have run out. Up to a third of it had passed before the fault."""
        return self.end is None or self.end - self.start > self.pool.timers.lease / 2


@dataclass(frozen=True)
class Fault(ABC):
    """The base of every fault, which is a frozen dataclass with a `kind` and the hooks below."""

    kind: ClassVar[str]
    systems: ClassVar[tuple[str, ...]] = ("linux", "windows")
    needs: ClassVar[tuple[Capability, ...]] = ()
    """Where a node lacks one, the fault is aimed elsewhere, or its case is skipped."""
    traits: ClassVar[tuple[Trait, ...]] = ()

    _: KW_ONLY
    when: Trigger = JOBS_RUNNING
    until: Trigger = AT_ONCE

    def __post_init__(self) -> None:
        for key in ("when", "until"):
            if not isinstance(getattr(self, key), Trigger):
                raise InputError(f"{key}= should be a trigger, such as when.jobs_running() or when.after(30)")
        if not isinstance(self.selector, Selector):
            raise InputError("the node should be a selector, such as nodes.execute(busy=True)")

    def __str__(self) -> str:
        own = (item.name for item in fields(self) if not item.kw_only and item.name != "node")
        given = {name: getattr(self, name) for name in own}
        details = ", ".join(f"{key}={it}" for key, it in given.items() if isinstance(it, Trigger) or it)
        return f"{self.kind}{f' ({details})' if details else ''} on {self.selector}"

    @property
    def selector(self) -> Selector:
        """Where it is aimed: its `node` field, if it has one."""
        selector: Selector = getattr(self, "node", ACCESS_POINT)
        return selector

    def change(self) -> PoolChange:
        """What the pool must be like for it, which has to be known before the pool starts."""
        return PoolChange()

    def for_node(self, node: Node) -> Fault:
        """The fault that does this one's work on that node's system."""
        return self

    def require(self, node: Node) -> None:
        """Raise Unsupported if it can't be done to this node."""
        if node.host.os not in self.systems:
            raise Unsupported(f"{self.kind} can't be done on {node.name}, which runs {node.host.os}")
        if POWER.intersection(self.needs) and node.power is None:
            raise Unsupported(f"{self.kind} needs a provider that can switch {node.name} off")

    def aim(self, target: Target) -> object:
        """Narrow the target down, changing nothing in the pool.

        Returns a dataclass of what it found, which the later hooks get from `target.aimed`, or True if they
        need nothing. None or False means "not there yet". If subclasses are to build on this hook, return
        `target.keep(found)`, so that the value lasts whatever they return.
        """
        return True

    def undo(self, target: Target) -> Iterable[Undo]:
        """The steps that reverse it. They are written down first, and must be safe to repeat."""
        return ()

    @abstractmethod
    def inject(self, target: Target) -> None:
        """Does the harm."""

    @abstractmethod
    def confirm(self, target: Target) -> str | None:
        """The effect as seen from outside, or None while it can't be seen."""

    def lapsed(self, target: Target) -> str | None:
        """Asked before the undo: what has ended the fault before its time, if anything has."""
        return None

    def recovered(self, target: Target) -> bool:
        """Whether the undo can be seen to have worked."""
        return True

    def met(self, target: Target) -> str | None:
        """For a fault that lies in wait, once it is undone: what ran into it. None means that it missed."""
        return ""

    def extra_seconds(self, target: Target) -> float:
        """Wall time that its effect or its undo may take on top of the pool's timers, as for a boot."""
        return 0

    def excuses(self, target: Target) -> Iterable[Excuse]:
        """Its tickets: what it may cost jobs, and which lines it may put into daemons' logs."""
        return ()

    def restarts(self, target: Target) -> Iterable[Excuse]:
        """The daemons that it makes start anew. By default, each on its node may do so once."""
        return [] if Trait.SPARES_DAEMONS in self.traits else [target.excuse(Effect.RESTART)]

    def by_hand(self) -> Sequence[str]:
        """For a bug report: the command that injects it, then the one that undoes it, if any."""
        return [f"# {self}"]


@dataclass(frozen=True)
class Firing:
    node: Node
    time: float
    what: str
    """Where and how it was sprung."""
    jobs: Sequence[str] | None = None
    """The jobs that it hit, if they aren't all those of the node."""


@dataclass(frozen=True)
class ArmedFault(Fault):
    """Set like a trap. It is armed once its `when` holds.

    When it has fired, the fault of `for_node` takes over. Until then the target's node is any that can be
    reached, and `undo` takes the trap away.
    """

    traits: ClassVar[tuple[Trait, ...]] = (Trait.ARMED,)

    @abstractmethod
    def arm(self, target: Target, nodes: Sequence[Node]) -> None:
        """So that it fires once at most, on one of these nodes."""

    @abstractmethod
    def fired(self, target: Target) -> Firing | None:
        """Also leaves in the target what the fault that takes over needs to know."""

    @abstractmethod
    def disarm(self, target: Target) -> str | None:
        """Returns why it never fired, or None if it has."""

    @abstractmethod
    def for_node(self, node: Node) -> Fault: ...

    def inject(self, target: Target) -> None:
        self.for_node(target.node).inject(target)

    def confirm(self, target: Target) -> str | None:
        return self.for_node(target.node).confirm(target)


def outage_excuses(target: Target) -> list[Excuse]:
    """Cutting a shadow off from its starter costs the job its run only once the lease may have expired."""
    disconnects = target.for_runs(Effect.DISCONNECT, times=None)
    return (
        [*disconnects, *target.for_runs(Effect.RERUN)]
        if disconnects and target.outlasted_lease
        else disconnects
    )
