import os

import pytest

from chaos.model.errors import InputError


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
