"""A central manager, an access point and execute nodes, each an unprivileged container."""

import secrets
import time
from collections.abc import Callable
from dataclasses import replace

from docker.types import LogConfig, Mount

from chaos.hosts.linux import LinuxHost
from chaos.model.case import Override
from chaos.model.errors import PoolError
from chaos.model.topology import POOL_NETWORK, Role, Topology, Volume
from chaos.pool import differences, forming
from chaos.pool.clock import PoolClock
from chaos.pool.hosting import Hosting
from chaos.pool.live import Node, Pool, each
from chaos.pool.power import Power
from chaos.pool.release import Release
from chaos.pool.settings import DOMAIN, FOLDERS, OWN_FOLDER, OWNER, NodeSettings, keepalive, site_of
from chaos.providers.docker import equipment, labels, machine
from chaos.providers.docker.archive import put_files
from chaos.providers.docker.build import FILES
from chaos.providers.docker.image import Image
from chaos.providers.docker.layout import HOME, access_point_of, lay_out, roles_of
from chaos.providers.docker.network import ADDRESSES, create_network
from chaos.providers.docker.power import ContainerPower
from chaos.providers.docker.replacing import replace_container
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.site.survey import Survey
from chaos.transports.base import StreamingTransport
from chaos.transports.docker import ENGINE_ERRORS, DockerTransport, engine, explain

KEY_FILE = f"{OWN_FOLDER}/keys/POOL"
_FIRST_UID = 20000


class DockerPool(Pool):
    _internal = True

    def __init__(
        self,
        spec: PoolSpec,
        image: Image,
        tag: str,
        change: PoolChange,
        *,
        keep: bool,
        topology: Topology | None = None,
        survey: Survey | None = None,
    ) -> None:
        super().__init__(tag, PoolClock(1 if change.real_clock else spec.clock))
        self.spec, self.image, self.change, self.keep = spec, image, change, keep
        self.labels = labels.labels_for(tag, spec.name, keep=keep)
        self.survey = survey
        self._hosting = Hosting(survey, roles_of(spec, change), change) if survey else None
        self._topology = topology or lay_out(spec, change, self._hosting)
        self.equipment = [kind(self) for kind in equipment.kinds() if kind.wanted(spec, change)]
        for one in self.equipment:
            self._topology = Topology(tuple(map(one.place, self._topology)))
        self._addresses: dict[tuple[str, str], str] = {}
        """By node and network."""
        self._key = secrets.token_hex(32).encode()
        self._replaced_with: dict[str, PoolSpec] = {}
        self._owner = (survey and survey.site.submit_as) or OWNER
        self.work_folder = f"{HOME}/{tag}"
        self.access_point = access_point_of(self._topology, self._transport, self._owner, tag)
        for place in self._topology:
            host = LinuxHost(self._transport(place.name))
            node = Node(place.name, place.roles, host, "", self._power(place.name), withheld=image.withheld)
            self.nodes.append(node)
            for one in self.equipment:
                node.power = one.power(node, node.switch)
        if survey:
            self.submit_commands = survey.site.submit
        else:
            made = (item for role in Role for item in self._overrides(role))
            self.overrides = tuple(dict.fromkeys(made))

    def _transport(self, node: str) -> StreamingTransport:
        return DockerTransport(node, self.named(node))

    def _power(self, node: str) -> Power:
        return ContainerPower(self.named(node))

    @property
    def topology(self) -> Topology:
        return self._topology

    @property
    def not_tested(self) -> tuple[str, ...]:
        if self._hosting:
            said = [*self._hosting.notes, *differences.sentences(self.overrides, defaults=True)]
        else:
            theirs = any(folder for _, folder in self.spec.config_dirs)
            said = [differences.NO_NAMES if theirs else differences.NO_SITE]
            said += differences.sentences(self.overrides, defaults=False) if theirs else []
        said.append(differences.NO_CGROUPS)
        for one in self.equipment:
            said = list(one.not_tested(said))
        return tuple(dict.fromkeys(said))

    def _features(self, node: Node) -> str:
        return "\n".join(filter(None, (one.config(node) for one in self.equipment)))

    def _settings(self, node: Node) -> NodeSettings:
        spec = self._replaced_with.get(node.name, self.spec)
        return NodeSettings(spec, self.change, node.roles[0], features=self._features(node))

    def _overrides(self, role: Role) -> list[Override]:
        """A role with no node here has them too, for the machines that join."""
        settings = [*map(self._settings, self.with_role(role))] or [
            NodeSettings(self.spec, self.change, role)
        ]
        return [item for one in settings for item in one.overrides()]

    def named(self, part: str) -> str:
        """What the engine calls one of this pool's nodes, volumes or networks."""
        return f"chaos-{self.tag}-{part}"

    def _network(self, name: str) -> str:
        return f"chaos-{self.tag}" if name == POOL_NETWORK else self.named(name)

    def address_of(self, node: Node, *, seen_from: Node) -> str:
        ours, theirs = self.topology[node.name].networks, self.topology[seen_from.name].networks
        return self._addresses[node.name, next((name for name in ours if name in theirs), ours[0])]

    def _names(self, node: Node) -> list[str]:
        """The first is the one that it calls itself."""
        ours, aliases = f"{node.name}.{DOMAIN}", self.topology[node.name].aliases
        if not self._hosting:
            return [ours, *aliases]
        return list(dict.fromkeys([*aliases, *(name.partition(".")[0] for name in aliases)]))

    def _host_names(self, node: Node) -> list[str]:
        """For its /etc/hosts, where an address resolves to the first of its names."""
        return [
            f"{name}:{self.address_of(other, seen_from=node)}"
            for other in self.nodes
            for name in self._names(other)
        ]

    def _ports(self, node: Node) -> dict[int, tuple[str, int]]:
        """The node's ports to publish, and where. Only remote execute nodes need any."""
        return {}

    def _mount(self, volume: Volume) -> Mount:
        return Mount(volume.folder, self.named(volume.name), no_copy=True)

    def _files(self, node: Node, image: Image) -> dict[str, bytes]:
        settings = self._settings(node)
        accounts = list(enumerate([OWNER, *settings.run_accounts], _FIRST_UID))
        # The site's user is a second name of ours, and comes first so that it is the one that HTCondor sees.
        logins = dict.fromkeys([(_FIRST_UID, self._owner), *accounts])
        homes = {self._owner: HOME}
        texts = ({f"{OWN_FOLDER}/sealed": ""} if self._hosting else settings.files()) | {
            f"{OWN_FOLDER}/passwd": "".join(
                f"{name}:x:{n}:{n}::{homes.get(name, f'/home/{name}')}:/bin/sh\n" for n, name in logins
            ),
            f"{OWN_FOLDER}/group": "".join(f"{name}:x:{n}:\n" for n, name in accounts),
            f"{OWN_FOLDER}/folders": "".join(
                f"{path}\n" for path in (*FOLDERS.values(), *self.change.folders)
            ),
            f"{OWN_FOLDER}/boot.sh": (FILES / "boot.sh").read_text(),
            f"{OWN_FOLDER}/equipment.sh": "".join(f"{one.boot(node)}\n" for one in self.equipment),
        }
        files = {path: text.encode() for path, text in texts.items()}
        files |= {path: data for one in self.equipment for path, data in one.files(node).items()}
        preloaded = [name for one in self.equipment for name in one.libraries(node)]
        return (
            dict(image.files)
            | files
            | image.clock_files(self.clock.epoch, self.clock.rate)
            | image.preloading(preloaded + ["clock"] * (self.clock.rate > 1))
            | {KEY_FILE: self._key}
        )

    def start_node(self, node: Node, image: Image) -> None:
        """Make the node's container and boot it, without HTCondor. Its volumes are made or found again."""
        client, container = engine(), self.named(node.name)
        place = self.topology[node.name]
        first, *more = place.networks
        for one in self.equipment:
            image = one.image(node, image)
        plain = {
            "network_mode": self._network(first),
            "port_bindings": self._ports(node),
            "cap_add": ["NET_ADMIN"],
            "sysctls": keepalive(self.spec.timers, self.clock.rate),
            "mounts": [self._mount(volume) for volume in place.volumes],
            # A real node has it in memory too. The startd makes a pipe there for each call to its procd.
            "tmpfs": {"/run/condor": "size=16m"},
            "extra_hosts": self._host_names(node),
            "ulimits": machine.limits(),
            "log_config": LogConfig(type="json-file"),
        }
        rights = equipment.added_up([plain, *(one.host_config(node) for one in self.equipment)])
        client.create_container(
            image.name,
            name=container,
            hostname=self._names(node)[0],
            entrypoint=["/bin/sh", f"{OWN_FOLDER}/boot.sh"],
            user="root",
            environment={"TZ": "UTC"},
            labels=self.labels | {labels.NODE: node.name},
            use_config_proxy=False,
            ports=list(self._ports(node)),
            healthcheck={"test": ["NONE"]},
            host_config=client.create_host_config(**rights),
            networking_config=client.create_networking_config(
                {self._network(first): client.create_endpoint_config(ipv4_address=node.address)}
            ),
        )
        for network in more:
            address = self._addresses[node.name, network]
            client.connect_container_to_network(container, self._network(network), ipv4_address=address)
        put_files(container, self._files(node, image), private=KEY_FILE)
        client.start(container)
        self._await_boot(node, str(ADDRESSES))

    def _await_boot(self, node: Node, network: str) -> None:
        """Then it becomes the site's, if there is one. `network` holds the addresses of all nodes."""
        forming.await_file(node, f"{OWN_FOLDER}/booted", "the end of its boot script")
        if self._hosting:
            spec = self._replaced_with.get(node.name, self.spec)
            site = self._hosting.site if spec is self.spec else site_of(spec)
            user = (self._owner, HOME)
            self._hosting.settle(
                node,
                site,
                spec,
                network=network,
                key=self._key,
                user=user,
                features=self._features(node),
            )
        for one in self.equipment:
            one.booted(node)
        node.facts = node.host.facts()

    def discard_node(self, node: Node, spec: PoolSpec) -> None:
        """Shut the node down and remove all but its volumes. `start_node` will configure it by `spec`."""
        node.switch.stop()
        node.host.close()
        if Role.SUBMIT in node.roles:
            self.access_point_on(node.name).logins[node.name].close()
        labels.remove_container(self.named(node.name))
        self._replaced_with[node.name] = spec

    def replace(self, node: Node, release: Release) -> str | None:
        return replace_container(self, node, release)

    def _make_volume(self, volume: Volume) -> None:
        """Podman would make it for a mount too, but without its labels and options."""
        options = machine.small_disk(volume.megabytes) if volume.megabytes else None
        engine().create_volume(self.named(volume.name), driver_opts=options, labels=self.labels)

    def _make_volumes(self) -> None:
        """A tmpfs volume is emptied when its last container dies, so one more container mounts them all."""
        volumes = {volume.name: volume for place in self.topology for volume in place.volumes}
        each(self._make_volume, volumes.values())
        small = {name: volume for name, volume in volumes.items() if volume.megabytes}
        if small:
            mounts = [self._mount(replace(volume, folder=f"/mnt/{name}")) for name, volume in small.items()]
            client = engine()
            holder = client.create_container(
                self.image.name,
                name=self.named("disks"),
                entrypoint=["sleep", "infinity"],
                labels=self.labels,
                host_config=client.create_host_config(
                    network_mode="none", mounts=mounts, ulimits=machine.limits()
                ),
            )
            client.start(holder["Id"])

    def _make_networks(self) -> None:
        for network in dict.fromkeys(name for place in self.topology for name in place.networks):
            subnet = create_network(
                self._network(network), self.labels, internal=self._internal, sealed=bool(self._hosting)
            )
            for index, node in enumerate(self.nodes):
                self._addresses[node.name, network] = str(subnet[10 + index])
        for node in self.nodes:
            node.address = self.address_of(node, seen_from=node)

    def _make_nodes(self, start: Callable[[Node], None]) -> None:
        self.clock.epoch = int(time.time())
        try:
            self._make_networks()
            for one in self.equipment:
                one.prepare()
            self._make_volumes()
            each(start, self.nodes)
        except ENGINE_ERRORS as error:
            raise PoolError(f"Docker couldn't start the pool: {explain(error)}") from None

    def bring_up(self) -> None:
        managers = [node for node in self.with_role(Role.MANAGER) if not self.topology[node.name].primary]

        def start(node: Node) -> None:
            self.start_node(node, self.image)
            if node in managers:
                node.host.perform(node.host.start_condor())
            elif node.name in self.topology.schedds:
                self.access_point_on(node.name).host.ask("now")  # loads the bindings while the others boot

        self._make_nodes(start)
        # A remote engine, or one in a virtual machine, has a clock of its own.
        self.clock.align(self.clock.now(), managers[0].host.ask("now"))
        if self._hosting:
            self.overrides = self._hosting.overrides
        # A daemon whose first report finds no collector stays unknown until its next one.
        each(lambda manager: forming.await_daemon(manager, "COLLECTOR"), managers)
        last = [node for node in self.nodes if any(one.starts_last(node) for one in self.equipment)]
        each(self._start_condor, [node for node in self.nodes if node not in (*managers, *last)])
        if last:
            each(lambda manager: forming.await_daemon(manager, "COLLECTOR"), self.with_role(Role.MANAGER))
            each(self._start_condor, last)

    def _start_condor(self, node: Node) -> None:
        if primary := self.topology[node.name].primary:
            forming.await_head_start(self.node(primary), self.clock)
        node.host.perform(node.host.start_condor())

    def teardown(self) -> list[str]:
        self.disconnect()
        return equipment.remove(self.tag)
