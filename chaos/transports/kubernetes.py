"""Reaches a pod through Kubernetes' exec."""

import contextlib
import json
import select
import socket
import ssl
import threading
from collections.abc import Callable, Sequence
from typing import Any

from chaos.transports.base import NotStarted, Result, Unknown
from chaos.transports.deadline import Deadline
from chaos.transports.kubernetes_api import Api, ApiError

_STDIN, _STDOUT, _STDERR, _STATUS = (bytes([number]) for number in range(4))
_FRAME_BYTES = 1 << 15
_WOULD_BLOCK = (ssl.SSLWantReadError, ssl.SSLWantWriteError, BlockingIOError)
_LIMITS = "ulimit -n 8192 2>/dev/null; ulimit -c 0"
"""A runtime's own limit may be a billion files, and HTCondor closes each in turn."""


def as_account(user: str | None, argv: Sequence[str]) -> Sequence[str]:
    """Exec itself has no choice of account."""
    home = 'HOME=$(getent passwd "$0" | cut -d: -f6); cd "$HOME"'
    become = 'exec setpriv --reuid "$0" --regid "$(id -g "$0")" --init-groups "$@"'
    return ["/bin/sh", "-c", f"{home}; {become}", user, *argv] if user and user != "root" else argv


class _ExecChannel:
    """The client's own reader has no deadline for sending, and can't be shared by two threads."""

    def __init__(self, websocket: Any, on_break: Callable[[str], None]) -> None:
        self._websocket, self._on_break = websocket, on_break
        self._socket: socket.socket = websocket.sock
        self._socket.setblocking(False)
        self._using = threading.Lock()  # TLS can't read and write at once
        self._sending = threading.Lock()
        self._stream, self._outcome = b"", b""
        self._closed = self._ended = False
        self.stderr = b""
        self.status: int | None = None

    def _await(self, event: int, deadline: Deadline) -> None:
        poller = select.poll()
        poller.register(self._socket, event)
        if not poller.poll(deadline.left * 1000):
            raise TimeoutError

    def _send_frame(self, payload: bytes, opcode: int, deadline: Deadline) -> None:
        from websocket import ABNF

        rest = ABNF.create_frame(payload, opcode).format()
        with self._sending:
            while rest:
                try:
                    with self._using:
                        rest = rest[self._socket.send(rest) :]
                except _WOULD_BLOCK:
                    self._await(select.POLLOUT, deadline)

    def send(self, data: bytes, *, timeout: float) -> None:
        from websocket import ABNF

        deadline = Deadline(timeout)
        try:
            for start in range(0, len(data), _FRAME_BYTES):
                self._send_frame(_STDIN + data[start : start + _FRAME_BYTES], ABNF.OPCODE_BINARY, deadline)
        except (OSError, ValueError) as error:
            raise Unknown(f"the pod took no input: {str(error) or 'it timed out'}") from None

    def _next_frame(self, deadline: Deadline) -> Any:
        while True:
            try:
                with self._using:
                    return self._websocket.recv_frame()  # which keeps a part for the next call
            except _WOULD_BLOCK:
                self._await(select.POLLIN, deadline)

    def receive(self, *, timeout: float) -> bytes:
        from websocket import ABNF, WebSocketException

        deadline = Deadline(timeout)
        while not self._ended:
            try:
                frame = self._next_frame(deadline)
                if frame.opcode == ABNF.OPCODE_PING:
                    self._send_frame(frame.data, ABNF.OPCODE_PONG, deadline)
            except TimeoutError:
                raise
            except (WebSocketException, OSError, ValueError):
                frame = None
            if frame is None or frame.opcode == ABNF.OPCODE_CLOSE:
                self._end()
            elif frame.opcode in (ABNF.OPCODE_BINARY, ABNF.OPCODE_CONT):
                data: bytes = frame.data
                if frame.opcode == ABNF.OPCODE_BINARY:
                    self._stream, data = data[:1], data[1:]
                if self._stream == _STDOUT and data:
                    return data
                if self._stream == _STDERR:
                    self.stderr = (self.stderr + data)[-65536:]
                elif self._stream == _STATUS:
                    self._outcome += data
                    if frame.fin and self._outcome:
                        self._end()
        return b""

    def _end(self) -> None:
        """A command that ends, or is killed, has a status. Without one, the cluster has failed us."""
        self._ended, told = True, {}
        with contextlib.suppress(ValueError):
            told = json.loads(self._outcome)
        if told.get("status") == "Success":
            self.status = 0
        elif told.get("reason") == "NonZeroExitCode":
            self.status = int(told["details"]["causes"][0]["message"])
        elif not self._closed:
            self._on_break(told.get("message") or "its connection was cut")

    def errors(self) -> str:
        return self.stderr[-2000:].decode(errors="replace")

    def close(self) -> None:
        self._closed = True
        with self._using:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # wakes the reading thread
            self._socket.close()


class PodTransport:
    def __init__(
        self,
        name: str,
        api: Api,
        pod: str,
        *,
        refusal: Callable[[], str] = lambda: "",
        on_break: Callable[[str], None] = lambda why: None,
    ) -> None:
        """`refusal` says why the node can't be entered now. `on_break` is told of the cluster's failures."""
        self.name = name
        self._api, self._pod, self._refusal, self._on_break = api, pod, refusal, on_break

    def open(self, argv: Sequence[str], *, timeout: float, user: str | None = None) -> _ExecChannel:
        return self._exec('exec "$@"', argv, Deadline(timeout), user)

    def _exec(self, start: str, argv: Sequence[str], deadline: Deadline, user: str | None) -> _ExecChannel:
        if why := self._refusal():
            raise NotStarted(f"{self.name}: can't be reached: {why}")
        argv = as_account(user, argv)
        # The command waits for a line from us, so that it never starts on a connection that we gave up.
        held = ["/bin/sh", "-c", f"{_LIMITS}; read -r _ && {start}", "sh", *argv]
        try:
            websocket = deadline.wait_for(
                lambda: self._api.connect(self._pod, held), late=lambda late: late.shutdown()
            )
        except (ApiError, TimeoutError) as error:
            why = str(error) or f"no exec began within {deadline.seconds:g} s"
            self._on_break(why)
            raise NotStarted(f"{self.name}: can't be reached: {why}") from None
        channel = _ExecChannel(websocket, self._on_break)
        channel.send(b"\n", timeout=deadline.seconds)
        return channel

    def run(
        self, argv: Sequence[str], *, timeout: float, stdin: bytes = b"", user: str | None = None
    ) -> Result:
        deadline = Deadline(timeout)
        # The input's end is counted, since before Kubernetes 1.30 it can't be sent.
        start = f'head -c {len(stdin)} | "$@"' if stdin else 'exec "$@" </dev/null'
        channel = self._exec(start, argv, deadline, user)
        output = bytearray()
        try:
            channel.send(stdin, timeout=deadline.left)
            while data := channel.receive(timeout=deadline.left):
                output += data
        except TimeoutError:
            raise Unknown(f"{self.name}: {argv[0]} didn't end within {timeout:g} s") from None
        finally:
            channel.close()
        if channel.status is None:
            raise Unknown(f"{self.name}: the connection ended before {argv[0]} was seen to")
        return Result(channel.status, bytes(output), channel.stderr)

    def close(self) -> None:
        """Each call has a connection of its own."""
