"""Replaces a node's container with one of another image, on the same volumes and at the same address."""

from typing import TYPE_CHECKING

from chaos.model.errors import PoolError
from chaos.pool.live import Node
from chaos.pool.release import Release
from chaos.providers.docker.image import Image
from chaos.providers.spec import PoolSpec
from chaos.transports.docker import ENGINE_ERRORS, explain

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

_LAG_SAMPLES = "/run/htcondor-chaos/lag"


def _condor_uid(node: Node) -> str:
    return node.host.run(["id", "-u", "condor"]).check(node.name, "id").text.strip()


def replace_container(pool: "DockerPool", node: Node, release: Release) -> str | None:
    """Returns HTCondor's complaint if it refuses the node's configuration, and so can't be started."""
    assert isinstance(release.spec, PoolSpec) and isinstance(release.image, Image)
    old_uid, lag_samples = _condor_uid(node), node.host.read(_LAG_SAMPLES)
    try:
        pool.discard_node(node, release.spec)
        pool.start_node(node, release.image)
    except ENGINE_ERRORS as error:
        raise PoolError(f"Docker couldn't replace {node.name}: {explain(error)}") from None
    except PoolError:
        # Blame HTCondor only if the node itself answers.
        refusal = node.host.run(["condor_config_val", "LOG"])
        if refusal.status == 0:
            raise
        return " ".join((refusal.stderr + refusal.stdout).decode().split())[:400]
    node.withheld = release.image.withheld
    node.host.write(_LAG_SAMPLES, lag_samples or b"")
    # A package upgrade keeps the account. Two images of the user's own may number it differently.
    if _condor_uid(node) != old_uid:
        folders = [volume.folder for volume in pool.topology[node.name].volumes]
        chown = ["chown", "-R", f"--from={old_uid}", "condor:", *folders]
        node.host.run(chown).check(node.name, "chown")
    node.host.perform(node.host.start_condor())
    return None
