"""Several access points, and a spare one that takes the first one's schedd over from a shared spool."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from chaos.model.topology import Role
from chaos.pool.live import Node
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.layout import require_no_site
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

_CLUSTERS_APART = 1_000_000
_NAME = "ha-schedd@"
_FAILOVER = f"""
DAEMON_LIST = MASTER
MASTER_HA_LIST = SCHEDD
SCHEDD_NAME = {_NAME}
HA_LOCK_URL = file:$(SPOOL)
VALID_SPOOL_FILES = $(VALID_SPOOL_FILES) SCHEDD.lock
"""
_SHORT_TIMERS = "HA_LOCK_HOLD_TIME = 20\nHA_POLL_PERIOD = 3\n"


class MoreAccessPoints(Equipment):
    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return max(spec.docker.access_points, change.access_points) > 1

    def config(self, node: Node) -> str:
        """The logs of events and of starters name no schedd, so each counts in a range of its own."""
        later = self.pool.topology.schedds[1:]
        if node.name not in later:
            return ""
        first = (later.index(node.name) + 2) * _CLUSTERS_APART + 1
        # With the prefix, they win over what a site or an experiment sets for all access points.
        return f"SCHEDD.SCHEDD_CLUSTER_INITIAL_VALUE = {first}\nSCHEDD.SCHEDD_CLUSTER_MAXIMUM_VALUE = 0\n"

    def not_tested(self, sentences: Sequence[str]) -> Sequence[str]:
        return [
            *sentences,
            "Each schedd had its own range of cluster numbers, so no two jobs had the same id.",
        ]


class ScheddFailover(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        require_no_site(pool.spec, "a spare access point")

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return spec.docker.schedd_failover or change.schedd_failover

    def config(self, node: Node) -> str:
        if node.name in self.pool.topology.group_of("ap"):
            return _FAILOVER + (_SHORT_TIMERS if self.pool.spec.timers == "short" else "")
        return f'DedicatedScheduler = "DedicatedScheduler@{_NAME}"\n' if Role.EXECUTE in node.roles else ""
