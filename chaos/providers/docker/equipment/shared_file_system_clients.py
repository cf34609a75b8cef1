"""FUSE between each node and the shared file system, for a case that makes its calls fail or hang."""

import importlib.util
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaos.model.errors import Unsupported
from chaos.model.topology import Place, Volume
from chaos.pool.live import Node
from chaos.pool.settings import OWN_FOLDER, OWNER
from chaos.pool.share import RULES
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.equipment.shared_file_system import VOLUME, is_client
from chaos.providers.docker.layout import HOME
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

_BACKING = "/var/lib/htcondor-chaos-share"
_PROGRAMS = f"{OWN_FOLDER}/share"
_COMPLAINTS = f"{_PROGRAMS}/errors"
_MODULES = ("mfusepy", "chaos.hosts.remote.share_client")


def _source(module: str) -> bytes:
    """Without importing it, which would need libfuse on this machine."""
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None:
        raise Unsupported(f"a file fault needs the Python package {module}. Install htcondor-chaos again")
    return Path(spec.origin).read_bytes()


class SharedFileSystemClients(Equipment):
    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return change.file_faults

    def _serves(self, node: Node) -> bool:
        return is_client(self.pool.topology[node.name])

    def place(self, place: Place) -> Place:
        if not is_client(place):
            return place
        volumes = (replace(one, folder=_BACKING) if one.name == VOLUME else one for one in place.volumes)
        return replace(place, volumes=(*volumes, Volume("file-rules", RULES)))

    def host_config(self, node: Node) -> Mapping[str, Any]:
        rights = {"cap_add": ["SYS_ADMIN"], "devices": ["/dev/fuse"], "security_opt": ["apparmor=unconfined"]}
        return rights if self._serves(node) else {}

    def files(self, node: Node) -> Mapping[str, bytes]:
        if not self._serves(node):
            return {}
        programs = {f"{_PROGRAMS}/{name.rpartition('.')[2]}.py": _source(name) for name in _MODULES}
        # By this the harness's own probes go round the mount: see hosts/remote/files.py.
        return programs | {f"{_PROGRAMS}/backing": f"{HOME}\n{_BACKING}\n".encode()}

    def boot(self, node: Node) -> str:
        """The client returns once it has mounted."""
        client = shlex.join(["python3", f"{_PROGRAMS}/share_client.py", node.name, _BACKING, HOME, RULES])
        return f"chown {OWNER}: {_BACKING}\n{client} 2>{_COMPLAINTS}" if self._serves(node) else ""

    def booted(self, node: Node) -> None:
        if self._serves(node) and f" {HOME} fuse".encode() not in (
            node.host.read("/proc/self/mounts") or b""
        ):
            said = (node.host.read(_COMPLAINTS) or b"").decode(errors="replace").strip().rpartition("\n")[2]
            raise Unsupported(
                f"a file fault needs FUSE on {node.name}, with fuse3 and Python 3.9 or newer: {said}"
            )
