"""A manager and an access point in Docker, which existing execute nodes join through published ports."""

import contextlib
from functools import partial

from chaos.model.errors import PoolError
from chaos.model.topology import Role, Topology
from chaos.pool.differences import NO_CGROUPS
from chaos.pool.forming import holds_within
from chaos.pool.live import Node
from chaos.pool.settings import DOMAIN, NodeSettings
from chaos.providers.docker.image import Image
from chaos.providers.docker.layout import lay_out
from chaos.providers.docker.pool import DockerPool
from chaos.providers.existing.libvirt import OPEN_THE_NETWORK
from chaos.providers.existing.pool import ExistingPool
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.setup import set_up
from chaos.providers.existing.spec import Join
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

# The outer and the inner port must be equal, since a daemon advertises the one that it listens on.
_BEHIND_NAT = f"""
COLLECTOR_HOST = cm.{DOMAIN}:{{join.manager_port}}
SHARED_PORT_PORT = {{port}}
TCP_FORWARDING_HOST = {{join.address}}
PRIVATE_NETWORK_NAME = {{tag}}.{DOMAIN}
PRIVATE_NETWORK_INTERFACE = eth0
"""

_JOINING = f"""
COLLECTOR_HOST = $(CONDOR_HOST):{{join.manager_port}}
DAEMON_LIST = MASTER STARTD
CCB_ADDRESS =
TRUST_DOMAIN = {DOMAIN}
SEC_DEFAULT_AUTHENTICATION_METHODS = {{local}}, IDTOKENS
SEC_DAEMON_AUTHENTICATION_METHODS = $(SEC_DEFAULT_AUTHENTICATION_METHODS)
SEC_READ_AUTHENTICATION_METHODS = $(SEC_DEFAULT_AUTHENTICATION_METHODS), ANONYMOUS
SEC_CLIENT_AUTHENTICATION_METHODS = $(SEC_READ_AUTHENTICATION_METHODS)
ALLOW_READ = *
DedicatedScheduler = "DedicatedScheduler@ap.{DOMAIN}"
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
"""
_DIALLING_SECONDS = 30
_FOR_CONTAINERS = ("defaults", "pool", "accounts")


class _Published(DockerPool):
    _internal = False

    def __init__(self, spec: PoolSpec, join: Join, image: Image, tag: str, change: PoolChange, keep: bool):
        self._join = join
        ports = {"manager": join.manager_port, "submit": join.submit_port}
        config = {
            role: _BEHIND_NAT.format(join=join, port=port, tag=tag) + getattr(spec.config, role)
            for role, port in ports.items()
        }
        spec = spec.model_copy(update={"config": spec.config.model_copy(update=config)})
        places = tuple(place for place in lay_out(spec, change) if Role.EXECUTE not in place.roles)
        super().__init__(spec, image, tag, change, keep=keep, topology=Topology(places))

    def _ports(self, node: Node) -> dict[int, tuple[str, int]]:
        join = self._join
        port = join.manager_port if Role.MANAGER in node.roles else join.submit_port
        return {port: (join.publish_on or join.address, port)}


class JoinedPool(ExistingPool):
    def __init__(self, spec: PoolSpec, image: Image, tag: str, change: PoolChange, *, keep: bool) -> None:
        super().__init__(spec, tag, change, keep=keep)
        assert spec.join
        self._join = spec.join
        self._docker = _Published(spec, spec.join, image, tag, change, keep)
        self.nodes = [*self._docker.nodes, *self.nodes]
        self.access_point, self.work_folder = self._docker.access_point, self._docker.work_folder
        self.overrides = tuple(
            item
            for item in self._docker.overrides
            if item.role is not Role.EXECUTE or "timers" in item.reason
        )

    @property
    def not_tested(self) -> tuple[str, ...]:
        return tuple(said for said in self._docker.not_tested if said != NO_CGROUPS)

    @property
    def topology(self) -> Topology:
        hosts = (place for place in super().topology if place.name in self._remotes)
        return Topology((*self._docker.topology, *hosts))

    def _open_access_point(self) -> None:
        self._docker.bring_up()
        asked = self.clock.now()
        self.clock.align(asked, self.access_point.host.ask("now"))

    def _set_up(self, remote: Remote) -> None:
        self._require_idle(remote)
        manager = self.with_role(Role.MANAGER)[0]
        minted = manager.host.run(["condor_token_create", "-identity", f"condor@{DOMAIN}"])
        if minted.status != 0:  # its output stays out of the message
            raise PoolError(f"{manager.name}: condor_token_create exited with status {minted.status}")
        layers = NodeSettings(self._spec, self._change, Role.EXECUTE).files()
        portable = [
            text
            for path, text in layers.items()
            if (name := path.rpartition("/")[2])[0].isdigit() and name[4:] not in _FOR_CONTAINERS
        ]
        joining = _JOINING.format(join=self._join, local="FS" if remote.spec.os == "linux" else "NTSSPI")
        set_up(remote, self._visit.journal, self._join.address, "".join([*portable, joining]), minted.text)

    def require_reachable(self) -> None:
        """A node that reaches the collector is listed, even if nothing can connect to it."""

        def answers(node: Node) -> bool:
            with contextlib.suppress(PoolError):
                return bool(self.access_point.slots([node.machine], direct=True))
            return False

        for node in (remote.node for remote in self._remotes.values()):
            if not holds_within(_DIALLING_SECONDS, partial(answers, node), step=1):
                raise PoolError(
                    f"{node.name}: the collector lists it, but the access point can't connect to it. Let "
                    "Docker's containers reach HTCondor's port there, in the node's own firewall and on the "
                    f"way to it. With libvirt, {OPEN_THE_NETWORK}"
                )

    def address_of(self, node: Node, *, seen_from: Node) -> str:
        outside = seen_from.name in self._remotes and node.name not in self._remotes
        return self._join.address if outside else node.address

    def disconnect(self) -> None:
        super().disconnect()
        self._docker.disconnect()

    def teardown(self) -> list[str]:
        # The hosts go first, while their daemons can still say goodbye.
        try:
            left = super().teardown()
        finally:
            containers = self._docker.teardown()
        return left + containers
