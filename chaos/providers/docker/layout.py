"""Which nodes a pool of containers has, and the volumes of each."""

from chaos.hosts.linux import LinuxHost
from chaos.model.topology import Place, Role, Topology, Volume
from chaos.pool.settings import FOLDERS, OWNER
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

HOME = f"/home/{OWNER}"
_SMALL_MEGABYTES = 64
# Volumes outlast a node's container, and are faster than its layered file system.
_DISKS = {
    Role.MANAGER: {"LOG": FOLDERS["LOG"], "SPOOL": FOLDERS["SPOOL"]},
    Role.SUBMIT: {"LOG": FOLDERS["LOG"], "SPOOL": FOLDERS["SPOOL"], "EVENT_LOG": HOME},
    Role.EXECUTE: {"LOG": FOLDERS["LOG"], "EXECUTE": FOLDERS["EXECUTE"], "STATE": LinuxHost.state_root},
}


def role_of(name: str) -> Role:
    return {"cm": Role.MANAGER, "ap": Role.SUBMIT}.get(name, Role.EXECUTE)


def _place(name: str, change: PoolChange) -> Place:
    role = role_of(name)
    volumes = tuple(
        Volume(f"{name}-{disk.lower()}", folder, _SMALL_MEGABYTES if disk in change.small_disks else None)
        for disk, folder in _DISKS[role].items()
    )
    return Place(name, (role,), volumes=volumes)


def lay_out(spec: PoolSpec, change: PoolChange) -> Topology:
    count = max(spec.docker.execute_nodes, change.execute_nodes)
    names = ["cm", "ap", *(f"ep{n + 1}" for n in range(count))]
    return Topology(tuple(_place(name, change) for name in names))
