"""A file on each host that names the run that is using it. It stays until that run has left nothing there."""

import getpass
import json
import socket
from dataclasses import dataclass
from datetime import UTC, datetime

from chaos.hosts.base import Host
from chaos.model.errors import PoolError

LOCK_FORMAT = 1


@dataclass(frozen=True)
class Holder:
    tag: str
    who: str
    since: str

    def __str__(self) -> str:
        return f"run {self.tag} ({self.who}, since {self.since})"


def _path(host: Host) -> str:
    return host.path(host.state_root, "lock.json")


def _parse(host: Host, text: str | bytes) -> Holder:
    try:
        told = json.loads(text)
        return Holder(str(told["tag"]), str(told["who"]), str(told["since"]))
    except (ValueError, KeyError, TypeError):
        raise PoolError(f"{host.name}: {_path(host)} is damaged. If no run is going on, remove it.") from None


def holder(host: Host) -> Holder | None:
    data = host.read(_path(host), 0, 4096)
    return None if data is None else _parse(host, data)


def require_free(host: Host, found: Holder | None, tag: str) -> None:
    if found and found.tag != tag:
        raise PoolError(
            f"{host.name} is taken by {found}. Wait for it, or run htcondor-chaos heal there. "
            f"If that machine is gone: htcondor-chaos heal --pool FILE --run {found.tag}"
        )


def lock(host: Host, tag: str) -> None:
    who, since = f"{getpass.getuser()}@{socket.gethostname()}", datetime.now(UTC)
    text = json.dumps({"format": LOCK_FORMAT, "tag": tag, "who": who, "since": f"{since:%F %T} UTC"})
    if host.os == "linux":
        require_free(host, _parse(host, host.ask("create_once", path=_path(host), text=text)), tag)
    else:  # two steps, but the access point's lock has been taken by now
        require_free(host, holder(host), tag)
        host.write(_path(host), text.encode())


def unlock(host: Host, tag: str) -> None:
    if (found := holder(host)) and found.tag == tag:
        host.perform(host.remove(_path(host)))
        if host.os == "linux":
            host.ask("remove_own_folders", state_root=host.state_root)
