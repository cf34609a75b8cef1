"""Has each host undo its faults by itself once the harness has gone silent."""

import contextlib
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from chaos.hosts.base import POWER_ON, Undo
from chaos.model.errors import PoolError
from chaos.pool.live import Node

SILENCE_SECONDS = 45.0
_RENEW_SECONDS = 5.0


@dataclass
class _Armed:
    node: Node
    due: float
    """For Windows, whose scheduled task isn't renewed."""
    over: threading.Event = field(default_factory=threading.Event)


class Expiries:
    def __init__(self, problems: list[str]) -> None:
        self._problems = problems
        self._armed: dict[str, list[_Armed]] = {}

    def arm(self, name: str, node: Node, undo: Sequence[Undo], seconds: float) -> None:
        actions = [one.action for one in undo if one.node == node.name and one.action != POWER_ON]
        if not actions:
            return
        renewable = node.host.os == "linux"
        armed = _Armed(node, time.monotonic() + seconds)
        node.host.expire(name, actions, SILENCE_SECONDS if renewable else seconds)
        self._armed.setdefault(name, []).append(armed)
        if renewable:
            threading.Thread(target=self._renew, args=(name, armed), daemon=True).start()

    def _renew(self, name: str, armed: _Armed) -> None:
        while not armed.over.wait(_RENEW_SECONDS):
            with contextlib.suppress(PoolError):  # `disarm` finds out whether it mattered
                armed.node.host.call("renew_expiry", {"name": name})

    def disarm(self, name: str, *, rebooted: frozenset[str] = frozenset()) -> None:
        """A fault on a node that was `rebooted` meanwhile has rightly ended with it."""
        waiting = self._armed.get(name, [])
        while waiting:
            armed, host = waiting[-1], waiting[-1].node.host
            lasted = (
                host.ask("renew_expiry", name=name) if host.os == "linux" else time.monotonic() < armed.due
            )
            host.perform(host.cancel_expiry(name))
            waiting.pop().over.set()
            if not lasted and host.name not in rebooted:
                self._problems.append(f"{host.name} undid the fault {name} by itself before its time.")

    def abandon(self) -> None:
        """Stop renewing, so that whatever couldn't be undone expires."""
        for armed in (one for waiting in self._armed.values() for one in waiting):
            armed.over.set()
