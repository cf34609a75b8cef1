"""Crash points: a library in every daemon, and one table for them all on a volume that each node mounts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from docker.types import Mount

from chaos.model.errors import Unsupported
from chaos.pool.live import Node
from chaos.pool.points import FOLDER, MOST_NODES, TABLE
from chaos.pool.settings import OWN_FOLDER
from chaos.providers.docker import libraries
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.image import Image
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import engine

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool


class Points(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        if len(list(pool.topology)) > MOST_NODES:
            raise Unsupported(f"crash points need a pool of at most {MOST_NODES} nodes")
        pool.has_points = True

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return change.points

    def image(self, node: Node, image: Image) -> Image:
        """On a real clock, an image of the user's own comes without the libraries."""
        if "points" in image.libraries:
            return image
        return replace(image, libraries=libraries.compiled(self.pool.spec.docker, image.progress))

    def prepare(self) -> None:
        engine().create_volume(self.pool.named("points"), labels=self.pool.labels)

    def host_config(self, node: Node) -> Mapping[str, Any]:
        return {"mounts": [Mount(FOLDER, self.pool.named("points"), no_copy=True)]}

    def files(self, node: Node) -> Mapping[str, bytes]:
        return {f"{OWN_FOLDER}/node-number": f"{self.pool.nodes.index(node)}\n".encode()}

    def libraries(self, node: Node) -> Sequence[str]:
        return ["points"]

    def booted(self, node: Node) -> None:
        node.host.ask("make_point_table", path=TABLE)
