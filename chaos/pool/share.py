"""The rules by which the clients of a pool's shared file system fail or hang, and the calls that they hit."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from chaos.hosts.base import Action, Host

RULES = "/var/lib/htcondor-chaos-rules"
"""Every client sees the same folder, so a rule comes and goes on all of them at once."""


class Hit(NamedTuple):
    node: str
    program: str
    """A daemon's name, or `job` for any program that isn't HTCondor's."""
    operation: str
    path: str


class Rule:
    def __init__(self, host: Host, name: str) -> None:
        self._host, self._stem = host, f"{RULES}/{name}"

    def impose(self, nodes: Sequence[str], files: str, operation: str, by: str, error: str) -> None:
        """With no error, the calls hang."""
        rule = {"nodes": list(nodes), "files": files, "operation": operation, "by": by, "error": error}
        self._host.write(f"{self._stem}.rule", json.dumps(rule).encode())

    def lifting(self) -> Action:
        return self._host.remove(f"{self._stem}.rule")

    def in_force(self) -> bool:
        return self._host.read(f"{self._stem}.rule") is not None

    def hits(self) -> list[Hit]:
        *lines, _ = (self._host.read(f"{self._stem}.hits") or b"").split(b"\n")
        return list(dict.fromkeys(Hit(*json.loads(line)) for line in lines))
