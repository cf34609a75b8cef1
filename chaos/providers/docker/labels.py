"""Labels on all that is made in Docker, and its removal by them."""

import atexit
import contextlib
import fcntl
import os
import socket
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from docker.errors import NotFound

from chaos.pool.live import each
from chaos.transports.docker import ENGINE_ERRORS, engine, explain

RUN = "htcondor-chaos.run"
POOL = "htcondor-chaos.pool"
NODE = "htcondor-chaos.node"
_KEPT = "htcondor-chaos.kept"
_HOST = "htcondor-chaos.host"
_LOCK = "htcondor-chaos.lock"
_PROCESS = "htcondor-chaos.process"
_locking = threading.Lock()


@cache
def _life_lock() -> str:
    """A file that stays locked for as long as this process lives, however it ends."""
    descriptor, path = tempfile.mkstemp(prefix="htcondor-chaos-", suffix=".lock")
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.chmod(path, 0o644)
    atexit.register(Path(path).unlink, missing_ok=True)
    return path


def _process(pid: int) -> str:
    """Tells a live process from every other that had or will have its pid. Empty if it is gone."""
    try:
        if not os.path.isdir("/proc/self"):
            os.kill(pid, 0)
            return str(pid)
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except PermissionError:
        return str(pid)
    except OSError:
        return ""
    return "" if state == "Z" else f"{pid} {fields[18]} {boot}"


def labels_for(tag: str, pool: str, *, keep: bool = False) -> dict[str, str]:
    with _locking:
        lock = _life_lock()
    return {
        RUN: tag,
        POOL: pool,
        _KEPT: str(keep).lower(),
        _HOST: socket.gethostname(),
        _LOCK: lock,
        _PROCESS: _process(os.getpid()),
    }


@dataclass(frozen=True)
class Labelled:
    """Everything in Docker with one run tag."""

    labels: Mapping[str, str]

    @property
    def tag(self) -> str:
        return self.labels[RUN]

    @property
    def pool(self) -> str:
        return self.labels.get(POOL, "")

    @property
    def kept(self) -> bool:
        return self.labels.get(_KEPT) == "true"

    @property
    def abandoned(self) -> bool:
        """Its harness is known to be dead. One on another machine may be alive."""
        if self.kept or self.labels.get(_HOST) != socket.gethostname():
            return False
        # Whatever tidies the temporary folder may have taken the lock file.
        process = self.labels.get(_PROCESS, "")
        if (pid := process.partition(" ")[0]).isdigit() and _process(int(pid)) == process:
            return False
        try:
            with open(self.labels.get(_LOCK, "")) as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return True
        except OSError:
            return False
        return True


def _containers(label: str) -> list[dict[str, Any]]:
    return list(engine().containers(all=True, filters={"label": label}))


def _networks(label: str) -> list[dict[str, Any]]:
    return list(engine().networks(filters={"label": label}))


def _volumes(label: str) -> list[dict[str, Any]]:
    return engine().volumes(filters={"label": label})["Volumes"] or []


def labelled() -> list[Labelled]:
    found = {
        item["Labels"][RUN]: item["Labels"] for item in _volumes(RUN) + _networks(RUN) + _containers(RUN)
    }
    return [Labelled(labels) for _, labels in sorted(found.items())]


def containers_of(tag: str) -> dict[str, str]:
    """Container ids by node name."""
    return {item["Labels"].get(NODE, ""): item["Id"] for item in _containers(f"{RUN}={tag}")}


def remove_container(container: str) -> None:
    with contextlib.suppress(*ENGINE_ERRORS):
        engine().unpause(container)  # some engines can't kill a paused one
    engine().remove_container(container, force=True, v=True)


def _detach(label: str) -> None:
    """One by one. If containers leave a network together, Docker may miscount and never let it be removed."""
    for container in _containers(label):
        for network in set(container["NetworkSettings"]["Networks"] or ()) - {"none"}:
            with contextlib.suppress(*ENGINE_ERRORS):  # its removal detaches it in any case
                engine().disconnect_container_from_network(container["Id"], network, force=True)


def remove(tag: str) -> list[str]:
    """Every step runs even if one fails. Returns what is left."""
    label, left = f"{RUN}={tag}", []
    kinds: list[tuple[str, Callable[[str], list[dict[str, Any]]], str, Callable[[str], object]]] = [
        ("container", _containers, "Id", remove_container),
        ("volume", _volumes, "Name", lambda name: engine().remove_volume(name, force=True)),
        ("network", _networks, "Name", lambda name: engine().remove_network(name)),
    ]

    def attempt(task: tuple[str, Callable[[str], object], str]) -> None:
        kind, removal, name = task
        try:
            removal(name)
        except NotFound:
            pass
        except ENGINE_ERRORS as error:
            remedy = ". If it has none, restart Docker" if "active endpoints" in str(error) else ""
            left.append(f"{kind} {name}: {explain(error)}{remedy}")

    with contextlib.suppress(*ENGINE_ERRORS):
        _detach(label)
    for kind, listing, key, removal in kinds:
        try:
            each(attempt, [(kind, removal, item[key]) for item in listing(label)])
        except ENGINE_ERRORS as error:
            left.append(f"{kind}s of {tag}: {explain(error)}")
    return left
