"""The nodes of a pool of containers, each in a pod."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from ipaddress import IPv4Network

from chaos.hosts.linux import LinuxHost
from chaos.model.errors import PoolError, Unsupported
from chaos.model.topology import Role, Volume
from chaos.pool import points
from chaos.pool.capabilities import Capability
from chaos.pool.live import Node, Pool, each
from chaos.pool.release import Release
from chaos.pool.settings import OWN_FOLDER, keepalive
from chaos.providers.docker.archive import packed
from chaos.providers.docker.image import Image
from chaos.providers.docker.layout import HOME
from chaos.providers.docker.pool import KEY_FILE, DockerPool
from chaos.providers.kubernetes import objects, placing, pulse
from chaos.providers.kubernetes.namespace import Namespace
from chaos.providers.kubernetes.pod import Pod
from chaos.providers.kubernetes.trial import Conditions
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.site.survey import Survey
from chaos.transports.kubernetes import PodTransport
from chaos.transports.kubernetes_api import Api, ApiError, Json

_LAG_SAMPLES = "/run/htcondor-chaos/lag"
_HOSTS, _SEAL = f"{OWN_FOLDER}/hosts", f"{OWN_FOLDER}/seal.nft"
_INTRODUCE = f"tar -C / -xf - && cat {_HOSTS} >/etc/hosts && sh {OWN_FOLDER}/switch.sh seal"
_CLOCK_SKEW = 1.0
_RETURN_SECONDS = 60


class KubernetesPool(DockerPool):
    """Has the nodes, files and settings of a DockerPool, and none of them in Docker."""

    def __init__(
        self,
        spec: PoolSpec,
        image: Image,
        tag: str,
        change: PoolChange,
        *,
        keep: bool,
        survey: Survey | None,
        api: Api,
        conditions: Conditions,
    ) -> None:
        assert spec.kubernetes
        self.conditions = conditions
        self.space = Namespace(api, spec.kubernetes.patience, self._is_interrupted)
        self._pods: dict[str, Pod] = {}
        self._gone: set[str] = set()
        """The addresses of the pods that faults have removed."""
        self._introducing = threading.Lock()
        super().__init__(spec, image, tag, change, keep=keep, survey=survey)
        sysctls = keepalive(spec.timers, self.clock.rate)
        self._plan = objects.Blueprint(
            spec.kubernetes, tag, conditions.image, not conditions.no_filter, sysctls
        )
        # The table of crash points is shared memory.
        self._plan = replace(self._plan, on_one_worker=change.points)
        withheld = {Capability.REPLACE: "a pool in Docker, where a node's disks outlast its container"}
        if conditions.no_filter:
            withheld |= dict.fromkeys((Capability.FIREWALL, Capability.SHAPING), conditions.no_filter)
        for node in self.nodes:
            node.withheld = {**node.withheld, **withheld}

    def _power(self, node: str) -> Pod:
        return self._pods.setdefault(node, Pod(self, node))

    def _transport(self, node: str) -> PodTransport:
        return self._power(node).transport()

    def _is_interrupted(self) -> bool:
        return self.interrupt.is_set()

    def disturb(self, what: str) -> None:
        self.disturbance = self.disturbance or what

    @contextlib.contextmanager
    def _blaming_the_cluster(self) -> Iterator[None]:
        """The trial at the start of the run has shown that such things work."""
        try:
            yield
        except (ApiError, placing.PodLost) as error:
            self.disturb(str(error))
            raise

    @property
    def not_tested(self) -> tuple[str, ...]:
        said = []
        if self.conditions.no_filter:
            said.append("A pod that was switched off refused connections, where a dead machine is silent.")
            if self.conditions.no_policy:
                said.append(f"The pool wasn't closed off from others: {self.conditions.no_policy}.")
        return (*super().not_tested, *said)

    def address_of(self, node: Node, *, seen_from: Node) -> str:
        return node.address

    def _names(self, node: Node) -> list[str]:
        """A pod's host name has no domain, which HTCondor then finds in /etc/hosts."""
        names = super()._names(node)
        return list(dict.fromkeys([*names, names[0].partition(".")[0]]))

    def _claimed(self, node: Node) -> list[Volume]:
        lasting = self.change.persistent_spool and Role.SUBMIT in node.roles
        shared = [Volume("points", points.FOLDER)] if self.change.points else []
        return [*(self.topology[node.name].volumes if lasting else ()), *shared]

    def witnesses(self, name: str) -> list[str]:
        """What the checks need of a node, and its pod would take with it."""
        node = self.node(name)
        kept = (node.setting("LOG"), HOME, LinuxHost.state_root)
        lost = (volume for volume in self.topology[name].volumes if volume not in self._claimed(node))
        return [_LAG_SAMPLES, *(volume.folder for volume in lost if volume.folder in kept)]

    def _body(self, node: Node) -> Json:
        return self._plan.pod(
            node.name,
            hostname=self._names(node)[0].partition(".")[0].lower(),
            volumes=self.topology[node.name].volumes,
            claimed=self._claimed(node),
        )

    def _adopt(self, pod: Json) -> None:
        node = self.node(placing.node_of(pod))
        node.address, node.worker = placing.address_of(pod), pod["spec"]["nodeName"]
        self._pods[node.name].made = pod

    def _acquaintance(self) -> dict[str, bytes]:
        """The files by which a node knows the others, and nobody else."""
        lines = [f"{node.address} {' '.join(self._names(node))}\n" for node in self.nodes]
        files = {_HOSTS: "".join(["127.0.0.1 localhost\n", *lines])}
        if not self.conditions.no_filter:
            present = [node.address for node in self.nodes if self._pods[node.name].made]
            absent = self._gone | {node.address for node in self.nodes}
            files[_SEAL] = objects.seal(present, sorted(absent.difference(present)))
        return {path: text.encode() for path, text in files.items()}

    def start_node(self, node: Node, image: Image) -> None:
        for one in self.equipment:
            image = one.image(node, image)
        pod, files = self._pods[node.name], self._files(node, image)
        files.pop(f"{OWN_FOLDER}/sealed", None)  # a pod may need its default route to reach its peers
        files[f"{OWN_FOLDER}/switch.sh"] = (objects.FILES / "switch.sh").read_bytes()
        if pod.witnesses:
            pod.run("tar -C / --numeric-owner -xzf -", stdin=pod.witnesses)
        pod.run(
            f'{_INTRODUCE} && chmod 755 "$@" && sh {OWN_FOLDER}/switch.sh boot',
            *(volume.folder for volume in (*self.topology[node.name].volumes, *self._claimed(node))),
            stdin=packed(files | self._acquaintance(), private=KEY_FILE),
        )
        # A pod that comes back may get any address of the cluster's.
        self._await_boot(node, str(IPv4Network(f"{node.address}/8", strict=False)))

    def _make_nodes(self, start: Callable[[Node], None]) -> None:
        with self._blaming_the_cluster():
            owner = self.space.open(self.labels, self.topology, self._plan.spec.expires_after)
            self._plan = replace(self._plan, owner=owner)
            self.space.create("networkpolicies", self._plan.policy())
            if any(map(self._claimed, self.nodes)):
                claim = self.space.create("persistentvolumeclaims", self._plan.claim())
                if not claim["spec"].get("storageClassName"):
                    raise Unsupported("it needs a volume, and kubernetes.storage_class has no default here")
            for pod in placing.place(self.space, self._plan, [self._body(node) for node in self.nodes]):
                self._adopt(pod)
        self.clock.epoch = int(time.time())
        each(start, self.nodes)

    def bring_up(self) -> None:
        super().bring_up()
        for node in {node.worker: node for node in self.nodes}.values():
            before, told, after = self.clock.now(), node.host.ask("now"), self.clock.now()
            if (skew := max(before - told, told - after)) > _CLOCK_SKEW:
                raise PoolError(
                    f"The clock of worker {node.worker} is {self.clock.wall(skew):.2f} s off another's, "
                    f"which is {skew:.0f} s in the pool. Have the workers synchronised, or lower --clock."
                )
        for node in self._knocking:
            if words := pulse.arguments(node, self.nodes, self.login_ports[0], self.clock.rate):
                self._pods[node.name].run(pulse.START, *words)

    @property
    def _knocking(self) -> list[Node]:
        """None on a real clock, where a fault may limit the bandwidth of every port."""
        return [] if self.change.real_clock else [self.with_role(Role.MANAGER)[0], self.submit_node]

    def _cuts(self) -> Iterator[str]:
        there = (node for node in self.nodes if self._pods[node.name].made and node.address not in self._gone)
        workers = {node.address: node.worker for node in there}
        for node in self._knocking:
            with contextlib.suppress(PoolError):  # it is off, or the way in has failed and said so
                for address in pulse.unanswered(node) & workers.keys():
                    yield f"the network lost packets between the workers {node.worker} and {workers[address]}"

    def bring_back(self, name: str) -> None:
        """Makes a new pod for a node, and tells the others its address, as a cluster's DNS would."""
        node, brief = self.node(name), Namespace(self.space.api, _RETURN_SECONDS)
        if self.disturbance:
            raise PoolError(self.disturbance)
        try:
            (pod,) = placing.place(brief, self._plan, [self._body(node)], whole=False)
            with self._introducing:
                self._gone.add(node.address)
                self._adopt(pod)
                news = packed(self._acquaintance())
                others = [one for other, one in self._pods.items() if one.made and other != name]
                each(lambda other: other.run(_INTRODUCE, stdin=news), others)
            self.start_node(node, self.image)
            node.host.perform(node.host.start_condor())
        except (PoolError, Unsupported) as error:
            self.disturb(f"the pod of {name} didn't come back: {error}")
            raise PoolError(self.disturbance) from None

    def replace(self, node: Node, release: Release) -> str | None:
        return Pool.replace(self, node, release)

    def _review(self) -> None:
        """Whether every pod is still the one that we made, on a worker that is still there."""
        if not (made := [pod.made for pod in self._pods.values() if pod.made]):
            return
        with contextlib.suppress(ApiError), self._blaming_the_cluster():
            pods = self.space.items("pods", self.tag)
            unready = (placing.node_of(pod) for pod in pods if not placing.is_ready(pod))
            troubles = [placing.trouble(pod, pods) for pod in made]
            troubles += [f"the worker of {name} is out of touch" for name in unready]
            troubles += self._cuts()
            # This says more than a broken connection does.
            self.disturbance = next(filter(None, troubles), self.disturbance)

    def disconnect(self) -> None:
        self._review()  # of a pool that is kept
        super().disconnect()

    def teardown(self) -> list[str]:
        self._review()
        for pod in self._pods.values():
            pod.made = None  # so that its end is no disturbance
        self.disconnect()
        return self.space.remove(self.tag)
