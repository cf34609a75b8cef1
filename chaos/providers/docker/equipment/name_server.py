"""What `BreakDns` needs of a node. A process reads these files once, so they can't wait for the fault."""

from chaos.pool.live import Node
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange


class NameServer(Equipment):
    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return change.name_server

    def boot(self, node: Node) -> str:
        return (
            "echo 'nameserver 127.0.0.1' >/etc/resolv.conf\n"
            "sed -i 's/^hosts:.*/hosts: files dns/' /etc/nsswitch.conf"
        )
