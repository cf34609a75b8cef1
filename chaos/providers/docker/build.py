"""Builds the node image once, and finds it again by the hash of its recipe."""

import contextlib
import fcntl
import hashlib
import os
import secrets
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from docker.errors import NotFound

from chaos.model.errors import InputError
from chaos.providers.docker import labels, machine
from chaos.providers.docker.archive import put_files
from chaos.providers.docker.machine import Progress
from chaos.providers.docker.spec import DockerSpec
from chaos.transports.docker import ENGINE_ERRORS, engine, explain

FILES = Path(__file__).parent / "files"
BASE_VARIABLE = "CHAOS_BASE_IMAGE"
_REPOSITORY = "htcondor-chaos"
_INSIDE = "/tmp/recipe"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def _ingredients(spec: DockerSpec) -> tuple[dict[str, bytes], list[str]]:
    """The recipe's files, and its arguments."""
    files = {name: (FILES / name).read_bytes() for name in ("recipe.sh", "clock.c")}
    arguments = []
    for index, package in enumerate(spec.packages):
        if package.endswith(".deb"):
            files[f"{index}.deb"] = Path(package).read_bytes()
        arguments.append(f"{_INSIDE}/{index}.deb" if package.endswith(".deb") else package)
    return files, arguments


def image_name(spec: DockerSpec) -> str:
    files, arguments = _ingredients(spec)
    digest = hashlib.sha256(repr((arguments, os.environ.get(BASE_VARIABLE))).encode())
    for data in files.values():
        digest.update(data)
    return f"{_REPOSITORY}:{spec.debian}-{digest.hexdigest()[:12]}"


def exists(image: str) -> bool:
    try:
        engine().inspect_image(image)
    except NotFound:
        return False
    return True


def _follow(lines: Iterable[str], progress: Progress) -> str:
    """Show the milestones, and return the end of the output."""
    tail: deque[str] = deque(maxlen=12)
    for line in (line.strip() for line in lines):
        tail.append(line)
        if line.startswith(("I: ", "Fetched ", "Setting up condor", "Setting up gcc ")):
            progress(f"  {line.removeprefix('I: ')[:70]}")
    return "\n".join(tail)


def can_bootstrap(progress: Progress) -> bool:
    if os.environ.get(BASE_VARIABLE):
        return False
    if not (shutil.which("mmdebstrap") and _KEYRING.exists()) and machine.can_install():
        machine.install(["mmdebstrap", "debian-archive-keyring"], progress)
    return bool(shutil.which("mmdebstrap")) and _KEYRING.exists()


def _bootstrap(spec: DockerSpec, image: str, progress: Progress) -> None:
    files, arguments = _ingredients(spec)
    with tempfile.TemporaryDirectory(prefix="htcondor-chaos-") as scratch:
        folder = Path(scratch)
        folder.chmod(0o755)
        (folder / "recipe").mkdir()
        for name, data in files.items():
            (folder / "recipe" / name).write_bytes(data)
        # In a file, because a proxy setting may hold a password.
        (folder / "apt.conf").touch(0o600)
        (folder / "apt.conf").write_text(machine.apt_settings())
        mirror = machine.debian_mirror()
        command = [
            *("mmdebstrap", "--variant=apt", "--aptopt=apt.conf", "--customize-hook=copy-in recipe /tmp"),
            f'--customize-hook=chroot "$1" sh {_INSIDE}/recipe.sh {" ".join(arguments)}',
            f'--customize-hook=rm -r "$1"{_INSIDE} "$1"/etc/apt/apt.conf.d/99mmdebstrap',
            *(spec.debian, "root.tar", *(["-"] if mirror else [])),
        ]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        ) as child:
            assert child.stdin and child.stdout
            child.stdin.write(f"deb {mirror} {spec.debian} main\n" if mirror else "")
            child.stdin.close()
            try:
                tail = _follow(child.stdout, progress)
            except BaseException:
                child.terminate()
                raise
        if child.returncode != 0:
            raise InputError(
                f"Debian {spec.debian} couldn't be bootstrapped. Check docker.debian and docker.packages, "
                f"or set {BASE_VARIABLE}=debian:{spec.debian}-slim to build on a pulled base.\n{tail}"
            )
        repository, tag = image.split(":")
        engine().import_image_from_file(str(folder / "root.tar"), repository=repository, tag=tag)


def _build_on_base(spec: DockerSpec, image: str, progress: Progress) -> None:
    base, client = os.environ.get(BASE_VARIABLE) or f"debian:{spec.debian}-slim", engine()
    if not exists(base):
        progress(f"  pulling {base}")
        client.pull(base)
    files, arguments = _ingredients(spec)
    settings = "/etc/apt/apt.conf.d/99host"
    script = f'sh {_INSIDE}/recipe.sh "$@" && rm -r {_INSIDE} {settings}'
    tag = f"build-{secrets.token_hex(4)}"
    try:
        container = client.create_container(
            base, entrypoint=["sh", "-c", script, "sh", *arguments], labels=labels.labels_for(tag, "")
        )["Id"]
        contents = {f"{_INSIDE}/{name}": data for name, data in files.items()}
        put_files(container, contents | {settings: machine.apt_settings().encode()})
        client.start(container)
        output = client.logs(container, stream=True, follow=True)
        tail = _follow((line.decode(errors="replace") for line in output), progress)
        if client.wait(container, timeout=60)["StatusCode"] != 0:
            raise InputError(f"HTCondor couldn't be installed on {base}. Check docker.packages.\n{tail}")
        # A commit would copy the container's labels and proxy settings into the image.
        repository, image_tag = image.split(":")
        client.import_image_from_stream(client.export(container), repository=repository, tag=image_tag)
    finally:
        labels.remove(tag)


@contextlib.contextmanager
def _one_builder(image: str) -> Iterator[None]:
    path = Path(tempfile.gettempdir()) / f"{image.replace(':', '-')}-{os.getuid()}.lock"
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def ensure_image(spec: DockerSpec, progress: Progress) -> str:
    image = image_name(spec)
    with _one_builder(image):
        if not exists(image):
            progress(f"Building {image}. It takes a minute or two, once.")
            try:
                (_bootstrap if can_bootstrap(progress) else _build_on_base)(spec, image, progress)
            except ENGINE_ERRORS as error:
                raise InputError(f"{image} couldn't be built: {explain(error)}") from None
    return image
