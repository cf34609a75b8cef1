"""A central manager, an access point and execute nodes, each an unprivileged container."""

import os
import secrets
import time

from docker.types import DriverConfig, LogConfig, Mount, Ulimit

from chaos.condor.access_point import AccessPoint
from chaos.hosts.linux import LinuxHost
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.pool import forming
from chaos.pool.clock import PoolClock
from chaos.pool.live import Node, Pool, each
from chaos.pool.settings import DOMAIN, FOLDERS, OWN_FOLDER, OWNER, NodeSettings, keepalive
from chaos.providers.docker import labels, machine
from chaos.providers.docker.archive import put_files
from chaos.providers.docker.build import FILES
from chaos.providers.docker.image import Image, node_image
from chaos.providers.docker.network import create_network
from chaos.providers.docker.power import ContainerPower
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import ENGINE_ERRORS, DockerTransport, engine, explain

_HOME = f"/home/{OWNER}"
_KEY_FILE = f"{OWN_FOLDER}/keys/POOL"
_FIRST_UID = 20000
_SMALL_DISK = {"type": "tmpfs", "device": "tmpfs", "o": "size=64m"}
# Volumes outlast a node's container, and are faster than its layered file system.
_DISKS = {
    Role.MANAGER: {"LOG": FOLDERS["LOG"], "SPOOL": FOLDERS["SPOOL"]},
    Role.SUBMIT: {"LOG": FOLDERS["LOG"], "SPOOL": FOLDERS["SPOOL"], "EVENT_LOG": _HOME},
    Role.EXECUTE: {"LOG": FOLDERS["LOG"], "EXECUTE": FOLDERS["EXECUTE"], "STATE": LinuxHost.state_root},
}


class DockerPool(Pool):
    _internal = True

    def __init__(self, spec: PoolSpec, image: Image, tag: str, change: PoolChange, *, keep: bool) -> None:
        super().__init__(tag, PoolClock(1 if change.real_clock else spec.clock))
        self._spec, self._image, self._change = spec, image, change
        self._labels = labels.labels_for(tag, spec.name, keep=keep)
        self._network = f"chaos-{tag}"
        self._key = secrets.token_hex(32).encode()
        self._settings = {role: NodeSettings(spec, change, role) for role in Role}
        self.overrides = tuple(item for role in Role for item in self._settings[role].overrides())
        self.work_folder = f"{_HOME}/{tag}"
        count = max(spec.docker.execute_nodes, change.execute_nodes)
        roles = {"cm": Role.MANAGER, "ap": Role.SUBMIT} | {f"ep{n + 1}": Role.EXECUTE for n in range(count)}
        for name, role in roles.items():
            container = self._container(name)
            host = LinuxHost(DockerTransport(name, container))
            self.nodes.append(Node(name, (role,), host, "", ContainerPower(container)))
        self.access_point = AccessPoint(DockerTransport("ap", self._container("ap")), OWNER, tag)

    def _container(self, node: str) -> str:
        return f"chaos-{self.tag}-{node}"

    def _ports(self, node: Node) -> dict[int, tuple[str, int]]:
        """The node's ports to publish, and where. Only remote execute nodes need any."""
        return {}

    def _mounts(self, node: Node) -> list[Mount]:
        return [
            Mount(
                path,
                f"{self._container(node.name)}-{disk.lower()}",
                labels=self._labels,
                no_copy=True,
                driver_config=DriverConfig("local", _SMALL_DISK)
                if disk in self._change.small_disks
                else None,
            )
            for disk, path in _DISKS[node.roles[0]].items()
        ]

    def _files(self, node: Node, image: Image) -> dict[str, bytes]:
        settings = self._settings[node.roles[0]]
        accounts = list(enumerate([OWNER, *settings.run_accounts], _FIRST_UID))
        texts = settings.files() | {
            f"{OWN_FOLDER}/passwd": "".join(
                f"{name}:x:{n}:{n}::/home/{name}:/bin/sh\n" for n, name in accounts
            ),
            f"{OWN_FOLDER}/group": "".join(f"{name}:x:{n}:\n" for n, name in accounts),
            f"{OWN_FOLDER}/folders": "".join(
                f"{path}\n" for path in (*FOLDERS.values(), *self._change.folders)
            ),
            f"{OWN_FOLDER}/boot.sh": (FILES / "boot.sh").read_text(),
        }
        files = {path: text.encode() for path, text in texts.items()}
        return files | image.clock_files(self.clock.epoch, self.clock.rate) | {_KEY_FILE: self._key}

    def start_node(self, node: Node, image: Image) -> None:
        """Make the node's container and boot it, without HTCondor. Its volumes are made or found again."""
        client, container = engine(), self._container(node.name)
        client.create_container(
            image.name,
            name=container,
            hostname=f"{node.name}.{DOMAIN}",
            entrypoint=["/bin/sh", f"{OWN_FOLDER}/boot.sh"],
            user="root",
            environment={"TZ": "UTC"},
            labels=self._labels | {labels.NODE: node.name},
            use_config_proxy=False,
            ports=list(self._ports(node)),
            healthcheck={"test": ["NONE"]},
            host_config=client.create_host_config(
                network_mode=self._network,
                port_bindings=self._ports(node),
                cap_add=["NET_ADMIN"],
                sysctls=keepalive(self._spec.timers, self.clock.rate),
                mounts=self._mounts(node),
                extra_hosts={
                    f"{other.name}.{DOMAIN}": other.address for other in self.nodes if other is not node
                },
                ulimits=[Ulimit(name="nofile", soft=8192, hard=8192), Ulimit(name="core", soft=0, hard=0)],
                log_config=LogConfig(type="json-file"),
            ),
            networking_config=client.create_networking_config(
                {self._network: client.create_endpoint_config(ipv4_address=node.address)}
            ),
        )
        put_files(container, self._files(node, image), private=_KEY_FILE)
        client.start(container)
        forming.await_file(node, f"{OWN_FOLDER}/booted", "the end of its boot script")
        node.facts = node.host.facts()

    def discard_node(self, node: Node, spec: PoolSpec) -> None:
        """Shut the node down and remove all but its volumes. `start_node` will configure it by `spec`."""
        node.switch.stop()
        node.host.close()
        if node is self.submit_node:
            self.access_point.host.close()
        labels.remove_container(self._container(node.name))
        self._settings[node.roles[0]] = NodeSettings(spec, self._change, node.roles[0])

    def _hold_small_disks(self) -> None:
        """A tmpfs volume is emptied when its last container dies, so one more container mounts them all."""
        small = [m for node in self.nodes for m in self._mounts(node) if "DriverConfig" in m["VolumeOptions"]]
        if small:
            mounts = [{**mount, "Target": f"/mnt/{index}"} for index, mount in enumerate(small)]
            client = engine()
            holder = client.create_container(
                self._image.name,
                name=self._container("disks"),
                entrypoint=["sleep", "infinity"],
                labels=self._labels,
                host_config=client.create_host_config(network_mode="none", mounts=mounts),
            )
            client.start(holder["Id"])

    def bring_up(self) -> None:
        manager = self.nodes[0]

        def start(node: Node) -> None:
            self.start_node(node, self._image)
            if node is manager:
                node.host.perform(node.host.start_condor())
            elif node is self.submit_node:
                self.access_point.host.ask("now")  # loads the bindings while the others boot

        self.clock.epoch = int(time.time())
        try:
            subnet = create_network(self._network, self._labels, internal=self._internal)
            for index, node in enumerate(self.nodes):
                node.address = str(subnet[10 + index])
            self._hold_small_disks()
            each(start, self.nodes)
        except ENGINE_ERRORS as error:
            raise PoolError(f"Docker couldn't start the pool: {explain(error)}") from None
        # A daemon whose first report finds no collector stays unknown until its next one.
        forming.await_daemon(manager, "COLLECTOR")
        each(lambda node: node.host.perform(node.host.start_condor()), self.nodes[1:])

    def teardown(self) -> list[str]:
        self.disconnect()
        return labels.remove(self.tag)


def side_by_side(spec: PoolSpec) -> int:
    """A pool's load grows with its nodes and its rate. docs/performance.md has the measurements."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    load = (spec.docker.execute_nodes + 2) / 4 * max(0.3, spec.clock / 15)
    return max(1, min(16, int(cores / load)))


class DockerProvider:
    shared = False

    def __init__(self, spec: PoolSpec, progress: machine.Progress) -> None:
        for role in Role:
            NodeSettings(
                spec, PoolChange(), role
            )  # reads the user's config.d, so that a bad file stops us here
        machine.ensure_engine(progress)
        self._spec = spec
        self.image = node_image(spec.docker, spec.clock, progress)

    def side_by_side(self, wanted: int | None) -> int:
        return wanted or side_by_side(self._spec)

    def pool(self, tag: str, change: PoolChange, *, keep: bool = False) -> DockerPool:
        return DockerPool(self._spec, self.image, tag, change, keep=keep)
