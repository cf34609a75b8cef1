import os

import pytest

from tests.kubernetes import cluster as clusters

collect_ignore_glob = [] if os.environ.get("CHAOS_TEST_KUBERNETES") else ["test_*.py"]


@pytest.fixture(scope="session")
def _running_cluster(docker_engine, tmp_path_factory):
    if folder := os.environ.get("CHAOS_TEST_CLUSTER"):
        yield clusters.Cluster.standing(folder)
        return
    with clusters.cluster(tmp_path_factory.mktemp("cluster")) as made:
        yield made


@pytest.fixture
def cluster(_running_cluster, tmp_path, monkeypatch):
    """One cluster serves every test, and each has to leave its namespaces empty."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PATH", f"{clusters.PROGRAMS}:{os.environ['PATH']}")
    yield _running_cluster
    assert _running_cluster.objects() == []
    assert list((tmp_path / "state").rglob("*.json")) == []
