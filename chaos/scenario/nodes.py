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
    standby: bool = False
    workload: int | None = None

    def __post_init__(self) -> None:
        if self.busy is not None:
            values.flag("busy", self.busy)
        if self.name is not None:
            values.text("the node's name", self.name)
        if self.rank is not None:
            values.whole_number("the rank", self.rank, -values.LARGEST)
        if self.step is not None:
            values.whole_number("the step", self.step, 1)
        values.flag("standby", self.standby)
        if self.workload is not None:
            values.whole_number("the workload", self.workload, 1)

    def _has_the_role(self, node: str, situation: Situation) -> bool:
        """Whether a manager or an access point is the one that serves our jobs now."""
        topology, schedds = situation.topology, situation.submitted_to
        if situation.stands_by(node) != self.standby:
            return False
        if self.role is Role.MANAGER:
            return not any(place.flocked and place.name == node for place in topology)
        if self.workload is not None:
            return topology.primary_of(node) in schedds[self.workload - 1 : self.workload]
        return not schedds or topology.primary_of(node) in schedds

    def candidates(self, situation: Situation) -> list[str]:
        names = [node.name for node in situation.nodes if self.role is None or self.role in node.roles]
        if self.name is not None:
            names = [name for name in names if name == self.name]
        elif self.role in (Role.MANAGER, Role.SUBMIT):
            names = [name for name in names if self._has_the_role(name, situation)]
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
        role = "central manager" if self.role is Role.MANAGER else "access point"
        whose = f" of workload {self.workload}" if self.workload else ""
        return f"{'a standby' if self.standby else 'the'} {role}{whose}"


def execute(*, busy: bool | None = None) -> Selector:
    """An execute node. `busy=True` is one that runs our jobs, and `busy=False` one that doesn't."""
    return Selector(Role.EXECUTE, busy=busy)


def claimed() -> Selector:
    """An execute node that holds one of our jobs in any state, even one that hasn't started yet."""
    return Selector(Role.EXECUTE, claimed=True)


def access_point(*, workload: int | None = None, standby: bool = False) -> Selector:
    """The node that runs a schedd with our jobs now, or the schedd of this workload, counted from 1.

    With `standby=True` it is the node that waits to take that schedd over.
    """
    return Selector(Role.SUBMIT, workload=workload, standby=standby)


def manager(*, standby: bool = False) -> Selector:
    """The central manager that runs the negotiator now, or with `standby=True` one that doesn't."""
    return Selector(Role.MANAGER, standby=standby)


def named(name: str) -> Selector:
    """The node of this name, such as `ep1`."""
    return Selector(name=name)


def of_rank(rank: int) -> Selector:
    """The node that runs this rank of a parallel job; -1 is the last."""
    return Selector(Role.EXECUTE, rank=rank)


def of_step(step: int) -> Selector:
    """The node that an earlier step, counted from 1, hit."""
    return Selector(step=step)
