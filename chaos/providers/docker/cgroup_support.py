"""Whether the engine can give a container cgroups of its own, and of which kind."""

import secrets
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

from chaos.model.errors import PoolError, Unsupported
from chaos.providers.docker import labels, machine
from chaos.providers.docker.build import FILES
from chaos.transports.docker import ENGINE_ERRORS, DockerTransport, engine, explain

_asking = threading.Lock()


@dataclass(frozen=True)
class Hierarchy:
    version: int
    controllers: tuple[str, ...]


def mounting_script() -> str:
    return (FILES / "cgroups.sh").read_text()


@cache
def rights() -> dict[str, Any]:
    """AppArmor's profile for containers forbids every mount."""
    confined = any("apparmor" in option for option in engine().info().get("SecurityOptions") or ())
    needed: dict[str, Any] = {"cap_add": ["SYS_ADMIN"], "cgroupns": "private"}
    return needed | ({"security_opt": ["apparmor=unconfined"]} if confined else {})


@cache
def _try(image: str, version: str) -> Hierarchy | str:
    tag, client = f"probe-{secrets.token_hex(4)}", engine()
    try:
        container = client.create_container(
            image,
            entrypoint=["sleep", "infinity"],
            user="root",
            labels=labels.labels_for(tag, ""),
            host_config=client.create_host_config(network_mode="none", ulimits=machine.limits(), **rights()),
        )["Id"]
        client.start(container)
        script = ["sh", "-c", mounting_script(), "sh", version]
        told = DockerTransport(image, container).run(script, timeout=60)
    except (*ENGINE_ERRORS, PoolError) as error:
        return explain(error)
    finally:
        labels.remove(tag)
    if told.status != 0:
        return told.stderr.decode(errors="replace").strip().partition("\n")[0]
    found, *controllers = told.text.split()
    return Hierarchy(int(found), tuple(controllers))


def hierarchy(image: str, version: int | None = None) -> Hierarchy:
    """Tried once, in a container of that image. Raises Unsupported with the engine's reason."""
    with _asking:
        found = _try(image, str(version or ""))
    if isinstance(found, str):
        raise Unsupported(f"it needs cgroups, and the engine can't give a container its own: {found}")
    return found


def allows_cgroups(image: str) -> bool:
    try:
        return "memory" in hierarchy(image).controllers
    except Unsupported:
        return False
