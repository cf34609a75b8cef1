"""A pool that the harness under test didn't make: real HTCondor and sshd in containers, on a real clock."""

import json
import os
import subprocess
from contextlib import contextmanager

from chaos.engine.runner import new_tag
from chaos.pool import forming
from chaos.pool.docker.pool import DockerProvider
from chaos.pool.live import each
from chaos.pool.spec import ByRole, DockerSpec, PoolSpec
from chaos.scenario.changes import PoolChange
from tests import command

PACKAGES = ["openssh-server", "sudo"]
EVERYTHING = {"hosts": ["ap", "ep1", "ep2"], "faults": ["all"], "schedd": True}
_START_SSHD = """set -e
useradd -m -p '*' admin
useradd -m -p '*' -u 21000 alice
echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin
mkdir -p /run/sshd ~admin/.ssh
echo "$1" >~admin/.ssh/authorized_keys
ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
shift
/usr/sbin/sshd -o UsePAM=no "$@"
cat /etc/ssh/ssh_host_ed25519_key.pub
"""


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def until(condition, seconds=120):
    assert forming.holds_within(seconds, condition, step=0.5)


class Keys:
    """The login `admin`, who may use sudo, and a second user, `alice`."""

    def __init__(self, folder):
        self.folder = folder
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)
        (folder / "ssh_config").touch()
        self.login = {
            "user": "admin",
            "key_file": "key",
            "known_hosts": "known_hosts",
            "ssh_config": "ssh_config",
            "agent": False,
        }
        self.env = os.environ | {"XDG_STATE_HOME": str(folder / "state")}

    def start_sshd(self, host, known_as, *options):
        argv = ["sh", "-c", _START_SSHD, "sh", (self.folder / "key.pub").read_text(), *options]
        host_key = host.run(argv).check(host.name, "sshd").text
        with (self.folder / "known_hosts").open("a") as file:
            file.write(f"{known_as} {host_key}")

    def write(self, name, **tables):
        path = self.folder / f"{name}.toml"
        path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in tables.items() if value))
        return path

    def chaos(self, *words):
        return command.chaos(*words, env=self.env)

    def run(self, folder, pool_file, *words):
        done = self.chaos("run", "--out", folder, "--pool", pool_file, "--yes", *words)
        output = done.stdout + done.stderr
        assert (folder / "result.json").exists(), output
        result = json.loads((folder / "result.json").read_text())
        return command.Ran(done.returncode, output, folder, result)


class Farm(Keys):
    """`pool` reaches the containers through Docker, as a witness that doesn't depend on SSH."""

    def __init__(self, folder, pool):
        super().__init__(folder)
        self.pool = pool

    def host(self, name, **changes):
        node = self.pool.node(name)
        entry = {"name": name, "address": node.address, "roles": list(node.roles), **self.login}
        return entry | ({"submit_as": "chaos"} if name == "ap" else {}) | changes

    def pool_file(self, name="farm", *, hosts=("ap", "ep1", "ep2"), allow=EVERYTHING):
        """Each of `hosts` is a container's name, or a whole entry."""
        entries = [self.host(host) if isinstance(host, str) else host for host in hosts]
        return self.write(name, hosts=entries, allow=allow)

    def sh(self, node, script, user=None):
        return self.pool.node(node).host.run(["sh", "-c", script], user=user).check(node, script).text


@contextmanager
def farm(folder, *, packages=(), config=None, execute_nodes=2):
    docker = DockerSpec(packages=[*PACKAGES, *packages], execute_nodes=execute_nodes)
    spec = PoolSpec(name="farm", docker=docker, config=ByRole(**config or {}))
    pool = DockerProvider(spec, print).pool(new_tag(), PoolChange(lease=120))
    try:
        pool.bring_up()
        made = Farm(folder, pool)
        each(lambda node: made.start_sshd(node.host, node.address), pool.nodes)
        forming.await_formed(pool)
        yield made
    finally:
        assert pool.teardown() == []
