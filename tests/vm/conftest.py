import os

import pytest

from tests.vm import guest as guests

collect_ignore_glob = [] if os.environ.get("CHAOS_TEST_VM") else ["test_*.py"]


@pytest.fixture(scope="package")
def _running_guest(docker_engine, tmp_path_factory):
    with guests.guest(tmp_path_factory.mktemp("guest")) as made:
        yield made


@pytest.fixture
def guest(_running_guest):
    """One guest serves every test, and each has to leave it as it was."""
    before = _running_guest.traces()
    yield _running_guest
    assert _running_guest.traces() == before
