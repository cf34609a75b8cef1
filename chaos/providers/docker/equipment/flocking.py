"""A second pool, of one manager and one execute node, to which jobs go when their own has no room."""

from typing import TYPE_CHECKING

from chaos.model.topology import Role
from chaos.pool.live import Node
from chaos.pool.settings import DOMAIN
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.layout import FLOCK_MANAGER, require_no_site
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool


class Flocking(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        require_no_site(pool.spec, "a second pool to flock to")

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return spec.docker.flocking or change.flocking

    def config(self, node: Node) -> str:
        if self.pool.topology[node.name].flocked:
            guests = ", ".join(f"{one.name}.{DOMAIN}" for one in self.pool.topology.with_role(Role.SUBMIT))
            return f"CONDOR_HOST = {FLOCK_MANAGER}.{DOMAIN}\nFLOCK_FROM = {guests}\n"
        return f"FLOCK_TO = {FLOCK_MANAGER}.{DOMAIN}\n" if Role.SUBMIT in node.roles else ""
