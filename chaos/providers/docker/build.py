"""Builds the node image once, and finds it again by the hash of its recipe."""

import contextlib
import fcntl
import hashlib
import os
import secrets
import shlex
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from docker.errors import NotFound

from chaos.model.errors import InputError
from chaos.providers.docker import labels, machine
from chaos.providers.docker.archive import put_files
from chaos.providers.docker.machine import Progress
from chaos.providers.docker.repository import repository_files
from chaos.providers.docker.spec import PACKAGE_FILES, DockerSpec
from chaos.transports.docker import ENGINE_ERRORS, engine, explain

FILES = Path(__file__).parent / "files"
BASE_VARIABLE = "CHAOS_BASE_IMAGE"
_REPOSITORY = "htcondor-chaos"
_INSIDE = "/tmp/recipe"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def package_files(spec: DockerSpec) -> tuple[dict[str, bytes], list[str]]:
    """Those of the user's packages that are files, and all of them as a script's arguments."""
    files, arguments = {}, []
    for index, package in enumerate(spec.packages):
        if package.endswith(PACKAGE_FILES):
            name = f"{index}{Path(package).suffix}"
            files[name] = Path(package).read_bytes()
            arguments.append(f"{_INSIDE}/{name}")
        else:
            arguments.append(package)
    return files, arguments


def _ingredients(spec: DockerSpec) -> tuple[dict[str, bytes], list[str]]:
    """The recipe's files, and its arguments. The scripts are run in this order."""
    names = ["repository.sh"] * bool(spec.version) + ["recipe.sh"]
    packages, arguments = package_files(spec)
    return {name: (FILES / name).read_bytes() for name in names} | packages, arguments


def _script(files: Iterable[str]) -> str:
    return " && ".join(f'sh {_INSIDE}/{name} "$@"' for name in files if name.endswith(".sh"))


def name_for(label: str, settings: object, files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for data in files.values():
        digest.update(data)
    return f"{_REPOSITORY}:{label}-{digest.hexdigest()[:12]}"


def image_name(spec: DockerSpec) -> str:
    """A series stays at the release of its first build, so that two runs can be compared."""
    files, arguments = _ingredients(spec)
    settings = (arguments, os.environ.get(BASE_VARIABLE), *([spec.download_url] if spec.version else []))
    return name_for("-".join(filter(None, [spec.codename, spec.version])), settings, files)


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
        if line.startswith(("I: ", "Fetched ", "Setting up condor")):
            progress(f"  {line.removeprefix('I: ')[:70]}")
    return "\n".join(tail)


def can_bootstrap(progress: Progress) -> bool:
    if os.environ.get(BASE_VARIABLE):
        return False
    if not (shutil.which("mmdebstrap") and _KEYRING.exists()) and machine.can_install():
        machine.install(["mmdebstrap", "debian-archive-keyring"], progress)
    return bool(shutil.which("mmdebstrap")) and _KEYRING.exists()


def _keys(spec: DockerSpec) -> str:
    """Of the pool file, that a failed build may be due to."""
    return "docker.version and docker.packages" if spec.version else "docker.debian and docker.packages"


def _bootstrap(
    spec: DockerSpec, image: str, files: Mapping[str, bytes], arguments: list[str], progress: Progress
) -> None:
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
            f'--customize-hook=chroot "$1" {shlex.join(["sh", "-c", _script(files), "sh", *arguments])}',
            f'--customize-hook=rm -r "$1"{_INSIDE} "$1"/etc/apt/apt.conf.d/99mmdebstrap',
            *(spec.codename, "root.tar", *(["-"] if mirror else [])),
        ]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        ) as child:
            assert child.stdin and child.stdout
            child.stdin.write(f"deb {mirror} {spec.codename} main\n" if mirror else "")
            child.stdin.close()
            try:
                tail = _follow(child.stdout, progress)
            except BaseException:
                child.terminate()
                raise
        if child.returncode != 0:
            raise InputError(
                f"Debian {spec.codename} couldn't be bootstrapped. Check {_keys(spec)}, "
                f"or set {BASE_VARIABLE}=debian:{spec.codename}-slim to build on a pulled base.\n{tail}"
            )
        # The tag goes with the name, since Podman ignores one that is given apart.
        engine().import_image_from_file(str(folder / "root.tar"), repository=image)


@contextlib.contextmanager
def scripted(
    base: str, files: Mapping[str, bytes], arguments: list[str], progress: Progress
) -> Iterator[tuple[str, str | None]]:
    """A container of `base` that has run the scripts among `files`, and their last words if they failed."""
    client, settings = engine(), "/etc/apt/apt.conf.d/99host"
    script = f"{_script(files)} && rm -r {_INSIDE} {settings}"
    tag = f"build-{secrets.token_hex(4)}"
    try:
        container = client.create_container(
            base,
            entrypoint=["sh", "-c", script, "sh", *arguments],
            user="root",
            labels=labels.labels_for(tag, ""),
            host_config=client.create_host_config(ulimits=machine.limits()),
        )["Id"]
        contents = {f"{_INSIDE}/{name}": data for name, data in files.items()}
        put_files(container, contents | {settings: machine.apt_settings().encode()})
        client.start(container)
        output = client.logs(container, stream=True, follow=True)
        tail = _follow((line.decode(errors="replace") for line in output), progress)
        status = client.wait(container, timeout=60)["StatusCode"]
        yield container, (tail.strip() or f"exit status {status}") if status else None
    finally:
        labels.remove(tag)


def derive(
    base: str, image: str, files: Mapping[str, bytes], arguments: list[str], progress: Progress
) -> str | None:
    """Runs the scripts among `files` on `base`. If they fail, returns the end of their output."""
    with scripted(base, files, arguments, progress) as (container, failure):
        if not failure:
            # A commit would copy the container's labels and proxy settings into the image.
            engine().import_image_from_stream(engine().export(container), repository=image)
        return failure


def _build_on_base(
    spec: DockerSpec, image: str, files: Mapping[str, bytes], arguments: list[str], progress: Progress
) -> None:
    base = os.environ.get(BASE_VARIABLE) or f"debian:{spec.codename}-slim"
    if not exists(base):
        progress(f"  pulling {base}")
        engine().pull(base)
    if failure := derive(base, image, files, arguments, progress):
        raise InputError(f"HTCondor couldn't be installed on {base}. Check {_keys(spec)}.\n{failure}")


@contextlib.contextmanager
def one_builder(image: str) -> Iterator[None]:
    path = Path(tempfile.gettempdir()) / f"{image.replace(':', '-')}-{os.getuid()}.lock"
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def ensure_image(spec: DockerSpec, progress: Progress) -> str:
    image = image_name(spec)
    with one_builder(image):
        if not exists(image):
            files, arguments = _ingredients(spec)
            files |= repository_files(spec) if spec.version else {}
            progress(f"Building {image}. It takes a minute or two, once.")
            try:
                builder = _bootstrap if can_bootstrap(progress) else _build_on_base
                builder(spec, image, files, arguments, progress)
            except ENGINE_ERRORS as error:
                raise InputError(f"{image} couldn't be built: {explain(error)}") from None
    return image
