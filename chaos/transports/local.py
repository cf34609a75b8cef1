"""The machine that the harness itself runs on. POSIX only."""

import os
import pwd
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, cast

from chaos.transports import sudo
from chaos.transports.base import Channel, NotStarted, Result, Unknown
from chaos.transports.deadline import Deadline
from chaos.transports.stream import Stream


@dataclass(frozen=True)
class LocalSettings:
    sudo: bool = True
    """False if the harness's own account may inject faults, as in a personal pool."""
    sudo_password: str | None = field(default=None, repr=False)


class LocalTransport:
    """A command past its deadline is killed with its process group, unless sudo put it out of reach."""

    def __init__(self, name: str, settings: LocalSettings | None = None) -> None:
        self.name = name
        self._settings = settings or LocalSettings()

    def run(
        self, argv: Sequence[str], *, timeout: float, stdin: bytes = b"", user: str | None = None
    ) -> Result:
        deadline = Deadline(timeout)
        child, stream = self._start(argv, user, deadline)
        try:
            return stream.finish(stdin, deadline)
        except (Unknown, KeyboardInterrupt):
            child.kill()
            raise

    def open(self, argv: Sequence[str], *, timeout: float, user: str | None = None) -> Channel:
        return self._start(argv, user, Deadline(timeout))[1]

    def close(self) -> None:
        """There is no connection to drop."""

    def _start(self, argv: Sequence[str], user: str | None, deadline: Deadline) -> tuple["_Child", Stream]:
        password = self._settings.sudo_password
        command = sudo.command_for(
            self.name, argv, login=_login(), user=user, sudo=self._settings.sudo, has_password=bool(password)
        )
        try:
            child = _Child(command)
        except OSError as error:
            raise NotStarted(f"{self.name}: can't start {command[0]}: {error.strerror}.") from None
        stream = Stream(self.name, argv[0], child)
        sudo.let_start(stream, password=password, deadline=deadline)
        return child, stream


def _login() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # containers often run under a number with no name
        return str(os.geteuid())


class _Child:
    def __init__(self, argv: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        # A session of its own, so that Ctrl-C doesn't kill the commands that the clean-up still needs.
        self._process = subprocess.Popen(
            argv, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
        self._input = cast(IO[bytes], self._process.stdin)

    def read_output(self) -> bytes:
        return _read(cast(IO[bytes], self._process.stdout))

    def read_errors(self) -> bytes:
        return _read(cast(IO[bytes], self._process.stderr))

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._input.write(rest) :]
        except ValueError:
            raise BrokenPipeError from None

    def end_input(self) -> None:
        self._input.close()

    def status(self) -> int:
        return self._process.wait()

    def release(self) -> None:
        self._input.close()
        self._process.wait()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)


def _read(pipe: IO[bytes]) -> bytes:
    data = pipe.read(1 << 16)
    if not data:
        pipe.close()
    return data
