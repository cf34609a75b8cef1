"""The users' home, and so the jobs' folder, as one file system on access points and execute nodes."""

from dataclasses import replace

from chaos.model.topology import Place, Role, Volume
from chaos.pool.live import Node
from chaos.pool.settings import DOMAIN
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.layout import HOME
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

VOLUME = "shared-home"
# A job that brings its own files keeps the account that it would have had.
_OWNERS_ACCOUNT = """
STARTER_ALLOW_RUNAS_OWNER = ($(STARTER_ALLOW_RUNAS_OWNER:true)) || TARGET.ShouldTransferFiles =!= "YES"
TRUST_UID_DOMAIN = true
"""


def is_client(place: Place) -> bool:
    """A pool that jobs flock to is another site, with file systems of its own."""
    return place.roles != (Role.MANAGER,) and not place.flocked


class SharedFileSystem(Equipment):
    """A plain volume, which costs nothing. Only file faults put anything in front of it."""

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        asked = change.shared_file_system
        if asked is None:
            asked = spec.docker.shared_file_system or "shared_file_system" in change.wishes
        return asked or change.file_faults

    def place(self, place: Place) -> Place:
        if not is_client(place):
            return place
        homes = (one for other in self.pool.topology for one in other.volumes if one.folder == HOME)
        shared = Volume(VOLUME, HOME, next(homes).megabytes)
        return replace(place, volumes=(*(one for one in place.volumes if one.folder != HOME), shared))

    def config(self, node: Node) -> str:
        if not is_client(self.pool.topology[node.name]):
            return ""
        return f"FILESYSTEM_DOMAIN = {DOMAIN}" + (_OWNERS_ACCOUNT if Role.EXECUTE in node.roles else "")
