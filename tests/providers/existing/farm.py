"""A pool that the harness under test didn't make: real HTCondor and sshd in containers, on a real clock."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from chaos.engine.runner import new_tag
from chaos.pool import forming
from chaos.pool.live import each
from chaos.providers.docker.provider import DockerProvider
from chaos.providers.docker.spec import DockerSpec
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from tests import command
from tests.needs import require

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
_TRACES = """nft list tables
find /var/lib/htcondor-chaos /run/htcondor-chaos /var/lib/condor/execute /home/chaos -mindepth 1 2>/dev/null
ls /etc/condor/config.d
ps -eo user:20=,comm= | grep -E '^slot|condor_(starter|shadow|dagman)' || true
"""
_ALICES_JOB = """cd; condor_submit <<END
executable = /bin/sleep
arguments = 3000
transfer_executable = false
should_transfer_files = YES
request_memory = 32
requirements = Machine == "{machine}"
queue
END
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
        require(shutil.which("ssh-keygen"), "needs ssh-keygen (Debian: openssh-client)")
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

    @contextmanager
    def running(self, folder, pool_file, *words):
        """A run in the background. `finished` waits for it."""
        argv = [*command.COMMAND, "run", "--out", folder, "--pool", pool_file, "--yes", *words]
        pipe, merged = subprocess.PIPE, subprocess.STDOUT
        with subprocess.Popen(
            argv, cwd=command.ROOT, env=self.env, stdout=pipe, stderr=merged, text=True
        ) as run:
            try:
                yield run
            finally:
                run.kill()

    def audit(self, pool_file, *words):
        done = self.chaos("audit", "--pool", pool_file, "--json", *words)
        return done.returncode, json.loads(done.stdout)["findings"]


def finished(run, folder):
    output = run.communicate(timeout=900)[0]
    return command.Ran(run.returncode, output, folder, json.loads((folder / "result.json").read_text()))


def case_record(ran):
    return json.loads((ran.folder / ran.result["cases"][0]["evidence"] / "case.json").read_text())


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

    def traces(self):
        """Whatever a run could leave, on every node."""
        return {node.name: self.sh(node.name, _TRACES) for node in self.pool.nodes} | {
            "queue": self.sh("ap", "condor_q -allusers -af Owner"),
            "journals": [path.parent.name for path in self.folder.glob("state/*/*/visit.json")],
        }

    def firewalled(self):
        return [node for node in ("ep1", "ep2") if "chaos" in self.sh(node, "nft list tables")]

    def busy(self):
        """The nodes where a job of a run is at its gate."""
        return [name for name in ("ep1", "ep2") if any(p.tag for p in self.pool.node(name).host.processes())]

    @contextmanager
    def configured(self, text):
        """For what needs no reconfiguration."""
        path = "/etc/condor/config.d/zzzzz-site"
        each(lambda node: node.host.write(path, f"{text}\n".encode()), self.pool.nodes)
        try:
            yield
        finally:
            each(lambda node: node.host.perform(node.host.remove(path)), self.pool.nodes)

    @contextmanager
    def alices_job(self, node):
        """Another user's job, running. Yields a function that says what has become of it."""

        def story():
            attributes = "JobStatus NumShadowStarts TotalSuspensions"
            sleeps = [p for p in self.pool.node(node).host.processes() if p.name == "sleep" and p.tag == ""]
            return self.sh("ap", f"condor_q alice -af {attributes}").split(), sleeps

        self.sh("ap", _ALICES_JOB.format(machine=self.pool.node(node).machine), user="alice")
        try:
            until(lambda: all(story()) and story()[0][0] == "2")
            yield story
        finally:
            self.sh("ap", "condor_rm alice", user="alice")
            until(lambda: not any(story()) and not self.pool.node(node).daemons("starter"))


@contextmanager
def farm(folder, *, packages=()):
    spec = PoolSpec(name="farm", docker=DockerSpec(packages=[*PACKAGES, *packages]))
    pool = DockerProvider(spec, print).pool(new_tag(), PoolChange())
    try:
        pool.bring_up()
        made = Farm(folder, pool)
        each(lambda node: made.start_sshd(node.host, node.address), pool.nodes)
        forming.await_formed(pool)
        yield made
    finally:
        assert pool.teardown() == []
