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
