"""What `SkewClock` needs of a node."""

from collections.abc import Mapping, Sequence

from chaos.pool.live import Node
from chaos.pool.settings import OWN_FOLDER
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange


class Skews(Equipment):
    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return change.skews

    def files(self, node: Node) -> Mapping[str, bytes]:
        return {f"{OWN_FOLDER}/skew": bytes(8)}

    def libraries(self, node: Node) -> Sequence[str]:
        return ["skew"]
