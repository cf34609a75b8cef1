"""What a feature adds to a pool of containers. Each feature is one subclass, in a file of its own."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from chaos.model.topology import Place
from chaos.pool.live import Node
from chaos.pool.power import Power
from chaos.providers.docker.image import Image
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool


class Equipment:
    """Made with the pool, before its nodes. If the engine can't give it, that raises Unsupported."""

    def __init__(self, pool: "DockerPool") -> None:
        self.pool = pool

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        raise NotImplementedError

    def place(self, place: Place) -> Place:
        """The node's place, with any more volumes."""
        return place

    def image(self, node: Node, image: Image) -> Image:
        """What the node starts from. `Image.extended` adds programs."""
        return image

    def power(self, node: Node, power: Power) -> Power:
        return power

    def prepare(self) -> None:
        """Called once the networks are there, before the volumes and containers."""

    def host_config(self, node: Node) -> Mapping[str, Any]:
        """Rights, devices and mounts, as the engine's client names them. Lists and tables add up."""
        return {}

    def files(self, node: Node) -> Mapping[str, bytes]:
        return {}

    def libraries(self, node: Node) -> Sequence[str]:
        """Those of libraries.py that every process of the node preloads, ahead of the clock's."""
        return ()

    def config(self, node: Node) -> str:
        """HTCondor's settings. Only the experiment's and the pool file's come after them."""
        return ""

    def boot(self, node: Node) -> str:
        """Shell commands for process 1, at every boot, before the master starts."""
        return ""

    def booted(self, node: Node) -> None:
        """Called after a new container's boot, before HTCondor starts in it."""

    def starts_last(self, node: Node) -> bool:
        """Its HTCondor is first started when every collector is up, and not only the first."""
        return False

    def not_tested(self, sentences: Sequence[str]) -> Sequence[str]:
        return sentences

    @classmethod
    def release(cls, tag: str) -> None:
        """Lets go of what would keep the containers from being removed. Also after the harness's death."""

    @classmethod
    def remove(cls, tag: str) -> list[str]:
        """Removes what it made outside the engine, after the containers, and returns what is left."""
        return []

    @classmethod
    def abandoned(cls) -> list[str]:
        """The tags of dead harnesses' pools that have left something outside the engine."""
        return []
