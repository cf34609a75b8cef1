"""A real cluster in containers: a control plane, two workers and a registry, on an internal network.

`python -m tests.kubernetes.cluster FOLDER` keeps one up until it is interrupted, and prints its pool file.
The tests use that one if CHAOS_TEST_CLUSTER names the folder.
"""

import contextlib
import io
import json
import signal
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

from docker.types import IPAMConfig, IPAMPool, Mount

from chaos.engine.runner import new_tag
from chaos.pool.forming import holds_within
from chaos.providers.docker import labels
from chaos.providers.docker.archive import get_file, put_files
from chaos.transports.docker import DockerTransport, engine
from tests.command import ROOT
from tests.kubernetes import machines

NET = "10.214"
REGISTRY = f"{NET}.0.9:5000"
WORKERS = ("w1", "w2")
PROGRAMS = ROOT / ".tools/kubernetes/bin"
ROLE = ROOT / "chaos/providers/kubernetes/files/role.yaml"
_FILES = Path(__file__).parent / "files"
_VOLUMES_EACH = 50
_REGISTRY_SETTINGS = b"""
version: 0.1
log: {level: warn}
storage: {filesystem: {rootdirectory: /var/lib/registry}}
http: {addr: ":5000"}
"""


def await_that(condition, what, seconds=240):
    assert holds_within(seconds, condition, step=0.5), f"after {seconds} s, still not so: {what}"


def _listens(address, port):
    with contextlib.suppress(OSError), socket.create_connection((address, port), 5):
        return True


class Cluster:
    """What its administrator can do. The harness gets only the accounts that `namespace` makes."""

    def __init__(self, folder, tag, push_to):
        self.folder, self.tag, self.push_to = Path(folder), tag, push_to

    @classmethod
    def standing(cls, folder):
        return cls(folder, **json.loads(Path(folder, "cluster.json").read_text()))

    def container(self, name):
        return f"chaos-{self.tag}-{name}"

    def on(self, name, script):
        return DockerTransport(name, self.container(name)).run(["sh", "-c", script], timeout=120)

    def kubectl(self, *words, stdin="", check=True):
        command = [PROGRAMS / "kubectl", "--kubeconfig", self.folder / "admin.conf", *words]
        command[1:1] = ["--cache-dir", self.folder / "cache"]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False, timeout=300)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    def get(self, kinds, namespace="default"):
        return json.loads(self.kubectl("get", kinds, "-n", namespace, "-o", "json"))["items"]

    def objects(self):
        """Of every kind that the Role lets the harness make."""
        kinds = "pods,jobs,networkpolicies,persistentvolumeclaims"
        found = json.loads(self.kubectl("get", kinds, "--all-namespaces", "-o", "json"))["items"]
        return sorted(f"{item['kind']} {item['metadata']['name']}" for item in found)

    def namespace(self, name=None, *, security="privileged", quota=None, role=None):
        """Writes a kubeconfig whose current context is a decoy, and whose other one has the shipped Role."""
        name = name or new_tag()
        self.kubectl("create", "namespace", name)
        self.kubectl("label", "namespace", name, f"pod-security.kubernetes.io/enforce={security}")
        self.kubectl("apply", "-n", name, "-f", "-", stdin=role or ROLE.read_text())
        if quota:
            self.kubectl("create", "quota", "share", "-n", name, f"--hard={quota}")
            await_that(lambda: self.get("quota", name)[0]["status"].get("used"), "the quota is counted")
        await_that(lambda: len(self.get("serviceaccounts", name)) == 2, "it has a default account")
        token = self.kubectl("create", "token", "htcondor-chaos", "-n", name, "--duration=12h").strip()
        ours = {"server": f"https://{NET}.0.10:6443", "certificate-authority": str(self.folder / "ca.crt")}
        config = {
            "current-context": "decoy",
            "clusters": [
                {"name": "test", "cluster": ours},
                {"name": "decoy", "cluster": {"server": "https://127.0.0.1:1"}},
            ],
            "users": [{"name": "harness", "user": {"token": token}}],
            "contexts": [
                {"name": one, "context": {"cluster": one, "user": "harness"}} for one in ("test", "decoy")
            ],
        }
        (path := self.folder / f"{name}.conf").touch(0o600)
        path.write_text(json.dumps(config))
        return name

    def pool_file(self, namespace="chaos", before="", **keys):
        """`before` is TOML that goes before the [kubernetes] table."""
        table = {
            "kubeconfig": str(self.folder / f"{namespace}.conf"),
            "context": "test",
            "namespace": namespace,
            "registry": REGISTRY,
            "push_to": self.push_to,
            "cpu_request": "20m",
        } | keys
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        (path := self.folder / f"{new_tag()}.toml").write_text(
            f'extends = "default"\n{before}\n[kubernetes]\n{lines}'
        )
        return path

    def ready_workers(self):
        nodes = json.loads(self.kubectl("get", "nodes", "-o", "json", check=False) or '{"items": []}')[
            "items"
        ]
        return {
            node["metadata"]["name"]
            for node in nodes
            if not node["spec"].get("taints")
            and any(
                one["type"] == "Ready" and one["status"] == "True" for one in node["status"]["conditions"]
            )
        }

    def restart_api_server(self):
        self.on("control", "kill -KILL $(cat /run/api-server.pid)").check("control", "kill")
        await_that(lambda: not _listens(f"{NET}.0.10", 6443), "the API server is gone")
        await_that(lambda: self.kubectl("get", "--raw", "/readyz", check=False) == "ok", "it is back")

    @contextlib.contextmanager
    def without(self, worker):
        engine().kill(self.container(worker))
        try:
            await_that(lambda: worker not in self.ready_workers(), f"{worker} is known to be lost")
            yield
        finally:
            engine().start(self.container(worker))
            await_that(lambda: worker in self.ready_workers(), f"{worker} is back")

    def _start(self, name, number, command, files, *, volumes=(), **settings):
        client, network = engine(), f"chaos-{self.tag}"
        container = client.create_container(
            machines.image(),
            command,
            name=self.container(name),
            hostname=name,
            labels=labels.labels_for(self.tag, "test cluster"),
            volumes=list(volumes),
            use_config_proxy=False,
            host_config=client.create_host_config(
                network_mode=network,
                init=True,
                mounts=[Mount("/usr/local/bin", str(PROGRAMS.resolve()), type="bind", read_only=True)],
                **settings,
            ),
            networking_config=client.create_networking_config(
                {network: client.create_endpoint_config(ipv4_address=f"{NET}.0.{number}")}
            ),
        )["Id"]
        put_files(container, files)
        client.start(container)

    def _push_pause_image(self):
        """Each pod needs one process that does nothing."""
        program, archive = get_file(self.container("registry"), "/usr/bin/catatonit"), io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            entry = tarfile.TarInfo("pause")
            entry.size, entry.mode = len(program), 0o755
            tar.addfile(entry, io.BytesIO(program))
        name, changes = f"{self.push_to}/pause:1", ['ENTRYPOINT ["/pause", "-P"]', "USER 65535"]
        engine().import_image_from_data(archive.getvalue(), repository=name, changes=changes)
        try:
            assert '"error"' not in (said := engine().push(name)), said
        finally:
            engine().remove_image(name)

    def _offer_volumes(self):
        """There is no provisioner, so each claim uses one of these up."""
        kind = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "local"}}
        kind["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
        items = [
            kind
            | {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}
        ]
        for worker, number in ((worker, n) for worker in WORKERS for n in range(_VOLUMES_EACH)):
            there = {"key": "kubernetes.io/hostname", "operator": "In", "values": [worker]}
            spec = {
                "storageClassName": "local",
                "capacity": {"storage": "10Gi"},
                "accessModes": ["ReadWriteOnce"],
                "hostPath": {"path": f"/var/lib/claims/{number}", "type": "DirectoryOrCreate"},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [there]}]}},
            }
            name = {"name": f"{worker}-{number}"}
            items.append({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": name, "spec": spec})
        self.kubectl(
            "create", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        )

    def bring_up(self):
        ipam = IPAMConfig(pool_configs=[IPAMPool(subnet=f"{NET}.0.0/16", iprange=f"{NET}.0.0/24")])
        ours = labels.labels_for(self.tag, "test cluster")
        engine().create_network(f"chaos-{self.tag}", internal=True, ipam=ipam, labels=ours)
        script = {"/start.sh": (_FILES / "control.sh").read_bytes()}
        self._start("control", 10, ["sh", "/start.sh", NET, *WORKERS], script, tmpfs={"/var/lib/etcd": ""})
        settings = {"/registry.yml": _REGISTRY_SETTINGS}
        self._start(
            "registry", 9, ["docker-registry", "serve", *settings], settings, volumes=["/var/lib/registry"]
        )
        await_that(lambda: _listens(f"{NET}.0.9", 5000), "the registry listens")
        self._push_pause_image()
        await_that(lambda: self.on("control", "test -e /run/ready").status == 0, "the control plane is up")

        def made(name):
            return get_file(self.container("control"), f"/etc/kubernetes/{name}")

        (self.folder / "admin.conf").touch(0o600)
        (self.folder / "admin.conf").write_bytes(made("super-admin.conf"))
        (self.folder / "ca.crt").write_bytes(made("pki/ca.crt"))
        for number, worker in enumerate(WORKERS, 1):
            self._start(
                worker,
                10 + number,
                ["sh", "/start.sh", NET, str(number), str(len(WORKERS))],
                {
                    "/start.sh": (_FILES / "worker.sh").read_bytes(),
                    "/etc/kubernetes/kubelet.conf": made(f"{worker}.conf"),
                    "/etc/kubernetes/ca.crt": made("pki/ca.crt"),
                },
                volumes=["/var/lib/containerd", "/var/lib/kubelet", "/var/lib/claims", "/var/log"],
                cap_add=["SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE"],
                security_opt=["seccomp=unconfined", "apparmor=unconfined"],
                cgroupns="private",
                tmpfs={"/run": "exec"},
            )
        self._offer_volumes()
        await_that(lambda: self.ready_workers() == set(WORKERS), "both workers are ready")
        self.namespace("chaos")
        (self.folder / "cluster.json").write_text(json.dumps({"tag": self.tag, "push_to": self.push_to}))

    def traces(self, containers):
        """The mounts and cgroups of this machine that name one of the containers."""
        cgroups = (str(path) for one in containers for path in Path("/sys/fs/cgroup").glob(f"**/*{one}*"))
        mounts = Path("/proc/mounts").read_text().splitlines()
        return [*cgroups, *(line for line in mounts if any(one in line for one in containers))]


@contextlib.contextmanager
def cluster(folder):
    assert (PROGRAMS / "kubelet").exists(), "Kubernetes isn't installed. Run: make test-kubernetes"
    with machines.forwarded(f"{NET}.0.9", 5000) as push_to:
        made = Cluster(folder, new_tag(), push_to)
        try:
            made.bring_up()
            yield made
        finally:
            containers = [one["Id"] for one in engine().containers(all=True, filters={"name": made.tag})]
            assert labels.remove(made.tag) == []
            assert made.traces(containers) == []


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(KeyboardInterrupt), cluster(Path(sys.argv[1]).resolve()) as standing:
        print(standing.pool_file(), flush=True)
        signal.pause()
