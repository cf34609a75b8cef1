import pytest

from tests.hosts.windows.standin.client import stand_in


@pytest.fixture(scope="session")
def _running_stand_in():
    with stand_in() as running:
        yield running


@pytest.fixture
def windows(_running_stand_in):
    _running_stand_in.machine.reset()
    return _running_stand_in


@pytest.fixture
def machine(windows):
    return windows.machine


@pytest.fixture
def host(windows):
    return windows.host()
