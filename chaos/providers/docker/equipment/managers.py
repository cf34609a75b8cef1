"""Several central managers, among which HAD elects the one that runs the negotiator."""

from typing import TYPE_CHECKING

from chaos.model.topology import Role
from chaos.pool.live import Node
from chaos.pool.settings import DOMAIN
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.layout import require_no_site
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

_HAD = """
DAEMON_LIST = $(DAEMON_LIST) HAD REPLICATION
HAD_USE_SHARED_PORT = true
REPLICATION_USE_SHARED_PORT = true
HAD_LIST = {addresses}
REPLICATION_LIST = $(HAD_LIST)
HAD_USE_PRIMARY = true
HAD_CONTROLLEE = NEGOTIATOR
MASTER_NEGOTIATOR_CONTROLLER = HAD
HAD_USE_REPLICATION = true
STATE_FILE = $(SPOOL)/Accountantnew.log
NEGOTIATOR_ADDRESS_FILE = $(LOG)/.negotiator_address
"""
# The multiplier keeps elections quick, and still lets a peer on a busy machine answer in time. Two that
# dial each other at once both block, and with equal timeouts they would do so again at every try.
_SHORT_TIMERS = """
HAD_CONNECTION_TIMEOUT = 1
HAD_TIMEOUT_MULTIPLIER = {patience}
REPLICATION_TIMEOUT_MULTIPLIER = {patience}
HAD_UPDATE_INTERVAL = 10
REPLICATION_INTERVAL = 8
MAX_TRANSFER_LIFETIME = 20
MASTER_HAD_BACKOFF_CONSTANT = 30
MASTER_HAD_BACKOFF_CEILING = 30
"""


class Managers(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        require_no_site(pool.spec, "several central managers")

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return max(spec.docker.managers, change.managers) > 1

    def config(self, node: Node) -> str:
        if self.pool.topology[node.name].flocked:
            return ""
        machines = [f"{name}.{DOMAIN}" for name in self.pool.topology.group_of("cm")]
        text = f"CONDOR_HOST = {', '.join(machines)}\n"
        if Role.MANAGER in node.roles:
            text += _HAD.format(addresses=", ".join(f"{machine}:9618" for machine in machines))
            patience = 1 + 3 * (len(machines) - machines.index(f"{node.name}.{DOMAIN}"))
            text += _SHORT_TIMERS.format(patience=patience) if self.pool.spec.timers == "short" else ""
        return text
