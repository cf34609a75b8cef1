"""Faults that are set like a trap, and land when the pool springs them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from chaos.faults.base import Fault, Target
from chaos.model.traits import Trait

if TYPE_CHECKING:
    from chaos.pool.live import Node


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
    """It is armed once its `when` holds. When it has fired, the fault of `for_node` takes over.

    Until then the target's node is any that can be reached, and `undo` takes the trap away.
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
