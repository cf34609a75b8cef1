"""Which nodes a pool of containers has, and the volumes of each. A node's name says what it is."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from chaos.condor.access_point import AccessPoint
from chaos.condor.access_points import AccessPoints
from chaos.hosts.linux import LinuxHost
from chaos.model.errors import Unsupported
from chaos.model.topology import Place, Role, Topology, Volume
from chaos.pool.hosting import Hosting
from chaos.pool.settings import DOMAIN, FOLDERS, OWNER
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.base import StreamingTransport

HOME = f"/home/{OWNER}"
SPARE = "ap-spare"
FLOCK_MANAGER = "flock-cm"
_FLOCK = (FLOCK_MANAGER, "flock-ep")
_SMALL_MEGABYTES = 64
# Volumes outlast a node's container, and are faster than its layered file system.
_DISKS = {
    Role.MANAGER: ("LOG", "SPOOL"),
    Role.SUBMIT: ("LOG", "SPOOL", "EVENT_LOG", "QUEUE"),
    Role.EXECUTE: ("LOG", "EXECUTE", "STATE"),
}
_OWN_FOLDERS = {"EVENT_LOG": HOME, "STATE": LinuxHost.state_root}


def role_of(name: str) -> Role:
    return {"cm": Role.MANAGER, "ap": Role.SUBMIT}.get(name.removeprefix("flock-")[:2], Role.EXECUTE)


def place_of(name: str) -> Place:
    """Without its volumes."""
    primary = "ap" if name == SPARE else "cm" if name.startswith("cm") and name != "cm" else ""
    return Place(name, (role_of(name),), primary=primary, flocked=name in _FLOCK)


def _numbered(first: str, count: int) -> list[str]:
    return [first, *(f"{first}{n}" for n in range(2, count + 1))]


def roles_of(spec: PoolSpec, change: PoolChange) -> dict[str, Role]:
    docker = spec.docker
    names = [
        *_numbered("cm", max(docker.managers, change.managers)),
        *_numbered("ap", max(docker.access_points, change.access_points)),
        *([SPARE] if docker.schedd_failover or change.schedd_failover else []),
        *(f"ep{n + 1}" for n in range(max(docker.execute_nodes, change.execute_nodes))),
        *(_FLOCK if docker.flocking or change.flocking else ()),
    ]
    return {name: role_of(name) for name in names}


def require_no_site(spec: PoolSpec, what: str) -> None:
    if spec.site:
        raise Unsupported(f"it needs {what}, and a site's own files say where its daemons run")


def _place(name: str, role: Role, change: PoolChange, hosting: Hosting | None) -> Place:
    folders = (hosting.folders(role) if hosting else FOLDERS) | _OWN_FOLDERS
    place, volumes = place_of(name), dict[str, Volume]()
    for disk in (disk for disk in _DISKS[role] if disk in folders):
        size = _SMALL_MEGABYTES if disk in change.small_disks else None
        owner = place.primary if name == SPARE and disk != "LOG" else name
        if size or folders[disk] not in volumes:
            volumes[folders[disk]] = Volume(f"{owner}-{disk.lower()}", folders[disk], size)
    aliases = hosting.named[name].names if hosting else ()
    return replace(place, volumes=tuple(volumes.values()), aliases=aliases)


def lay_out(spec: PoolSpec, change: PoolChange, hosting: Hosting | None = None) -> Topology:
    return Topology(tuple(_place(*node, change, hosting) for node in roles_of(spec, change).items()))


def access_point_of(
    places: Iterable[Place], transport: Callable[[str], StreamingTransport], owner: str, tag: str
) -> AccessPoint:
    """For all of the pool's schedds."""
    topology = Topology(tuple(places))
    flock = [f"{place.name}.{DOMAIN}" for place in topology.with_role(Role.MANAGER) if place.flocked]
    members = []
    for schedd in topology.schedds:
        first, *spares = map(transport, topology.group_of(schedd))
        members.append(AccessPoint(first, owner, tag, spares=spares, flocks_to=flock))
    return AccessPoints(members) if members[1:] else members[0]
