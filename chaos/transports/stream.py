"""Turns a started command, whose every call may block, into a `Channel` or a `Result`."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from chaos.transports.base import Result, Unknown
from chaos.transports.deadline import Deadline, in_background

_KEPT_ERRORS = 4 << 20


class Command(Protocol):
    def read_output(self) -> bytes:
        """b"" at the end."""

    def read_errors(self) -> bytes: ...

    def write(self, data: bytes) -> None:
        """Raises OSError once the command or the connection is gone."""

    def end_input(self) -> None: ...

    def status(self) -> int | None:
        """Waits for the end. None if the connection went first."""

    def release(self) -> None:
        """Let go of it. It sees the end of its input."""


class Stream:
    """Both outputs are drained all the time, so neither a full pipe nor a full SSH window can stall it."""

    def __init__(self, node: str, program: str, command: Command) -> None:
        self.node = node
        self._program = program
        self._command = command
        self._changed = threading.Condition()
        self._output = bytearray()
        self._errors = bytearray()
        self._open = {"output", "errors"}
        self._closed = False
        in_background(lambda: self._drain("output", command.read_output, self._output))
        in_background(lambda: self._drain("errors", command.read_errors, self._errors))

    def _drain(self, name: str, read: Callable[[], bytes], buffer: bytearray) -> None:
        try:
            while data := read():
                with self._changed:
                    buffer += data
                    del self._errors[:-_KEPT_ERRORS]
                    self._changed.notify_all()
        finally:
            with self._changed:
                self._open.discard(name)
                self._changed.notify_all()

    def skip_to(self, mark: bytes, *, prompt: bytes, deadline: Deadline) -> bytes | None:
        """Discard all up to `mark` in the output or `prompt` in the errors, and return which came.

        None if the command ended first. Raises TimeoutError.
        """
        with self._changed:
            if not self._changed.wait_for(
                lambda: mark in self._output or prompt in self._errors or not self._open, deadline.left
            ):
                raise TimeoutError
            for sought, buffer in ((mark, self._output), (prompt, self._errors)):
                if sought in buffer:
                    del buffer[: buffer.index(sought) + len(sought)]
                    return sought
        return None

    def send(self, data: bytes, *, timeout: float) -> None:
        try:
            Deadline(timeout).wait_for(lambda: self._command.write(data))
        except TimeoutError:
            raise Unknown(f"{self.node}: {self._program} took no input for {timeout:g} s.") from None
        except OSError:
            raise Unknown(f"{self.node}: {self._program} ended, or its connection did.") from None

    def receive(self, *, timeout: float) -> bytes:
        with self._changed:
            if not self._changed.wait_for(
                lambda: self._output or self._closed or "output" not in self._open, timeout
            ):
                raise TimeoutError(f"{self.node}: {self._program} said nothing for {timeout:g} s.")
            data = bytes(self._output)
            self._output.clear()
            return data

    def errors(self) -> str:
        with self._changed:
            return self._errors[-2000:].decode(errors="replace")

    def close(self) -> None:
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._changed.notify_all()
        in_background(self._command.release)

    def finish(self, stdin: bytes, deadline: Deadline) -> Result:
        def converse() -> int | None:
            with suppress(OSError):  # a command may end without reading its input
                self._command.write(stdin)
                self._command.end_input()
            with self._changed:
                self._changed.wait_for(lambda: not self._open)
            return self._command.status()

        try:
            status = deadline.wait_for(converse)
        except TimeoutError:
            raise Unknown(
                f"{self.node}: {self._program} didn't end within {deadline.seconds:g} s. "
                "Check that the host isn't hung or overloaded."
            ) from None
        finally:
            self.close()
        if status is None:
            raise Unknown(f"{self.node}: the connection ended before {self._program} was seen to.")
        return Result(status, bytes(self._output), bytes(self._errors))
