import pytest

from tests.providers.existing import farm as farms


@pytest.fixture(scope="package")
def _standing_farm(docker_engine, tmp_path_factory):
    with farms.farm(tmp_path_factory.mktemp("farm")) as made:
        yield made


@pytest.fixture
def farm(_standing_farm):
    """One pool serves every test, and each has to leave it as it was."""
    before = _standing_farm.traces()
    yield _standing_farm
    assert _standing_farm.traces() == before
