"""The shape of a pool: its nodes by name, each with its roles, networks and volumes."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

POOL_NETWORK = "pool"


class Role(StrEnum):
    MANAGER = "manager"
    SUBMIT = "submit"
    EXECUTE = "execute"


@dataclass(frozen=True)
class Volume:
    """Nodes that name the same volume share it."""

    name: str
    folder: str
    megabytes: int | None = None
    """None if it has no limit of its own."""


@dataclass(frozen=True)
class Place:
    """One node's place in the pool."""

    name: str
    roles: tuple[Role, ...]
    networks: tuple[str, ...] = (POOL_NETWORK,)
    volumes: tuple[Volume, ...] = ()
    aliases: tuple[str, ...] = ()
    """Other host names that it answers to."""
    primary: str = ""
    """The node whose negotiator or schedd it stands by for."""
    flocked: bool = False
    """It belongs to another pool, to which jobs flock."""


@dataclass(frozen=True)
class Group:
    """Nodes that take turns to run one daemon. The first has the first turn."""

    daemon: str
    nodes: tuple[str, ...]


@dataclass(frozen=True)
class Topology:
    nodes: tuple[Place, ...] = ()

    def __iter__(self) -> Iterator[Place]:
        return iter(self.nodes)

    def __getitem__(self, name: str) -> Place:
        return {place.name: place for place in self.nodes}[name]

    def with_role(self, role: Role) -> list[Place]:
        return [place for place in self.nodes if role in place.roles]

    def primary_of(self, name: str) -> str:
        """Itself, unless it stands by for another. A schedd goes by the name of its primary node."""
        return next((place.primary for place in self.nodes if place.name == name), "") or name

    def group_of(self, name: str) -> tuple[str, ...]:
        """The node and those that it takes turns with."""
        primary = self.primary_of(name)
        return (primary, *(place.name for place in self.nodes if place.primary == primary))

    @property
    def groups(self) -> list[Group]:
        return [
            Group("negotiator" if Role.MANAGER in place.roles else "schedd", nodes)
            for place in self.nodes
            if not place.primary and (nodes := self.group_of(place.name))[1:]
        ]

    @property
    def schedds(self) -> list[str]:
        return [place.name for place in self.with_role(Role.SUBMIT) if not place.primary]

    def shares(self, name: str, daemon: str) -> bool:
        """Whether the node runs this daemon only when it has its turn."""
        return any(group.daemon == daemon and name in group.nodes for group in self.groups)
