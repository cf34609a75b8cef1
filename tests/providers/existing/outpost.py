"""Execute nodes outside a pool's Docker network, which can reach it only through ports published on loopback.

They share this machine's network, without the right to change it. sshd listens on loopback, and HTCondor on
the gateway address of an internal network made for the purpose, where the pool's containers can reach it.
"""

import socket
from contextlib import ExitStack, contextmanager

from chaos.engine.runner import new_tag
from chaos.hosts.linux import LinuxHost
from chaos.providers.docker import build, labels
from chaos.providers.docker.archive import put_files
from chaos.providers.docker.network import create_network
from chaos.providers.docker.spec import DockerSpec
from chaos.transports.docker import DockerTransport, engine
from tests.providers.existing.farm import PACKAGES, Keys, until

_BOOT = """
install -d -m 755 -o condor -g condor /var/run/condor /var/lock/condor
[ -e /etc/ssh/ssh_host_ed25519_key ] && /usr/sbin/sshd -o UsePAM=no
condor_master -f </dev/null >/dev/null 2>&1 &
trap 'exit 0' TERM
while :; do sleep infinity & wait $!; done
"""
_CONFIG = """
DAEMON_LIST = MASTER STARTD
COLLECTOR_HOST = 127.0.0.1:{closed_port}
NETWORK_INTERFACE = {gateway}
BIND_ALL_INTERFACES = false
SHARED_PORT_PORT = 0
ENABLE_IPV6 = false
NUM_CPUS = 4
RESERVED_DISK = 0
RUNBENCHMARKS = false
STARTD_DETECT_GPUS =
ENABLE_URL_TRANSFERS = false
DISCARD_SESSION_KEYRING_ON_STARTUP = false
ENABLE_KERNEL_TUNING = false
BASE_CGROUP =
"""
_LOOPBACK = ["127.0.0.1", *(f"127.0.0.{n}" for n in range(10, 20))]
"""libvirt's test driver hands out the others."""


def spare_ports(count):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


class Outposts(Keys):
    def __init__(self, folder, tag, gateway):
        super().__init__(folder)
        self._tag, self._gateway = tag, gateway
        self.hosts, self.entries = {}, {}

    def container(self, name):
        return f"chaos-{self._tag}-{name}"

    def add(self, name):
        client, container, (port, closed_port) = engine(), self.container(name), spare_ports(2)
        client.create_container(
            build.ensure_image(DockerSpec(packages=PACKAGES), print),
            name=container,
            hostname=f"{name}.outpost.test",
            entrypoint=["/bin/sh", "-c", _BOOT],
            labels=labels.labels_for(self._tag, "outposts"),
            use_config_proxy=False,
            host_config=client.create_host_config(
                network_mode="host", extra_hosts={f"{name}.outpost.test": self._gateway}
            ),
        )
        config = _CONFIG.format(gateway=self._gateway, closed_port=closed_port)
        listen = "".join(f"ListenAddress {address}:{port}\n" for address in _LOOPBACK)
        files = {"/etc/condor/config.d/90-own": config, "/etc/ssh/sshd_config.d/listen.conf": listen}
        put_files(container, {path: text.encode() for path, text in files.items()})
        client.start(container)
        host = self.hosts[name] = LinuxHost(DockerTransport(name, container))
        self.start_sshd(host, f"[127.0.0.1]:{port},{name}")
        until(lambda: any(process.name == "condor_startd" for process in host.processes()))
        self.entries[name] = {"name": name, "address": "127.0.0.1", "port": port, **self.login}

    def switched(self, name):
        """Its entry, with the docker command as its provider."""
        container = self.container(name)
        state = ["docker", "inspect", "--format", "{{if .State.Running}}running{{else}}off{{end}}", container]
        verbs = {"up": "start", "down": "stop", "kill": "kill"}
        commands = {key: ["docker", verb, container] for key, verb in verbs.items()}
        return self.entries[name] | {"command": commands | {"state": state}}

    def pool_file(self, *hosts):
        manager_port, submit_port = spare_ports(2)
        join = {"address": "127.0.0.1", "manager_port": manager_port, "submit_port": submit_port}
        allow = {"hosts": [host["name"] for host in hosts], "faults": ["all"]}
        return self.write("joined", join=join, hosts=list(hosts), allow=allow)


@contextmanager
def outposts(folder, *names):
    tag = new_tag()
    try:
        subnet = create_network(f"chaos-{tag}", labels.labels_for(tag, "outposts"))
        made = Outposts(folder, tag, str(subnet[1]))
        for name in names:
            made.add(name)
        yield made
    finally:
        assert labels.remove(tag) == []
