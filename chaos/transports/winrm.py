"""Reaches a Windows host through WinRM. It has met a stand-in, but not real Windows or a Kerberos realm."""

import importlib.util
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import requests
from winrm.exceptions import AuthenticationError, WinRMOperationTimeoutError, WSManFaultError
from winrm.protocol import Protocol

from chaos.model.errors import InputError, PoolError
from chaos.transports import windows_line
from chaos.transports.base import NotStarted, Refused, Result, Unknown
from chaos.transports.deadline import Deadline

_CHUNK = 60_000
"""In base64 and its envelope, this stays under the 150 KiB that every version of WinRM takes."""
_ACCESS_DENIED = 5


@dataclass(frozen=True)
class WinRmSettings:
    host: str
    user: str | None = None
    """An administrator. With Kerberos, None takes the default ticket."""
    password: str | None = field(default=None, repr=False)
    auth: Literal["ntlm", "kerberos"] = "ntlm"
    https: bool = False
    """Without it, NTLM or Kerberos encrypts each message. With it, the certificate is always verified."""
    port: int | None = None
    ca_file: Path | None = None
    """The authority that signed the host's certificate, or a self-signed certificate itself."""

    @property
    def endpoint(self) -> str:
        host = f"[{self.host}]" if ":" in self.host and "[" not in self.host else self.host
        scheme, port = ("https", 5986) if self.https else ("http", 5985)
        return f"{scheme}://{host}:{self.port or port}/wsman"


class WinRmTransport:
    """Each call has its own connection and shell, because threads can't share an NTLM session.

    Windows ends a command's children with its shell. Input is sent in full before output is read.
    """

    def __init__(self, name: str, settings: WinRmSettings) -> None:
        if settings.auth == "ntlm" and not (settings.user and settings.password):
            raise InputError(f"{name}: WinRM with NTLM needs a user and a password. Give both.")
        if settings.auth == "kerberos" and importlib.util.find_spec("kerberos") is None:
            raise InputError(f"{name}: Kerberos needs an extra: pip install 'htcondor-chaos[kerberos]'")
        if settings.ca_file and not settings.https:
            raise InputError(f"{name}: a CA file is of use only with HTTPS. Turn that on.")
        if settings.ca_file and not settings.ca_file.expanduser().is_file():
            raise InputError(f"{settings.ca_file}: no such file, named for {name}. Check the path.")
        self.name = name
        self._settings = settings

    def run(
        self, argv: Sequence[str], *, timeout: float, stdin: bytes = b"", user: str | None = None
    ) -> Result:
        line = windows_line.command_line(self.name, argv, None if user == self._settings.user else user)
        deadline = Deadline(timeout)
        try:
            shell = deadline.wait_for(lambda: _Shell(self._protocol(timeout), timeout), late=_Shell.close)
        except Exception as error:
            raise self._no_shell(error, deadline) from None
        try:
            deadline.wait_for(lambda: shell.run(line, stdin, deadline))
        except Exception as error:
            if shell.result is None:  # otherwise only the closing of the shell was slow
                raise Unknown(
                    f"{self.name}: the end of {argv[0]} wasn't seen: {_reason(error, deadline)}. "
                    "Check that the host is up and not hung."
                ) from None
        assert shell.result is not None
        return shell.result

    def close(self) -> None:
        """No connection outlives its call."""

    def _protocol(self, timeout: float) -> Any:
        settings = self._settings
        poll = max(1, min(20, math.ceil(timeout)))
        return Protocol(
            settings.endpoint,
            transport=settings.auth,
            username=settings.user,
            password=settings.password,
            server_cert_validation="validate",
            ca_trust_path=str(settings.ca_file.expanduser()) if settings.ca_file else None,
            message_encryption="auto" if settings.https else "always",
            proxy=None,
            operation_timeout_sec=poll,
            read_timeout_sec=poll + 10,
        )

    def _no_shell(self, error: Exception, deadline: Deadline) -> PoolError:
        where, user = self._settings.endpoint, self._settings.user or "the Kerberos principal"
        denied = isinstance(error, WSManFaultError) and error.wsman_fault_code == _ACCESS_DENIED
        if denied or isinstance(error, AuthenticationError):
            return Refused(
                f"{self.name}: {where} rejected the login as {user}. Check the user name and the password, "
                "and that the account is an administrator who may log in remotely."
            )
        if isinstance(error, requests.exceptions.SSLError) and "EOF" not in str(error):
            return Refused(
                f"{self.name}: the certificate of {where} can't be verified: {_reason(error, deadline)}. "
                "Give the CA file that signed it, and use the host name that it bears."
            )
        if "kerberos" in type(error).__name__.lower():
            return Refused(f"{self.name}: Kerberos failed for {where}: {error}. Get a ticket with kinit.")
        return NotStarted(
            f"{self.name}: can't reach {where}: {_reason(error, deadline)}. "
            "Check that the host is up and not hung, and that WinRM listens there."
        )


def _reason(error: BaseException, deadline: Deadline) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer within {deadline.seconds:g} s"
    if isinstance(error, WSManFaultError):
        return " ".join(str(error.reason).split()).rstrip(".")
    while cause := error.__cause__ or error.__context__:  # requests wraps the socket's error three times
        error = cause
    said = getattr(error, "verify_message", None) or getattr(error, "strerror", None) or str(error)
    return (said or type(error).__name__).rstrip(".")


class _Shell:
    def __init__(self, protocol: Any, timeout: float) -> None:
        self._protocol = protocol
        self.result: Result | None = None
        try:
            # The host discards the shell by itself if the harness dies.
            self._id = protocol.open_shell(codepage=65001, idle_timeout=f"PT{math.ceil(timeout) + 60}S")
        except BaseException:
            protocol.transport.close_session()
            raise

    def run(self, line: str, stdin: bytes, deadline: Deadline) -> None:
        try:
            program, _, arguments = line.partition(" ")
            command = self._protocol.run_command(self._id, program, [arguments], console_mode_stdin=False)
            try:
                self._feed(command, stdin, deadline)
                self.result = self._collect(command, deadline)
            finally:
                with suppress(Exception):
                    self._protocol.cleanup_command(self._id, command)
        finally:
            self.close()

    def _feed(self, command: str, stdin: bytes, deadline: Deadline) -> None:
        for start in range(0, max(1, len(stdin)), _CHUNK):
            if deadline.left == 0:
                raise TimeoutError
            end = start + _CHUNK
            try:
                self._protocol.send_command_input(self._id, command, stdin[start:end], end=end >= len(stdin))
            except WSManFaultError as fault:
                if fault.wsman_fault_code not in (109, 232):  # the pipe is closed: the command has ended
                    raise
                return

    def _collect(self, command: str, deadline: Deadline) -> Result:
        """pywinrm's own loop would wait for ever."""
        stdout, stderr = bytearray(), bytearray()
        while deadline.left > 0:
            with suppress(WinRMOperationTimeoutError):
                out, err, status, done = self._protocol.get_command_output_raw(self._id, command)
                stdout += out
                stderr += err
                if done:
                    return Result(status, bytes(stdout), bytes(stderr))
        raise TimeoutError

    def close(self) -> None:
        with suppress(Exception):
            self._protocol.close_shell(self._id)
