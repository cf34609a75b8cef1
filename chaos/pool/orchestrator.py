"""The switch of a node that is a pod, which its orchestrator can also take away."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from chaos.pool.power import Power


@dataclass(frozen=True)
class Removal:
    evict: bool = False
    grace: int = 30
    """Real seconds from SIGTERM to SIGKILL."""
    overrun: bool = False
    """HTCondor isn't told of the SIGTERM, so that the grace period runs out."""


@runtime_checkable
class PodSwitch(Power, Protocol):
    """After `remove` the node is off, and `start` makes a new pod of the same name."""

    def require(self, removal: Removal) -> None:
        """Raises Unsupported if the namespace lacks a right for it."""

    def remove(self, removal: Removal) -> None:
        """Returns once the pod is gone."""

    def removed(self) -> str | None:
        """How the pod ended, if the cluster no longer has it."""
