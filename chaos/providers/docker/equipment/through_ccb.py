"""Execute nodes that no other node can connect to, and that are reached through the collector's broker."""

from typing import TYPE_CHECKING

from chaos.model.errors import Unsupported
from chaos.model.topology import Role
from chaos.pool.capabilities import Capability
from chaos.pool.live import Node
from chaos.pool.settings import DOMAIN
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

_TABLE = "behind_ccb"
_BEHIND = f"CCB_ADDRESS = $(COLLECTOR_HOST)\nPRIVATE_NETWORK_NAME = execute.{DOMAIN}\n"
_SHORT_TIMERS = "CCB_HEARTBEAT_INTERVAL = 30\nCCB_RECONNECT_TIME = 4\nCCB_TIMEOUT = 20\n"


class ThroughCcb(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        if missing := pool.image.withheld.get(Capability.FIREWALL):
            raise Unsupported(f"ccb needs {missing}")

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return spec.docker.ccb or change.ccb

    def config(self, node: Node) -> str:
        timers = _SHORT_TIMERS if self.pool.spec.timers == "short" else ""
        return timers + (_BEHIND if Role.EXECUTE in node.roles else "")

    def boot(self, node: Node) -> str:
        """Execute nodes still reach each other, as they do on one private network."""
        if Role.EXECUTE not in node.roles:
            return ""
        outside = (other for other in self.pool.nodes if Role.EXECUTE not in other.roles)
        addresses = ", ".join(self.pool.address_of(other, seen_from=node) for other in outside)
        # Stateless, since a tracker would forget connections in real time and not in the pool's.
        rule = f"ip saddr {{ {addresses} }} tcp flags & (syn | ack) == syn counter drop;"
        return f"nft 'table inet {_TABLE} {{ chain input {{ type filter hook input priority 0; {rule} }}; }}'"

    def booted(self, node: Node) -> None:
        if Role.EXECUTE in node.roles:
            node.host.run(["nft", "list", "table", "inet", _TABLE]).check(node.name, "the firewall for CCB")

    def starts_last(self, node: Node) -> bool:
        """A broker that comes later than a daemon is missing from its address for five minutes or more."""
        return Role.EXECUTE in node.roles and Role.MANAGER not in node.roles
