"""A pool of containers has the shape that its topology gives."""

import secrets
from dataclasses import replace

import pytest

from chaos.model.topology import POOL_NETWORK, Role, Topology, Volume
from chaos.providers.docker.layout import lay_out
from chaos.providers.docker.pool import DockerPool
from chaos.providers.docker.provider import DockerProvider
from chaos.providers.spec import load_pool
from chaos.scenario.changes import PoolChange


def test_a_case_adds_nodes_and_shrinks_only_the_disks_that_it_names():
    topology = lay_out(load_pool("default"), PoolChange(execute_nodes=3, small_disks=("SPOOL",)))
    assert [place.name for place in topology.with_role(Role.EXECUTE)] == ["ep1", "ep2", "ep3"]
    small = [volume.name for place in topology for volume in place.volumes if volume.megabytes]
    assert small == ["cm-spool", "ap-spool"]


@pytest.mark.pool
@pytest.mark.matrix
def test_nodes_share_the_volumes_networks_and_names_that_they_are_given():
    spec, shared = load_pool("default"), Volume("shared", "/shared", 8)
    cm, ap, ep1, _ = lay_out(spec, PoolChange())
    both = (POOL_NETWORK, "inner")
    topology = Topology(
        (
            replace(cm, networks=both, aliases=("cm01.site.test",)),
            replace(ap, volumes=(*ap.volumes, shared)),
            replace(ep1, networks=("inner",), volumes=(*ep1.volumes, shared)),
        )
    )
    image, tag = DockerProvider(spec, print).image, f"r{secrets.token_hex(4)}"
    pool = DockerPool(spec, image, tag, PoolChange(), keep=False, topology=topology)
    try:
        pool.bring_up()
        manager, submit, execute = pool.nodes
        submit.host.write("/shared/note", b"from ap")
        assert (execute.host.read("/shared/note"), manager.host.read("/shared/note")) == (b"from ap", None)
        seen = [node.host.run(["getent", "hosts", "cm01.site.test"]).text.split()[0] for node in pool.nodes]
        assert seen == [pool.address_of(manager, seen_from=node) for node in pool.nodes]
        assert seen[1] != seen[2]
        assert seen[2] in manager.host.run(["ip", "-4", "address"]).text
    finally:
        assert pool.teardown() == []
