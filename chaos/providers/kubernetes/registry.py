"""Puts the node image where the cluster's workers can pull it."""

import contextlib

from chaos.model.errors import InputError
from chaos.pool.provider import Progress
from chaos.providers.docker import build
from chaos.providers.kubernetes.spec import KubernetesSpec
from chaos.transports.docker import ENGINE_ERRORS, engine, explain


def _names(spec: KubernetesSpec, image: str) -> tuple[str, str]:
    """As this machine and as the workers call it. The tag tells its content, so no worker has a stale one."""
    name = f"htcondor-chaos:{engine().inspect_image(image)['Id'].rpartition(':')[2][:16]}"
    return f"{spec.push_to or spec.registry}/{name}", f"{spec.registry}/{name}"


def published(spec: KubernetesSpec, image: str) -> str | None:
    """Its name for the workers, if the registry has it."""
    with contextlib.suppress(*ENGINE_ERRORS):
        ours, theirs = _names(spec, image)
        engine().inspect_distribution(ours)
        return theirs
    return None


def publish(spec: KubernetesSpec, image: str, progress: Progress) -> str:
    """Returns its name for the workers."""
    client, (ours, theirs) = engine(), _names(spec, image)
    with build.one_builder(f"{image.replace('/', '-')}-push"):
        if published(spec, image):
            return theirs
        progress(f"Pushing {image} to {ours}, once.")
        try:
            client.tag(image, *ours.rsplit(":", 1))
            failures = [
                line["error"] for line in client.push(ours, stream=True, decode=True) if "error" in line
            ]
        except ENGINE_ERRORS as error:
            failures = [explain(error)]
        finally:
            with contextlib.suppress(*ENGINE_ERRORS):
                client.remove_image(ours)  # only that name
    if failures:
        key = "push_to" if spec.push_to else "registry"
        raise InputError(
            f"kubernetes.{key}: {ours} couldn't be pushed: {failures[0]}. "
            f"Check the name, and log in if need be: docker login {ours.partition('/')[0]}"
        )
    return theirs
