"""Whether the engine can run a pool, found out without changing it."""

import shutil
import tempfile
from collections.abc import Iterator

from chaos.model.errors import InputError
from chaos.pool.provider import Line
from chaos.providers.docker import build, labels, machine
from chaos.providers.docker.official import base_name
from chaos.providers.docker.spec import DISTROS, DockerSpec
from chaos.transports.docker import endpoint, engine

_LEAST_FREE_GIB = 2


def _image(spec: DockerSpec) -> Line:
    if spec.os in DISTROS:
        base = base_name(spec)
        return True, f"image {base} {'is there' if build.exists(base) else 'will be pulled'}"
    image = spec.image or build.image_name(spec)
    if build.exists(image):
        return True, f"image {image} is there"
    if spec.image:
        return False, f"image {image} is missing. Get it with: docker pull {image}"
    bootstraps = shutil.which("mmdebstrap") or machine.can_install()
    how = "bootstrapped" if bootstraps else "built on a pulled Debian base"
    free = shutil.disk_usage(tempfile.gettempdir()).free / 2**30
    return (
        free >= _LEAST_FREE_GIB,
        f"image {image} will be {how}; that needs {_LEAST_FREE_GIB} GiB, and {free:.0f} are free",
    )


def check_engine(spec: DockerSpec) -> Iterator[Line]:
    try:
        info = engine().info()
    except InputError as error:
        yield False, str(error)
        return
    size = f"{info['OSType']}, {info['NCPU']} cores, {info['MemTotal'] / 2**30:.0f} GiB"
    name = "Podman" if machine.is_podman() else "Docker"
    yield info["OSType"] == "linux", f"{name} {info['ServerVersion']} at {endpoint(engine())}: {size}"
    yield _image(spec)
    for found in labels.labelled():
        if found.abandoned:
            yield False, f"pool {found.tag} was left by a dead harness. Run: htcondor-chaos heal"
        else:
            yield True, f"pool {found.tag} ({found.pool}) is {'kept' if found.kept else 'in use'}"
