"""The harness's job beats slowly while nothing happens, and the bell wakes it."""

import os

import pytest

from chaos.hosts.remote import files
from chaos.workloads.remote import job


@pytest.fixture
def bells(tmp_path):
    files.ring(str(tmp_path))
    made = [job.Bell(str(tmp_path)) for _ in range(3)]
    yield made
    for bell in made:
        os.close(*bell.files)


def test_one_ring_wakes_every_job_once_and_makes_it_alert(bells, tmp_path):
    for bell in bells:
        bell.rang -= job.ALERT + 1
    quiet_since = bells[0].rang
    bells[0].wait(0.01)
    assert bells[0].rang == quiet_since, "hanging the bell up doesn't ring it"
    files.ring(str(tmp_path))
    for bell in bells:
        assert bell.wait(3600) == job.SLOW_BEAT
        rang = bell.rang
        assert rang > quiet_since + job.ALERT
        assert bell.wait(3600) == job.BEAT and bell.rang == rang


def test_a_job_with_no_bell_stays_alert(tmp_path):
    bell = job.Bell(str(tmp_path))
    bell.rang -= job.ALERT + 1
    assert bell.wait(3600) == job.BEAT
