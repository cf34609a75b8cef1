"""Execute nodes that the harness takes for Windows: the stand-in, in front of real Linux daemons."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from chaos.engine.runner import new_tag
from chaos.model.case import Role
from chaos.pool.settings import NodeSettings
from chaos.providers.docker import build, labels
from chaos.providers.docker.archive import put_files
from chaos.providers.docker.network import create_network
from chaos.providers.docker.spec import DockerSpec
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import engine
from tests.hosts.windows.standin.client import powershell, stand_in
from tests.hosts.windows.waiting import eventually
from tests.providers.existing.farm import Keys, farm, until
from tests.providers.existing.outpost import spare_ports

MACHINE = "win1.chaos.test"
ALLOW = {"hosts": ["win1"], "faults": ["all"]}
_ALONE = """
COLLECTOR_HOST = 127.0.0.1:{closed_port}
NETWORK_INTERFACE = {gateway}
BIND_ALL_INTERFACES = false
SHARED_PORT_PORT = 0
"""
_TRACES = """cd /standin
find C/Users C/Condor/execute C/Condor/tokens.d /etc/condor/config.d -mindepth 1 | sort
find rules tasks registered loaded -type f
find C/ProgramData -type f
ls C/Condor
cat C/Condor/condor_config.local
find . -maxdepth 1 -name installed
ps -eo user:20=,comm= | grep -E '^condor-slot|condor_starter' || true
"""
_MEMBER = """
CONDOR_HOST = cm.chaos.test
TRUST_DOMAIN = chaos.test
SEC_DEFAULT_AUTHENTICATION_METHODS = FS, IDTOKENS
SEC_READ_AUTHENTICATION_METHODS = FS, IDTOKENS, ANONYMOUS
ALLOW_READ = *
ALLOW_ADMINISTRATOR = root@*, condor@*
"""


class WindowsNode:
    def __init__(self, windows, container):
        self.windows, self.machine = windows, windows.machine
        self._container = container

    def sh(self, script):
        """Through Docker, as a witness that doesn't depend on the stand-in."""
        argv = ["docker", "exec", self._container, "sh", "-c", script]
        return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout

    def traces(self):
        """Whatever a run could leave."""
        return self.sh(_TRACES)


@contextmanager
def windows_node(config, *, network, hosts, firewall):
    """Its service is stopped. Only a node with a network of its own may have a `firewall`."""
    assert not (firewall and network == "host")
    tag, client, pwsh = new_tag(), engine(), Path(powershell()).resolve()
    prefix = pwsh.parents[1] if pwsh.parent.name == "bin" else pwsh.parent
    container = f"chaos-{tag}-win1"
    with stand_in(container=container) as windows:
        machine, node = windows.machine, WindowsNode(windows, container)
        machine.put("pwsh", f'#!/bin/sh\nexec /opt/powershell/{pwsh.relative_to(prefix)} "$@"\n').chmod(0o755)
        if not firewall:
            machine.path("hooks/firewall").unlink()
        try:
            client.create_container(
                build.ensure_image(DockerSpec(), print),
                name=container,
                hostname=MACHINE,
                entrypoint=["/standin/boot.sh"],
                labels=labels.labels_for(tag, "windows"),
                use_config_proxy=False,
                host_config=client.create_host_config(
                    network_mode=network,
                    extra_hosts=hosts,
                    cap_add=["SYS_PTRACE", *(["NET_ADMIN"] if firewall else [])],
                    binds=[f"{machine.folder}:/standin", f"{prefix}:/opt/powershell:ro"],
                ),
            )
            put_files(container, {"/etc/condor/config.d/92-site": config.encode()})
            client.start(container)
            eventually(lambda: not machine.path("down").exists())
            try:
                yield node
            finally:
                node.sh("chmod -R a+rwX,-t /standin || true")  # so that a test that isn't root can remove it
        finally:
            assert labels.remove(tag) == []


@contextmanager
def member(folder):
    """A farm, and a Windows node that belongs to its pool."""
    layers = NodeSettings(PoolSpec(), PoolChange(), Role.EXECUTE).files()
    (timers,) = (text for path, text in layers.items() if path.endswith("-timers"))
    with farm(folder) as site:
        hosts = {f"{node.name}.chaos.test": node.address for node in site.pool.nodes}
        config, network = timers + _MEMBER, f"chaos-{site.pool.tag}"
        with windows_node(config, network=network, hosts=hosts, firewall=True) as node:
            token = site.sh("cm", "condor_token_create -identity condor@chaos.test")
            path = node.machine.put(r"C:\Condor\tokens.d\pool", token).relative_to(node.machine.folder)
            node.sh(f"cd /standin; chown -R root {path.parent}; chmod 600 {path}; hooks/service-start")
            until(lambda: MACHINE in site.sh("cm", "condor_status -af Machine"))
            yield site, node


@contextmanager
def loner(folder):
    """A Windows node that is in no pool. It is networked like the nodes of an outpost."""
    tag = new_tag()
    try:
        gateway = str(create_network(f"chaos-{tag}", labels.labels_for(tag, "windows"))[1])
        config = _ALONE.format(gateway=gateway, closed_port=spare_ports(1)[0])
        with windows_node(config, network="host", hosts={MACHINE: gateway}, firewall=False) as node:
            yield Keys(folder), node
    finally:
        assert labels.remove(tag) == []
