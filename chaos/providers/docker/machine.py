"""The machine that the harness runs on: its Docker engine and its Debian settings."""

import os
import platform
import resource
import shutil
import subprocess
import sys

from docker.types import Ulimit
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from chaos.model.errors import InputError
from chaos.pool.provider import Progress as Progress
from chaos.transports.docker import NoEngine, engine, engine_version

MIRROR_VARIABLE = "CHAOS_DEBIAN_MIRROR"
_MOST_PROCESSES = 32768
"""The least pid_max in use, to which Podman lowers its own limit."""


def can_install() -> bool:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return False
    return release["ID"] in ("debian", "ubuntu") and os.geteuid() == 0


def install(packages: list[str], progress: Progress) -> None:
    progress(f"Installing {' and '.join(packages)} from this system's package sources.")
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    # A failed update may concern only an unrelated source, so the install decides.
    subprocess.run(["apt-get", "update"], capture_output=True, check=False)
    command = ["apt-get", "install", "--yes", *packages]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise InputError(f"apt-get couldn't install {packages[0]}: {done.stderr.strip()[-400:]}")


def ensure_engine(progress: Progress) -> None:
    try:
        engine()
    except NoEngine:
        # An engine that the user pointed at isn't ours to replace.
        if not can_install() or os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT"):
            raise
        action = "Start it" if shutil.which("dockerd") else "Install and start docker.io"
        if sys.stdin.isatty() and input(f"No Docker engine answers. {action}? [y/N] ").lower() not in (
            "y",
            "yes",
        ):
            raise
        _start_engine(progress)


def _start_engine(progress: Progress) -> None:
    if not shutil.which("dockerd"):
        install(["docker.io"], progress)
    progress("Starting the Docker engine.")
    systemd = os.path.isdir("/run/systemd/system")
    command = ["systemctl", "start", "docker"] if systemd else ["service", "docker", "start"]
    quiet = subprocess.DEVNULL
    subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, check=False)
    retry = retry_if_exception_type(NoEngine)
    Retrying(retry=retry, stop=stop_after_delay(60), wait=wait_fixed(0.5), reraise=True)(engine)


def is_podman() -> bool:
    return any("Podman" in part["Name"] for part in engine_version().get("Components", ()))


def limits() -> list[Ulimit]:
    """For every container. Podman's own default for processes is more than a confined engine may grant."""
    wanted = {"nofile": 8192, "core": 0}
    if is_podman():
        most = resource.getrlimit(resource.RLIMIT_NPROC)[1]
        wanted["nproc"] = _MOST_PROCESSES if most == resource.RLIM_INFINITY else min(most, _MOST_PROCESSES)
    return [Ulimit(name=name, soft=value, hard=value) for name, value in wanted.items()]


def small_disk(megabytes: int) -> dict[str, str]:
    """A volume's options. Podman 4.3 takes `size` for a quota on its own disk."""
    size = f"nr_blocks={(megabytes << 20) // resource.getpagesize()}" if is_podman() else f"size={megabytes}m"
    return {"type": "tmpfs", "device": "tmpfs", "o": size}


def _output(*command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()


def debian_mirror() -> str | None:
    """The mirror that this machine uses, or None for the bootstrapper's own default."""
    if mirror := os.environ.get(MIRROR_VARIABLE):
        return mirror
    sources = (
        line.split("|") for line in _output("apt-get", "indextargets", "--format", "$(LABEL)|$(REPO_URI)")
    )
    return next((uri for label, uri in sources if label == "Debian" and uri.startswith("http")), None)


def apt_settings() -> str:
    """This machine's proxy and date settings, which a bootstrap doesn't inherit."""
    wanted = ("Acquire::http", "Acquire::Check-", "Acquire::Retries", "Acquire::Force")
    return "".join(f"{line}\n" for line in _output("apt-config", "dump") if line.startswith(wanted))
