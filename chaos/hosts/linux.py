"""A Linux node. It needs Python 3.6 or newer, which HTCondor's packages bring."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from chaos.hosts.agent import Agent
from chaos.hosts.base import CALL_SECONDS, Action, Host
from chaos.transports.base import StreamingTransport

_MODULES = [
    f"chaos.hosts.remote.{name}"
    for name in (
        *("files", "freezer", "processes", "leftovers", "commands"),
        *("service", "disks", "expiry", "lag", "overlay", "points", "watching"),
        *("gauges", "holdings", "memory"),
    )
]
_SLOW = {"start_condor": 210.0, "stop_condor": 210.0, "sync": 120.0}
"""The first two give up by themselves before that."""
_MOST_PATHS = 100_000


class LinuxHost(Host):
    os = "linux"
    # Not under /tmp or /var/tmp, which the starter hides from jobs.
    state_root = "/var/lib/htcondor-chaos"

    def __init__(
        self, transport: StreamingTransport, *, user: str | None = None, modules: Sequence[str] = ()
    ) -> None:
        """`modules` adds operations to the agent, which runs as `user`."""
        super().__init__(transport.name)
        self.transport = transport
        self._agent = Agent(transport, [*_MODULES, *modules], user=user)

    def call(self, op: str, args: Mapping[str, Any], *, timeout: float = CALL_SECONDS) -> Any:
        return self._agent.call(op, args, timeout=timeout)

    def perform(self, action: Action) -> Any:
        return self.call(action.op, action.args, timeout=_SLOW.get(action.op, CALL_SECONDS))

    def close(self) -> None:
        self._agent.close()

    def paths_under(self, folder: str) -> list[str]:
        return list(self.ask("paths_under", folder=folder, most=_MOST_PATHS))

    def read_many(self, spans: Sequence[tuple[str, int, int]]) -> list[bytes | None]:
        told = self.ask("read_many", spans=spans)
        return [None if data is None else zlib.decompress(base64.b64decode(data)) for data in told]
