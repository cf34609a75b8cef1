"""The one contract for reaching a node: every call has a deadline and ends in one of three ways."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from chaos.model.errors import PoolError


class NotStarted(PoolError):
    """The node wasn't reached. Nothing happened there, and trying again is safe."""


class Unknown(PoolError):
    """The call began, but its end wasn't seen. It may have happened, so only a read can be tried again."""


class Refused(PoolError):
    """Credentials, a host key or a certificate were rejected. Trying again can't help."""


@dataclass(frozen=True)
class Result:
    """A command that finished. The other two outcomes are the exceptions above."""

    status: int
    stdout: bytes = b""
    stderr: bytes = b""

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")

    def check(self, node: str, command: str) -> "Result":
        if self.status != 0:
            said = (self.stderr + self.stdout).decode(errors="replace").strip()[-800:]
            raise PoolError(f"{node}: {command} exited with status {self.status}: {said}")
        return self


class Channel(Protocol):
    """The standard input and output of a command that keeps running."""

    def send(self, data: bytes, *, timeout: float) -> None:
        """Raises Unknown if not all of it was taken in time."""

    def receive(self, *, timeout: float) -> bytes:
        """Some output, or b"" once it has ended. TimeoutError if none came; the channel stays usable."""

    def errors(self) -> str:
        """The end of its standard error so far."""

    def close(self) -> None:
        """Idempotent and never blocks. The command sees the end of its input."""


class Transport(Protocol):
    """Safe to use from several threads. `user=None` is who injects faults: root or an administrator."""

    name: str

    def run(
        self, argv: Sequence[str], *, timeout: float, stdin: bytes = b"", user: str | None = None
    ) -> Result:
        """Raises NotStarted, Unknown or Refused unless the command finished within `timeout` wall seconds."""

    def close(self) -> None:
        """Drop any connection. The next call makes a new one."""


class StreamingTransport(Transport, Protocol):
    def open(self, argv: Sequence[str], *, timeout: float, user: str | None = None) -> Channel:
        """Start a command and keep talking to it."""
