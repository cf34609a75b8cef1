"""At a fixed rate, the kernel forgets a dead neighbour as soon in pool time as it does on a real clock."""

from chaos.pool.live import Node
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

_MILLISECONDS = {"base_reachable": 30_000, "delay_probe": 5_000, "retrans": 1_000}
"""Linux's own timers of ARP."""
_SHORTEST = 20


class Neighbours(Equipment):
    """Otherwise a connect to a dead node would time out, where it should find no route."""

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return spec.clock > 1 and not change.real_clock

    def boot(self, node: Node) -> str:
        if (rate := self.pool.clock.rate) == 1:
            return ""
        timers = " ".join(f"{name} {max(_SHORTEST, real // rate)}" for name, real in _MILLISECONDS.items())
        # The timers of a device belong to the node alone. An image without `ip` keeps the real ones.
        return (
            "for device in /sys/class/net/eth*; do\n"
            f'    ip ntable change name arp_cache dev "${{device##*/}}" {timers} 2>/dev/null\n'
            "done"
        )
