"""The image that a pool's nodes start from, ours or the user's, and whether it is fit for that."""

import contextlib
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.pool.capabilities import Capability
from chaos.pool.settings import OWN_FOLDER
from chaos.providers.docker import build, labels, libraries, machine
from chaos.providers.docker.archive import put_files
from chaos.providers.docker.image_config import neutral_files
from chaos.providers.docker.machine import Progress
from chaos.providers.docker.official import ensure_official
from chaos.providers.docker.spec import DISTROS, DockerSpec
from chaos.transports.docker import ENGINE_ERRORS, DockerTransport, engine, explain

# An import would wait for a name server, which a container with no network doesn't have.
_FIND_BINDINGS = 'from importlib.util import find_spec as has; assert has("htcondor2") or has("htcondor")'
_REQUIREMENTS = {
    "HTCondor's daemons": "command -v condor_master",
    "a 'condor' account": "id condor",
    "python3 with HTCondor's bindings": f"python3 -I -c '{_FIND_BINDINGS}'",
    "xargs, sed and install": "command -v xargs && command -v sed && command -v install",
}
_TOOLS = {Capability.FIREWALL: ("nft",), Capability.SHAPING: ("ip", "tc")}


@dataclass(frozen=True)
class Image:
    name: str
    clock_library: bytes | None = None
    files: Mapping[str, bytes] = field(default_factory=dict, compare=False)
    """To be put in place of its own."""
    withheld: Mapping[Capability, str] = field(default_factory=dict, compare=False)
    libraries: Mapping[str, bytes] = field(default_factory=dict, compare=False)
    """By name, for the nodes that preload them."""
    progress: Progress = field(default=lambda _: None, compare=False)

    def extended(self, label: str, files: Mapping[str, bytes], arguments: Sequence[str] = ()) -> "Image":
        """With what the scripts among `files` add to it. It is built once, for the first case that asks."""
        name = build.name_for(label, (engine().inspect_image(self.name)["Id"], list(arguments)), files)
        with build.one_builder(name):
            if not build.exists(name):
                self.progress(f"Building {name} from {self.name}, once.")
                if failure := build.derive(self.name, name, files, list(arguments), self.progress):
                    raise Unsupported(f"{label} couldn't be added to {self.name}: {failure.splitlines()[-1]}")
        return replace(self, name=name)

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
        return {f"{OWN_FOLDER}/clock": f"{epoch} {rate}\n".encode()} | self.preloading(["clock"])

    def preloading(self, names: Sequence[str]) -> dict[str, bytes]:
        """The files that put these libraries into every process. An earlier one is called first."""
        if not names:
            return {}
        known = dict(self.libraries or libraries.compiled(DockerSpec(), self.progress))
        known["clock"] = self.clock_library or known["clock"]
        files = {libraries.path_of(name): known[name] for name in names}
        return files | {"/etc/ld.so.preload": "".join(f"{path}\n" for path in files).encode()}


@contextlib.contextmanager
def idle_container(image: str, *, hostname: str | None = None) -> Iterator[str]:
    tag, client = f"probe-{secrets.token_hex(4)}", engine()
    try:
        yield client.create_container(
            image,
            entrypoint=["sleep", "infinity"],
            user="root",
            hostname=hostname,
            labels=labels.labels_for(tag, ""),
            host_config=client.create_host_config(
                network_mode="none",
                ulimits=machine.limits(),
                extra_hosts={hostname: "127.0.0.1"} if hostname else None,
            ),
        )["Id"]
    finally:
        labels.remove(tag)


def _start(name: str, container: str) -> DockerTransport:
    engine().start(container)
    shell = DockerTransport(name, container)
    # HTCondor spends a minute looking for its own name otherwise.
    shell.run(["sh", "-c", 'echo "127.0.0.1 $(cat /etc/hostname)" >>/etc/hosts'], timeout=60)
    return shell


def _require_release(shell: DockerTransport, spec: DockerSpec, progress: Progress) -> None:
    told = shell.run(["condor_version"], timeout=120).check(shell.name, "condor_version").text
    release = found[1] if (found := re.search(r"CondorVersion: (\d+\.\d+\.\d+)", told)) else None
    if not (release and spec.accepts(release)):
        raise InputError(
            f"docker.version: {shell.name} has HTCondor {release or 'of no known release'}, and not "
            f"{spec.version}. Check where it came from, and remove it with: docker rmi {shell.name}"
        )
    system = shell.run(["sh", "-c", '. /etc/os-release; echo "$PRETTY_NAME"'], timeout=60).text.strip()
    progress(f"{shell.name} has HTCondor {release} on {system}.")


def _missing_tools(shell: DockerTransport) -> dict[Capability, str]:
    def lacks(tool: str) -> bool:
        return (
            shell.run(["sh", "-c", f"PATH=$PATH:/usr/sbin:/sbin command -v {tool}"], timeout=60).status != 0
        )

    missing = {capability: " and ".join(filter(lacks, tools)) for capability, tools in _TOOLS.items()}
    return {one: f"{tools}, which the image {shell.name} lacks" for one, tools in missing.items() if tools}


def _equipped(image: Image, spec: DockerSpec, progress: Progress) -> Image:
    compiled = libraries.compiled(spec, progress)
    return replace(image, libraries=compiled, progress=progress)


def _with_clock(image: Image, shell: DockerTransport, key: str) -> Image:
    tell = ["python3", "-I", "-c", "import time; print(int(time.time()))"]
    day_ago = int(shell.run(tell, timeout=60).check(image.name, "python3").text) - 86400
    put_files(shell.container, image.clock_files(day_ago, 10))
    told = shell.run(tell, timeout=60)
    if told.stderr or not told.text.strip().isdigit() or int(told.text) < day_ago + 5 * 86400:
        raise InputError(
            f"{key}: the accelerated clock doesn't load in {image.name}; it needs a 64-bit glibc. "
            "Set clock = 1 in the pool file, or pass --clock 1."
        )
    return image


def _examine(name: str, spec: DockerSpec, clock: int, key: str, progress: Progress) -> Image:
    """One that the harness didn't build from its own recipe."""
    with idle_container(name) as container:
        shell = _start(name, container)
        for what, test in _REQUIREMENTS.items():
            if shell.run(["sh", "-c", test], timeout=60).status != 0:
                raise InputError(
                    f"{key}: {name} lacks {what}. docs/reference/pool-file.md says what an image needs."
                )
        if not spec.image:
            _require_release(shell, spec, progress)
        files, dropped = neutral_files(shell)
        if dropped:
            progress(f"Left out of the configuration in {name}: {', '.join(dropped)}.")
        image = Image(name, None, files, _missing_tools(shell), progress=progress)
        # On a real clock, an image of the user's own needs no image of ours to compile in.
        return _with_clock(_equipped(image, spec, progress), shell, key) if clock > 1 else image


def node_image(spec: DockerSpec, clock: int, progress: Progress) -> Image:
    key = "docker.image" if spec.image else "docker.os" if spec.os in DISTROS else "docker.version"
    if spec.image and not build.exists(spec.image):
        raise InputError(f"{key}: Docker has no image {spec.image}. Get it with: docker pull {spec.image}")
    name = spec.image or "its image"
    try:
        if spec.image or spec.os in DISTROS:
            name = spec.image or ensure_official(spec, progress)
            return _examine(name, spec, clock, key, progress)
        name = build.ensure_image(spec, progress)
        if spec.version:
            with idle_container(name) as container:
                _require_release(_start(name, container), spec, progress)
        return _equipped(Image(name), spec, progress)
    except (*ENGINE_ERRORS, PoolError) as error:
        raise InputError(f"{key}: {name} can't be run as a node: {explain(error)}") from None
