"""The image that a pool's nodes start from, ours or the user's, and whether it is fit for that."""

import contextlib
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass

from chaos.model.errors import InputError, PoolError
from chaos.pool.settings import OWN_FOLDER
from chaos.providers.docker import build, labels
from chaos.providers.docker.archive import get_file, put_files
from chaos.providers.docker.machine import Progress
from chaos.providers.docker.spec import DockerSpec
from chaos.transports.docker import ENGINE_ERRORS, DockerTransport, engine, explain

_LIBRARY = "/usr/local/lib/libchaosclock.so"
# An import would wait for a name server, which a container with no network doesn't have.
_FIND_BINDINGS = 'from importlib.util import find_spec as has; assert has("htcondor2") or has("htcondor")'
_REQUIREMENTS = {
    "HTCondor's daemons": "command -v condor_master",
    "a 'condor' account": "id condor",
    "python3 with HTCondor's bindings": f"python3 -I -c '{_FIND_BINDINGS}'",
    "xargs, sed and install": "command -v xargs && command -v sed && command -v install",
}


@dataclass(frozen=True)
class Image:
    name: str
    clock_library: bytes | None = None
    """To be added to each node, where the image has none."""

    @contextlib.contextmanager
    def idle(self) -> Iterator[DockerTransport]:
        try:
            with idle_container(self.name) as container:
                engine().start(container)
                yield DockerTransport(self.name, container)
        except ENGINE_ERRORS as error:
            raise PoolError(explain(error)) from None

    def clock_files(self, epoch: int, rate: int) -> dict[str, bytes]:
        if rate == 1:
            return {}
        files = {
            f"{OWN_FOLDER}/clock": f"{epoch} {rate}\n".encode(),
            "/etc/ld.so.preload": f"{_LIBRARY}\n".encode(),
        }
        return files | ({_LIBRARY: self.clock_library} if self.clock_library else {})


@contextlib.contextmanager
def idle_container(image: str) -> Iterator[str]:
    tag, client = f"probe-{secrets.token_hex(4)}", engine()
    try:
        yield client.create_container(
            image,
            entrypoint=["sleep", "infinity"],
            user="root",
            labels=labels.labels_for(tag, ""),
            host_config=client.create_host_config(network_mode="none"),
        )["Id"]
    finally:
        labels.remove(tag)


def _examine(name: str, clock: int, progress: Progress) -> Image:
    image = Image(name)
    with idle_container(name) as container:
        engine().start(container)
        shell = DockerTransport(name, container)
        for what, test in _REQUIREMENTS.items():
            if shell.run(["sh", "-c", test], timeout=60).status != 0:
                raise InputError(
                    f"docker.image: {name} lacks {what}. docs/pools.md says what an image needs."
                )
        if clock > 1:
            with idle_container(build.ensure_image(DockerSpec(), progress)) as ours:
                image = Image(name, get_file(ours, _LIBRARY))
            day_ago = int(time.time()) - 86400
            put_files(container, image.clock_files(day_ago, 10))
            told = shell.run(["python3", "-I", "-c", "import time; print(int(time.time()))"], timeout=60)
            if told.stderr or not told.text.strip().isdigit() or int(told.text) < day_ago + 5 * 86400:
                raise InputError(
                    f"docker.image: the accelerated clock doesn't load in {name}; it needs a 64-bit glibc. "
                    "Set clock = 1 in the pool file, or pass --clock 1."
                )
    return image


def node_image(spec: DockerSpec, clock: int, progress: Progress) -> Image:
    if spec.image is None:
        return Image(build.ensure_image(spec, progress))
    if not build.exists(spec.image):
        raise InputError(
            f"docker.image: Docker has no image {spec.image}. Get it with: docker pull {spec.image}"
        )
    try:
        return _examine(spec.image, clock, progress)
    except (*ENGINE_ERRORS, PoolError) as error:
        raise InputError(f"docker.image: {spec.image} can't be run as a node: {explain(error)}") from None
