"""`htcondor-chaos doctor`."""

import shutil
import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from chaos.cli import options
from chaos.model.errors import InputError
from chaos.model.results import ExitStatus

if TYPE_CHECKING:
    from chaos.providers.spec import PoolSpec

Say = Callable[[bool, str], None]
_LEAST_FREE_GIB = 2


def _docker(spec: "PoolSpec", say: Say) -> None:
    from chaos.providers.docker import build, labels, machine
    from chaos.transports.docker import endpoint, engine

    try:
        info = engine().info()
    except InputError as error:
        say(False, str(error))
        return
    memory = info["MemTotal"] / 2**30
    engine_line = f"Docker {info['ServerVersion']} at {endpoint(engine())}"
    say(info["OSType"] == "linux", f"{engine_line}: {info['OSType']}, {info['NCPU']} cores, {memory:.0f} GiB")
    image = spec.docker.image or build.image_name(spec.docker)
    if build.exists(image):
        say(True, f"image {image} is there")
    elif spec.docker.image:
        say(False, f"image {image} is missing. Get it with: docker pull {image}")
    else:
        how = (
            "bootstrapped"
            if shutil.which("mmdebstrap") or machine.can_install()
            else "built on a pulled Debian base"
        )
        free = shutil.disk_usage(tempfile.gettempdir()).free / 2**30
        say(
            free >= _LEAST_FREE_GIB,
            f"image {image} will be {how}; that needs {_LEAST_FREE_GIB} GiB, and {free:.0f} are free",
        )
    for found in labels.labelled():
        if found.abandoned:
            say(False, f"pool {found.tag} was left by a dead harness. Run: htcondor-chaos heal")
        else:
            say(True, f"pool {found.tag} ({found.pool}) is {'kept' if found.kept else 'in use'}")


def doctor(pool: options.Pool = "default") -> None:
    """Say whether this machine can run a pool, and what to do if not. Changes nothing."""
    from chaos.providers.docker.pool import side_by_side
    from chaos.providers.existing.checkup import check_hosts
    from chaos.providers.spec import load_pool

    spec, healthy = load_pool(pool), True

    def say(good: bool, text: str) -> None:
        nonlocal healthy
        healthy &= good
        print(f"{'ok     ' if good else 'PROBLEM'} {text}")

    pace = "one case at a time" if spec.hosts else f"{side_by_side(spec)} cases side by side"
    say(True, f"pool {spec.name}: {spec.timers} timers at {spec.clock}x, {pace}")
    if spec.join or not spec.hosts:
        _docker(spec, say)
    for good, text in check_hosts(spec) if spec.hosts else ():
        say(good, text)
    raise typer.Exit(ExitStatus.PASS if healthy else ExitStatus.BAD_INPUT)


def register(app: typer.Typer) -> None:
    app.command("doctor")(doctor)
