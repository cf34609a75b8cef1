import os
import textwrap

import pytest

from chaos.model.errors import InputError
from tests.command import run


@pytest.fixture(scope="session")
def docker_engine():
    from chaos.providers.docker.machine import ensure_engine

    try:
        ensure_engine(print)
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(autouse=True)
def _pool_tests_need_docker(request):
    if request.node.get_closest_marker("pool"):
        request.getfixturevalue("docker_engine")


@pytest.fixture
def run_source(tmp_path):
    """Runs an experiment file with this text, after the usual imports."""

    def run_it(source, *words):
        path = tmp_path / "trial.py"
        imports = "from chaos import Case, Experiment, PoolChange, Promise, faults, nodes, when, workloads"
        path.write_text(f"{imports}\n{textwrap.dedent(source)}")
        return run(tmp_path / "run", path, *words)

    return run_it


@pytest.fixture
def pool_file(tmp_path):
    def write(text):
        path = tmp_path / "pool.toml"
        path.write_text(f'extends = "default"\n{textwrap.dedent(text)}')
        return path

    return write


@pytest.fixture
def bare_node(docker_engine):
    """An execute node with HTCondor installed and not started, which has no network and may not change it."""
    from chaos.engine.runner import new_tag
    from chaos.hosts.linux import LinuxHost
    from chaos.model.case import Role
    from chaos.pool.live import Node
    from chaos.providers.docker import build, labels
    from chaos.providers.docker.spec import DockerSpec
    from chaos.transports.docker import DockerTransport, engine

    tag, image = new_tag(), build.ensure_image(DockerSpec(), print)
    try:
        container = engine().create_container(
            image,
            ["sleep", "infinity"],
            environment={"_CONDOR_NO_DNS": "true", "_CONDOR_DEFAULT_DOMAIN_NAME": "chaos.test"},
            hostname="localhost",
            labels=labels.labels_for(tag, "bare"),
            host_config=engine().create_host_config(network_mode="none"),
        )["Id"]
        engine().start(container)
        node = Node("ep", (Role.EXECUTE,), LinuxHost(DockerTransport("ep", container)), "")
        yield node
        node.host.close()
    finally:
        assert labels.remove(tag) == []
