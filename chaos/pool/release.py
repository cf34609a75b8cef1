"""A version of HTCondor, as something that a node can be made from."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from chaos.pool.tables import BaseSpec
from chaos.transports.base import Transport


class NodeImage(Protocol):
    @property
    def name(self) -> str: ...

    def idle(self) -> AbstractContextManager[Transport]:
        """A machine made from it, with no network and no daemon running. Raises PoolError."""


@dataclass(frozen=True)
class Release:
    """What a node is replaced with."""

    spec: BaseSpec
    image: NodeImage
