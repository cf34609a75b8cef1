"""Reaches a Linux or Windows host through OpenSSH, on one connection that all threads share."""

import shlex
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import paramiko
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from chaos.transports import sudo, windows_line
from chaos.transports.base import Channel, NotStarted, Refused, Result, Unknown
from chaos.transports.deadline import Deadline, in_background
from chaos.transports.ssh_login import Connection, silence
from chaos.transports.ssh_route import SshSettings, route
from chaos.transports.stream import Stream

__all__ = ["SshSettings", "SshTransport"]

REFUSAL_SECONDS = 20
"""A refusal is believed for this long, since sshd shuts out an address that keeps trying."""
_BROKEN = (paramiko.SSHException, OSError, EOFError)


class SshTransport:
    """There is never a terminal, so sudo's `requiretty` must be off.

    A command that outlives its deadline loses its input and output, but SSH can't kill it.
    """

    def __init__(self, name: str, settings: SshSettings) -> None:
        self.name = name
        self._settings = settings
        self._hops = route(settings)
        self.ports = [hop.port for hop in self._hops]
        self._connecting = threading.Lock()
        self._connection: Connection | None = None
        self._refusal = (float("-inf"), "")

    def run(
        self, argv: Sequence[str], *, timeout: float, stdin: bytes = b"", user: str | None = None
    ) -> Result:
        deadline = Deadline(timeout)
        return self._start(argv, user, deadline).finish(stdin, deadline)

    def open(self, argv: Sequence[str], *, timeout: float, user: str | None = None) -> Channel:
        return self._start(argv, user, Deadline(timeout))

    def close(self) -> None:
        self._drop(self._connection)

    def _start(self, argv: Sequence[str], user: str | None, deadline: Deadline) -> Stream:
        line = self._command_line(argv, user)
        connection, channel = self._session(deadline)
        try:
            deadline.wait_for(lambda: channel.exec_command(line))
        except _BROKEN:
            self._drop(connection)
            # Only POSIX commands wait at a gate. On Windows it may be running.
            outcome = Unknown if self._settings.windows else NotStarted
            raise outcome(
                f"{self.name}: sshd didn't confirm the start of {argv[0]}. Check that the host isn't hung."
            ) from None
        stream = Stream(self.name, argv[0], _Session(channel))
        if not self._settings.windows:
            sudo.let_start(stream, password=self._settings.sudo_password, deadline=deadline)
        return stream

    def _command_line(self, argv: Sequence[str], user: str | None) -> str:
        login, settings = self._hops[-1].user, self._settings
        if settings.windows:
            return windows_line.command_line(self.name, argv, None if user == login else user)
        has_password = bool(settings.sudo_password)
        return shlex.join(
            sudo.command_for(
                self.name, argv, login=login, user=user, sudo=settings.sudo, has_password=has_password
            )
        )

    def _session(self, deadline: Deadline) -> tuple[Connection, paramiko.Channel]:
        """A connection that died with its host looks alive until it is used, so an old one is replaced."""
        stale = self._connection
        connection = self._connect(deadline)
        try:
            return connection, self._channel(connection, deadline)
        except NotStarted:
            if connection is not stale or deadline.left == 0:
                raise
        connection = self._connect(deadline)
        return connection, self._channel(connection, deadline)

    def _channel(self, connection: Connection, deadline: Deadline) -> paramiko.Channel:
        def ask() -> paramiko.Channel:
            try:
                return connection.transport.open_session(timeout=deadline.left + 1)
            except paramiko.SSHException:
                if connection.transport.is_active():
                    raise _Full from None
                raise

        retrying = Retrying(
            retry=retry_if_exception_type(_Full),
            wait=wait_fixed(0.05),
            stop=stop_after_delay(deadline.left * 0.9),
            reraise=True,
        )
        try:
            return deadline.wait_for(lambda: retrying(ask), late=paramiko.Channel.close)
        except _Full:
            raise NotStarted(f"{self.name}: sshd allows no more sessions. Raise its MaxSessions.") from None
        except TimeoutError:
            self._drop(connection)
            raise silence(self.name, self._hops[-1], deadline) from None
        except _BROKEN:
            self._drop(connection)
            raise NotStarted(f"{self.name}: the SSH connection to {self._hops[-1]} was lost.") from None

    def _connect(self, deadline: Deadline) -> Connection:
        if not self._connecting.acquire(timeout=deadline.left):
            raise silence(self.name, self._hops[-1], deadline)
        try:
            if time.monotonic() - self._refusal[0] < REFUSAL_SECONDS:
                raise Refused(self._refusal[1])
            connection = self._connection or deadline.wait_for(
                lambda: self._log_in(deadline), late=lambda made: made.close()
            )
            self._connection = connection
            return connection
        except TimeoutError:
            raise silence(self.name, self._hops[-1], deadline) from None
        finally:
            self._connecting.release()

    def _log_in(self, deadline: Deadline) -> Connection:
        try:
            return Connection(self.name, self._hops, deadline)
        except Refused as error:
            self._refusal = (time.monotonic(), str(error))
            raise

    def _drop(self, connection: Connection | None) -> None:
        if connection is self._connection:
            self._connection = None
        if connection is not None:
            in_background(connection.close)


class _Full(Exception):
    """sshd's MaxSessions is reached, until another command ends."""


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except (paramiko.SSHException, EOFError):
        raise BrokenPipeError from None


class _Session:
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel

    def read_output(self) -> bytes:
        return self._channel.recv(1 << 18)

    def read_errors(self) -> bytes:
        return self._channel.recv_stderr(1 << 18)

    def write(self, data: bytes) -> None:
        with _as_os_error():
            for start in range(0, len(data), 1 << 16):  # sendall copies what is left after every packet
                self._channel.sendall(data[start : start + (1 << 16)])

    def end_input(self) -> None:
        with _as_os_error():
            self._channel.shutdown_write()

    def status(self) -> int | None:
        status = self._channel.recv_exit_status()
        return None if status == -1 else status

    def release(self) -> None:
        self.end_input()
        self._channel.close()
