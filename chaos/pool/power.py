"""The switch of one node, whoever provides it."""

from enum import StrEnum
from typing import Protocol


class PowerState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    OFF = "off"


class Power(Protocol):
    """Each call is idempotent, has a deadline, and raises PoolError, or Unsupported if the provider can't."""

    def state(self) -> PowerState: ...

    def start(self) -> None:
        """Switch it on, or let a paused node go on."""

    def kill(self) -> None:
        """Pull the plug."""

    def stop(self) -> None:
        """Shut it down in good order."""

    def pause(self) -> None: ...
