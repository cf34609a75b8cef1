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


@dataclass(frozen=True)
class Topology:
    nodes: tuple[Place, ...] = ()

    def __iter__(self) -> Iterator[Place]:
        return iter(self.nodes)

    def __getitem__(self, name: str) -> Place:
        return {place.name: place for place in self.nodes}[name]

    def with_role(self, role: Role) -> list[Place]:
        return [place for place in self.nodes if role in place.roles]
