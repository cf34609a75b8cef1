"""Which nodes a pool of containers has, and the volumes of each."""

from chaos.hosts.linux import LinuxHost
from chaos.model.topology import Place, Role, Topology, Volume
from chaos.pool.hosting import Hosting
from chaos.pool.settings import FOLDERS, OWNER
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

HOME = f"/home/{OWNER}"
_SMALL_MEGABYTES = 64
# Volumes outlast a node's container, and are faster than its layered file system.
_DISKS = {
    Role.MANAGER: ("LOG", "SPOOL"),
    Role.SUBMIT: ("LOG", "SPOOL", "EVENT_LOG", "QUEUE"),
    Role.EXECUTE: ("LOG", "EXECUTE", "STATE"),
}
_OWN_FOLDERS = {"EVENT_LOG": HOME, "STATE": LinuxHost.state_root}


def role_of(name: str) -> Role:
    return {"cm": Role.MANAGER, "ap": Role.SUBMIT}.get(name, Role.EXECUTE)


def roles_of(spec: PoolSpec, change: PoolChange) -> dict[str, Role]:
    count = max(spec.docker.execute_nodes, change.execute_nodes)
    return {name: role_of(name) for name in ("cm", "ap", *(f"ep{n + 1}" for n in range(count)))}


def _place(name: str, role: Role, change: PoolChange, hosting: Hosting | None) -> Place:
    folders = (hosting.folders(role) if hosting else FOLDERS) | _OWN_FOLDERS
    volumes: dict[str, Volume] = {}
    for disk in (disk for disk in _DISKS[role] if disk in folders):
        size = _SMALL_MEGABYTES if disk in change.small_disks else None
        if size or folders[disk] not in volumes:
            volumes[folders[disk]] = Volume(f"{name}-{disk.lower()}", folders[disk], size)
    aliases = hosting.named[name].names if hosting else ()
    return Place(name, (role,), volumes=tuple(volumes.values()), aliases=aliases)


def lay_out(spec: PoolSpec, change: PoolChange, hosting: Hosting | None = None) -> Topology:
    return Topology(tuple(_place(*node, change, hosting) for node in roles_of(spec, change).items()))
