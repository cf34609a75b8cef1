"""A machine switched by the user's own commands: Hyper-V, Vagrant, Proxmox, a cloud."""

import ipaddress
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from tenacity import Retrying, retry_if_result, stop_before_delay, wait_exponential

from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.model.text import decode
from chaos.pool.power import PowerState
from chaos.transports.deadline import Deadline
from chaos.transports.local import LocalSettings, LocalTransport

T = TypeVar("T")

_STATES = {
    **dict.fromkeys(("running", "on", "poweredon"), PowerState.RUNNING),
    **dict.fromkeys(("paused", "suspended", "saved"), PowerState.PAUSED),
    **dict.fromkeys(("off", "stopped", "poweroff", "poweredoff", "shut off"), PowerState.OFF),
}
_HOST_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*")


@dataclass(frozen=True)
class CommandSettings:
    """Argument lists, run on the harness's machine with no shell. Secrets belong in their environment."""

    up: tuple[str, ...] = field(default=(), repr=False)
    """Switches it on, or lets it go on after a pause."""
    down: tuple[str, ...] = field(default=(), repr=False)
    kill: tuple[str, ...] = field(default=(), repr=False)
    """Pulls the plug. `down` never stands in for it: an orderly shutdown is another fault."""
    pause: tuple[str, ...] = field(default=(), repr=False)
    revert: tuple[str, ...] = field(default=(), repr=False)
    address: tuple[str, ...] = field(default=(), repr=False)
    """Prints an address or host name as its last line, or nothing while there is none yet."""
    state: tuple[str, ...] = field(default=(), repr=False)
    """Prints running, paused or off as its last line.

    Without it no change can be confirmed, and the other commands must bear being run twice.
    """
    folder: Path | None = None
    """Where they run, so that `heal` means the same machine wherever it is started."""
    timeout: float = 300


def poll(look: Callable[[], T | None], deadline: Deadline) -> T | None:
    """What `look` finds, or None if it has found nothing when the time is nearly up."""
    retrying = Retrying(
        retry=retry_if_result(lambda found: found is None),
        wait=wait_exponential(0.05, max=2),
        stop=stop_before_delay(deadline.left * 0.9),
        retry_error_callback=lambda _: None,
    )
    return retrying(look)


def output_of(node: str, purpose: str, argv: Sequence[str], deadline: Deadline) -> str:
    result = LocalTransport(node, LocalSettings(sudo=False)).run(argv, timeout=round(deadline.left, 1))
    return decode(result.check(node, purpose).stdout)


class CommandMachine:
    """A `Power`. With a `state` command, each change is skipped if it is needless and awaited if not."""

    def __init__(self, name: str, settings: CommandSettings) -> None:
        for key, value in vars(settings).items():
            if isinstance(value, str):
                raise InputError(f'{name}: {key} is one string. Give a list, such as ["vagrant", "up"].')
        self.name = name
        self._settings = settings

    def state(self) -> PowerState:
        deadline = Deadline(self._settings.timeout)
        said = self._last_line("state", deadline)
        if said.lower() not in _STATES:
            raise PoolError(
                f"{self.name}: the state command printed '{said}'. It must print running, paused or off."
            )
        return _STATES[said.lower()]

    def start(self) -> None:
        self._switch("up", PowerState.RUNNING)

    def kill(self) -> None:
        self._switch("kill", PowerState.OFF)

    def stop(self) -> None:
        self._switch("down", PowerState.OFF)

    def pause(self) -> None:
        self._switch("pause", PowerState.PAUSED)

    def revert(self) -> None:
        """Back to its clean state. Call `start` next: it may be on or off."""
        self._last_line("revert", Deadline(self._settings.timeout))

    def address(self) -> str:
        """Waits for one. It may differ after each start."""
        deadline = Deadline(self._settings.timeout)
        said = poll(lambda: self._last_line("address", deadline) or None, deadline)
        if said is None:
            raise PoolError(f"{self.name}: the address command printed nothing in {deadline.seconds:g} s.")
        try:
            return str(ipaddress.ip_address(said))
        except ValueError:
            if _HOST_NAME.fullmatch(said):
                return said
        raise PoolError(f"{self.name}: the address command printed '{said}'. It must print only the address.")

    def _switch(self, key: str, wanted: PowerState) -> None:
        deadline = Deadline(self._settings.timeout)
        self._command(key)

        def arrived() -> bool | None:
            # Any other word, such as "stopping", is a state on the way.
            return _STATES.get(self._last_line("state", deadline).lower()) is wanted or None

        if self._settings.state and arrived():
            return
        self._last_line(key, deadline)
        if self._settings.state and not poll(arrived, deadline):
            raise PoolError(
                f"{self.name}: still not {wanted} {deadline.seconds:g} s after its {key} command."
            )

    def _command(self, key: str) -> Sequence[str]:
        argv: Sequence[str] = getattr(self._settings, key)
        if not argv:
            raise Unsupported(f"{self.name} has no '{key}' command. Add one to the pool file.")
        return argv

    def _last_line(self, key: str, deadline: Deadline) -> str:
        folder = self._settings.folder
        there = ["/bin/sh", "-c", 'cd "$1" && shift && "$@"', "sh", str(folder)] if folder else []
        said = output_of(self.name, f"the {key} command", [*there, *self._command(key)], deadline)
        return said.strip().rpartition("\n")[2].strip()[:200]
