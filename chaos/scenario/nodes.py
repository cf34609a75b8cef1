"""Selectors: which node a fault hits. Among several that fit, the seed decides."""

from dataclasses import dataclass

from chaos.model.case import Role
from chaos.scenario import values
from chaos.scenario.situation import Situation


@dataclass(frozen=True)
class Selector:
    role: Role | None = None
    busy: bool | None = None
    name: str | None = None
    rank: int | None = None
    step: int | None = None
    claimed: bool = False

    def __post_init__(self) -> None:
        if self.busy is not None:
            values.flag("busy", self.busy)
        if self.name is not None:
            values.text("the node's name", self.name)
        if self.rank is not None:
            values.whole_number("the rank", self.rank, -values.LARGEST)
        if self.step is not None:
            values.whole_number("the step", self.step, 1)

    def candidates(self, situation: Situation) -> list[str]:
        names = [node.name for node in situation.nodes if self.role is None or self.role in node.roles]
        if self.name is not None:
            names = [name for name in names if name == self.name]
        if self.busy is not None:
            names = [name for name in names if bool(situation.running_on(name)) == self.busy]
        if self.claimed:
            names = [name for name in names if situation.placed_on(name)]
        if self.rank is not None:
            placements = [situation.nodes_of(ad) for ad in situation.running]
            hosts = {nodes[self.rank] for nodes in placements if -len(nodes) <= self.rank < len(nodes)}
            names = [name for name in names if name in hosts]
        if self.step is not None:
            names = [
                name for name in names if any((f.step, f.node) == (self.step, name) for f in situation.faults)
            ]
        return names

    def __str__(self) -> str:
        if self.name is not None:
            return self.name
        if self.step is not None:
            return f"the node of step {self.step}"
        if self.rank is not None:
            return f"the node of rank {self.rank}"
        if self.role is Role.EXECUTE:
            which = {True: "a busy", False: "an idle", None: "a claimed" if self.claimed else "an"}[self.busy]
            return f"{which} execute node"
        return "the central manager" if self.role is Role.MANAGER else "the access point"


def execute(*, busy: bool | None = None) -> Selector:
    """An execute node. `busy=True` is one that runs our jobs, and `busy=False` one that doesn't."""
    return Selector(Role.EXECUTE, busy=busy)


def claimed() -> Selector:
    """An execute node that holds one of our jobs in any state, even one that hasn't started yet."""
    return Selector(Role.EXECUTE, claimed=True)


def access_point() -> Selector:
    """The node from which the jobs are submitted."""
    return Selector(Role.SUBMIT)


def manager() -> Selector:
    """The central manager."""
    return Selector(Role.MANAGER)


def named(name: str) -> Selector:
    """The node of this name, such as `ep1`."""
    return Selector(name=name)


def of_rank(rank: int) -> Selector:
    """The node that runs this rank of a parallel job; -1 is the last."""
    return Selector(Role.EXECUTE, rank=rank)


def of_step(step: int) -> Selector:
    """The node that an earlier step, counted from 1, hit."""
    return Selector(step=step)
