"""What `Delay` needs of a node."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaos.model.errors import Unsupported
from chaos.pool.live import Node
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import engine

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

_DEVICE = "/dev/net/tun"


class Delays(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        if (
            engine().base_url == "http+docker://localhost"
            and Path("/proc").is_dir()
            and not Path(_DEVICE).exists()
        ):
            raise Unsupported(f"delay needs {_DEVICE}, which this machine lacks. Run: modprobe tun")

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return change.delays

    def host_config(self, node: Node) -> Mapping[str, Any]:
        # Answers come in on another device than the one that the route names, which a strict filter forbids.
        return {"devices": [f"{_DEVICE}:{_DEVICE}:rw"], "sysctls": {"net.ipv4.conf.all.rp_filter": "2"}}
