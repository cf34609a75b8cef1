"""A Debian guest under libvirt, which runs in a container and goes with it.

The guest's only link is a cable to this machine. One end of it is in the container, so it goes too.
"""

import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from chaos.engine.runner import new_tag
from chaos.providers.docker import labels
from chaos.providers.docker.archive import get_file, put_files
from chaos.providers.existing.reach import Remote
from chaos.providers.spec import load_pool
from chaos.transports.docker import engine
from tests.providers.existing.farm import Keys
from tests.providers.existing.outpost import spare_ports
from tests.vm import images

_FILES = Path(__file__).parent / "files"
_CABLE = """set -e
ip link add "$1" type veth peer name uplink netns 1
ip address add "$2/24" dev "$1"
ip link set "$1" up
"""
_TRACES = """nft list tables; tc qdisc show dev eth0; systemctl is-active condor
condor_config_val CONDOR_HOST START SUSPEND
find /etc/condor /var/lib/condor/execute /var/lib/htcondor-chaos /run/htcondor-chaos 2>/dev/null | sort
find /etc/condor -type f | sort | xargs cksum
ps -eo user=,comm= | grep -E '^(nobody|chaos)|condor_starter' || true
"""
_SLOTS = """
NUM_CPUS = 4
RUNBENCHMARKS = false
ENABLE_URL_TRANSFERS = false
STARTD_DETECT_GPUS =
PROCD_MAX_SNAPSHOT_INTERVAL = 60
"""
"""Without KVM, benchmarks, probes of plug-ins and frequent snapshots would take most of its one CPU."""


def _docker(*words):
    done = subprocess.run(["docker", *words], capture_output=True, text=True, check=False, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _has_kvm():
    """Without the processor's own support, a /dev/kvm can't boot an ordinary kernel."""
    return os.path.exists("/dev/kvm") and not {"vmx", "svm"}.isdisjoint(
        Path("/proc/cpuinfo").read_text().split()
    )


def _free_subnet():
    """Its first three numbers."""
    routes = Path("/proc/net/route").read_text()
    return f"10.215.{random.SystemRandom().choice([n for n in range(256) if f'00{n:02X}D70A' not in routes])}"


class Guest(Keys):
    def __init__(self, folder, tag):
        super().__init__(folder)
        self.tag, self.hypervisor = tag, f"chaos-{tag}-hypervisor"
        subnet = _free_subnet()
        self.gateway, self.address = f"{subnet}.1", f"{subnet}.2"
        self._ports = spare_ports(2)

    def virsh(self, *words):
        return _docker("exec", self.hypervisor, "virsh", "--quiet", *words).strip()

    def console(self):
        return get_file(self.hypervisor, "/vm/console").decode(errors="replace")

    def define(self):
        with ThreadPoolExecutor() as builders:
            root, hypervisor = builders.map(lambda image: image(), (images.guest, images.hypervisor))
        ours = [f"--label={key}={value}" for key, value in labels.labels_for(self.tag, "guest").items()]
        devices = ["--device=/dev/net/tun", *(["--device=/dev/kvm"] if _has_kvm() else [])]
        networking = [*ours, "--cap-add=NET_ADMIN"]
        own = [f"--name={self.hypervisor}", "--network=none", "--init", "--workdir=/guest", *devices]
        _docker("run", "--detach", *networking, *own, hypervisor, "sleep", "infinity")
        beside = ["--network=host", f"--pid=container:{self.hypervisor}"]
        cable = ["sh", "-c", _CABLE, "sh", f"vm-{self.tag}"[:15], self.gateway]
        _docker("run", "--rm", *networking, *beside, hypervisor, *cable)

        tree = _docker("create", *ours, "--network=none", root, "true").strip()
        engine().put_archive(self.hypervisor, "/guest", engine().export(tree))
        host_key = self.folder / "host_key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", host_key], check=True)
        (self.folder / "known_hosts").write_text(f"vm {host_key.with_suffix('.pub').read_text()}")
        put_files(
            self.hypervisor, {f"/vm/{f.name}": f.read_bytes() for f in (host_key, _FILES / "prepare.sh")}
        )
        key = (self.folder / "key.pub").read_text()
        _docker("exec", self.hypervisor, "sh", "/vm/prepare.sh", self.address, key)

        self.kind = "kvm" if _has_kvm() else "qemu"
        domain = (_FILES / "domain.xml").read_text().format(kind=self.kind)
        put_files(self.hypervisor, {"/vm/domain.xml": domain.encode()})
        self.virsh("define", "/vm/domain.xml")

    def pool_file(self, name="joined", *, config="", **tables):
        virsh = ["docker", "exec", self.hypervisor, "virsh"]
        libvirt = {"domain": "guest", "address_source": "agent", "virsh": virsh}
        host = {"name": "vm", "libvirt": libvirt, "config": _SLOTS + config, **self.login}
        join = {"address": self.gateway, "manager_port": self._ports[0], "submit_port": self._ports[1]}
        allow = {"hosts": ["vm"], "faults": ["all"]}
        return self.write(name, **{"join": join, "hosts": [host], "allow": allow} | tables)

    def switch_on(self):
        self.remote = Remote(load_pool(str(self.pool_file())).hosts[0])
        self.host = self.remote.host
        self.remote.node.switch.start()
        self.remote.await_boot(just_started=True)

    def traces(self):
        """Whatever a run could leave."""
        return self.sh(_TRACES).splitlines(), list(self.folder.glob("state/*/*/visit.json"))

    def sh(self, script):
        self.host.ask("now")  # the connection may have died with a fault
        return self.host.run(["sh", "-c", script], timeout=180).check("vm", script).text


@contextmanager
def guest(folder):
    tag = new_tag()
    try:
        made = Guest(folder, tag)
        made.define()
        made.switch_on()
        yield made
        made.remote.disconnect()
    finally:
        assert labels.remove(tag) == []
