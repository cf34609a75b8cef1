"""Engines of other kinds: Podman, one behind TLS, one with another clock."""

import contextlib
import os
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import types

import docker
import pytest

from chaos.engine.runner import new_tag
from chaos.pool import clock
from chaos.pool.forming import holds_within
from chaos.providers import provider_for
from chaos.providers.docker import build
from chaos.providers.docker import pool as docker_pool
from chaos.providers.docker.image import idle_container
from chaos.providers.docker.spec import DockerSpec
from chaos.providers.spec import load_pool
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import REMOTE_OPT_IN, endpoint, engine
from tests.command import ROOT, chaos
from tests.needs import require

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("engines")]

_PODMAN_SETTINGS = """
[engine]
runtime = "runc"  # crun refuses a machine with both versions of cgroups
cgroup_manager = "cgroupfs"
events_logger = "file"
[network]
network_backend = "netavark"
network_config_dir = "{folder}/networks"
"""
_TAKEN_SUBNET = """
import random, sys
from chaos.providers.docker import labels, network

first, second = network._SUBNETS[:2]
ours, sealed = labels.labels_for("subnets", ""), sys.argv[1] == "sealed"
draws = iter([first, first, second])
random.SystemRandom.choice = lambda self, among: next(draws)
try:
    made = [network.create_network(name, ours, sealed=sealed) for name in ("one", "two")]
    assert made == [first, second]
finally:
    assert labels.remove("subnets") == []
"""
_BUILD = """
from chaos.providers.docker import build
from chaos.providers.docker.image import node_image
from chaos.providers.docker.spec import DockerSpec

name = "htcondor-chaos:derived"
assert build.derive(build.image_name(DockerSpec()), name, {"a.sh": b"rm /usr/sbin/tc"}, [], print) is None
assert list(node_image(DockerSpec(image=name), 5, print).withheld) == ["shaping"]
"""
_ECHO = """
import sys
from chaos.transports.docker import DockerTransport

shell, data = DockerTransport("node", sys.argv[1]), bytes(range(256)) * 200
told = shell.run(["sh", "-c", "sleep 0.2; cat; echo bad >&2; exit 3"], timeout=60, stdin=data)
assert (told.status, told.stdout, told.stderr) == (3, data, b"bad\\n"), told.status
assert shell.run(["sh", "-c", "sleep 0.2; cat; echo end"], timeout=60).text == "end\\n"
"""


def python(program, *words, env):
    """In a process of its own, since a process keeps to one engine."""
    argv = [sys.executable, "-c", program, *words]
    done = subprocess.run(argv, cwd=ROOT, env=env, capture_output=True, text=True, check=False, timeout=300)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def podman(docker_engine):
    """One of its own, whose networks and mounts end with it. Yields its client, and an environment."""
    require(shutil.which("podman") and os.geteuid() == 0, "needs root and Podman (Debian: podman netavark)")
    image = build.ensure_image(DockerSpec(), print)
    with tempfile.TemporaryDirectory(prefix="podman-") as folder:  # a socket's path has to be short
        os.mkdir(f"{folder}/networks")
        with open(f"{folder}/containers.conf", "w") as settings:
            settings.write(_PODMAN_SETTINGS.format(folder=folder))
        address = f"unix://{folder}/socket"
        argv = ["unshare", "--net", "--mount", "podman"]
        argv += [f"--{key}={folder}/{key}" for key in ("root", "runroot", "tmpdir")]
        argv += ["system", "service", "--time=0", address]
        with subprocess.Popen(argv, env=os.environ | {"CONTAINERS_CONF": settings.name}) as service:
            try:
                assert holds_within(60, lambda: os.path.exists(f"{folder}/socket"))
                client = docker.APIClient(address, timeout=600)
                list(client.load_image(engine().get_image(image)))
                yield client, os.environ | {"DOCKER_HOST": address}
                for container in client.containers(all=True):  # they would outlive the service
                    client.remove_container(container, force=True)
            finally:
                service.terminate()


@pytest.mark.matrix
@pytest.mark.parametrize(
    "case", ["kill_execute[vanilla]", "disk_full[execute-vanilla]", "partition_execute[vanilla]"]
)
def test_a_case_passes_on_podman_and_leaves_nothing(podman, tmp_path, case):
    client, env = podman
    done = chaos("run", case, "-p", "jobs=1", "--clock", 5, "--out", tmp_path, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (client.containers(all=True), client.volumes()["Volumes"] or []) == ([], [])
    assert [one["Name"] for one in client.networks() if one["Name"].startswith("chaos")] == []


@pytest.mark.matrix
@pytest.mark.parametrize("kind", ["open", "sealed"])
def test_a_subnet_that_podman_has_given_away_is_drawn_again(podman, kind):
    python(_TAKEN_SUBNET, kind, env=podman[1])


@pytest.mark.matrix
def test_a_sites_pool_on_podman_runs_and_its_bridge_has_no_address(podman, tmp_path):
    client, env = podman
    (tmp_path / "site.toml").write_text('[names]\nmanager = ["cm01.site.test"]\n')
    up = chaos("up", "--site", tmp_path, "--clock", 5, env=env)
    try:
        assert up.returncode == 0, up.stdout + up.stderr
        (network,) = (one for one in client.networks() if one["Name"].startswith("chaos"))
        assert network["Internal"] and network["IPAM"]["Config"][0].get("Gateway", "") in ("", "<nil>")
    finally:
        assert chaos("down", env=env).returncode == 0


@pytest.mark.matrix
def test_an_image_that_is_built_on_podman_is_found_by_its_name(podman):
    python(_BUILD, env=podman[1])


@pytest.mark.matrix
def test_doctor_calls_podman_by_its_name(podman):
    done = chaos("doctor", env=podman[1])
    assert done.returncode == 0 and "ok      Podman " in done.stdout


@contextlib.contextmanager
def behind_tls(folder):
    """This machine's engine on a loopback port, for a client with the one certificate. Yields the port."""
    require(shutil.which("openssl"), "needs openssl")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=engine"
    argv = [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    shutil.copy(folder / "cert.pem", folder / "ca.pem")
    context, path = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), endpoint(engine()).removeprefix("unix://")
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    context.load_verify_locations(folder / "ca.pem")
    context.verify_mode = ssl.CERT_REQUIRED

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                contextlib.suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as outer,
                socket.socket(socket.AF_UNIX) as inner,
            ):
                inner.connect(path)
                while True:
                    source = select.select([outer, inner], [], [])[0][0]
                    if not (data := source.recv(1 << 20)):
                        return
                    (inner if source is outer else outer).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def test_a_commands_input_and_output_get_through_tls(tmp_path):
    with behind_tls(tmp_path) as port, idle_container(build.ensure_image(DockerSpec(), print)) as container:
        engine().start(container)
        env = {name: value for name, value in os.environ.items() if not name.endswith("_CA_BUNDLE")}
        env |= {"DOCKER_HOST": f"tcp://127.0.0.1:{port}", "DOCKER_CERT_PATH": str(tmp_path)}
        python(_ECHO, container, env=env | {"DOCKER_TLS_VERIFY": "1", REMOTE_OPT_IN: "1"})


@pytest.mark.parametrize("ahead", [-40, pytest.param(40, marks=pytest.mark.matrix)])
def test_pool_time_is_the_nodes_when_the_harness_has_another_clock(monkeypatch, ahead):
    wrong = types.SimpleNamespace(time=lambda: time.time() + ahead)
    for module in (clock, docker_pool):
        monkeypatch.setattr(module, "time", wrong)
    pool = provider_for(load_pool("default", clock=5), print).pool(new_tag(), PoolChange())
    try:
        asked = time.monotonic()
        pool.bring_up()
        # It can be known no better than to the length of one call, and bring-up made that call.
        slack = min(5 * (time.monotonic() - asked), 100)
        for node in pool.nodes:
            before, told, after = pool.clock.now(), node.host.ask("now"), pool.clock.now()
            assert before - slack <= told <= after + slack
    finally:
        assert pool.teardown() == []
