"""Reaches a container through the Docker engine's exec."""

import contextlib
import os
import select
import socket
import struct
import threading
import time
from collections.abc import Sequence
from typing import Any

import docker
from docker.errors import DockerException
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from chaos.model.errors import InputError
from chaos.transports.base import NotStarted, Result, Unknown

ENGINE_ERRORS = (DockerException, OSError)
REMOTE_OPT_IN = "CHAOS_ALLOW_REMOTE_DOCKER"
_STDERR = 2
_FRAME = struct.Struct(">BxxxI")
_clients = threading.local()
_versions: dict[tuple[str | None, ...], dict[str, Any]] = {}
"""By engine. Docker starts three programs to answer this question, which every new client would ask."""


class NoEngine(InputError):
    pass


def _chosen() -> tuple[str | None, ...]:
    return os.environ.get("DOCKER_HOST"), os.environ.get("DOCKER_CONTEXT")


def engine_version() -> dict[str, Any]:
    if _chosen() not in _versions:
        _versions[_chosen()] = engine().version()
    return _versions[_chosen()]


def engine() -> Any:
    """This thread's `docker.APIClient`, whose published types are too patchy to use.

    Threads that share a client evict each other's connections.
    """
    client: docker.APIClient | None = getattr(_clients, "client", None)
    if client is None:
        try:
            client = docker.from_env(timeout=120, version=_versions.get(_chosen(), {}).get("ApiVersion")).api
        except ENGINE_ERRORS as error:
            if "Permission denied" in str(error):
                raise InputError("Docker refused you. Join the 'docker' group, or run as root.") from None
            raise NoEngine(
                "No Docker engine answers. Install and start Docker Engine (Debian, Ubuntu: docker.io; "
                "Alma, RHEL: docker-ce; macOS: Docker Desktop or Colima), or point DOCKER_HOST at one."
            ) from None
        if not client.base_url.startswith("http+docker://local") and not os.environ.get(REMOTE_OPT_IN):
            raise InputError(
                f"Docker's current context is the remote engine {endpoint(client)}. "
                f"Set {REMOTE_OPT_IN}=1 to run pools there, or switch to a local context."
            )
        _clients.client = client
    return client


def endpoint(client: docker.APIClient) -> str:
    path = getattr(getattr(client, "_custom_adapter", None), "socket_path", None)
    return f"unix://{path}" if path else client.base_url


def explain(error: Exception) -> str:
    return str(getattr(error, "explanation", None) or error)


class _ExecChannel:
    """docker-py's own reader has no deadline, so this one unpacks the frames itself."""

    def __init__(self, exec_id: str, stream: Any) -> None:
        self.exec_id = exec_id
        self._stream = stream  # owns the connection
        self._socket: socket.socket = getattr(stream, "_sock", stream)
        self._buffer = bytearray()
        self._closing = threading.Lock()
        self.stderr = b""

    def send(self, data: bytes, *, timeout: float) -> None:
        try:
            self._socket.settimeout(timeout)
            self._socket.sendall(data)
        except OSError as error:
            raise Unknown(f"the container took no input: {error}") from None

    def receive(self, *, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        while not (output := self._unpack()):
            try:
                poller = select.poll()
                poller.register(self._socket, select.POLLIN)
                ready = poller.poll(max(0.0, deadline - time.monotonic()) * 1000)
                data = self._socket.recv(1 << 20) if ready else None
            except (OSError, ValueError):
                return b""
            if data is None:
                raise TimeoutError
            if not data:
                return b""
            self._buffer += data
        return output

    def _unpack(self) -> bytes:
        output = bytearray()
        while len(self._buffer) >= _FRAME.size:
            stream, size = _FRAME.unpack_from(self._buffer)
            end = _FRAME.size + size
            if len(self._buffer) < end:
                break
            if stream == _STDERR:
                self.stderr = (self.stderr + self._buffer[_FRAME.size : end])[-65536:]
            else:
                output += self._buffer[_FRAME.size : end]
            del self._buffer[:end]
        return bytes(output)

    def errors(self) -> str:
        return self.stderr[-2000:].decode(errors="replace")

    def close(self) -> None:
        # The shutdown wakes the reading thread, which closes too. Only one may close the response.
        if not self._closing.acquire(blocking=False):
            return
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(OSError, AttributeError):
            self._stream._response.close()
        self._socket.close()


class DockerTransport:
    def __init__(self, name: str, container: str) -> None:
        self.name = name
        self.container = container

    def open(self, argv: Sequence[str], *, timeout: float, user: str | None = None) -> _ExecChannel:
        return self._exec('exec "$@"', argv, timeout, user)

    def _exec(self, start: str, argv: Sequence[str], timeout: float, user: str | None) -> _ExecChannel:
        # Output that arrives with the HTTP headers is lost, so the command waits for a line from us.
        held = ["/bin/sh", "-c", f"read -r _ && {start}", "sh", *argv]
        client = engine()
        try:
            exec_id = client.exec_create(self.container, held, stdin=True, user=user or "root")["Id"]
            channel = _ExecChannel(exec_id, client.exec_start(exec_id, socket=True))
        except ENGINE_ERRORS as error:
            raise NotStarted(f"{self.name}: can't be reached: {explain(error)}") from None
        channel.send(b"\n", timeout=timeout)
        return channel

    def run(
        self, argv: Sequence[str], *, timeout: float, stdin: bytes = b"", user: str | None = None
    ) -> Result:
        deadline = time.monotonic() + timeout
        # The input's end is counted, since TLS and some proxies take a half-closed socket for a closed one.
        start = f'head -c {len(stdin)} | "$@"' if stdin else 'exec "$@" </dev/null'
        channel = self._exec(start, argv, timeout, user)
        output = bytearray()
        try:
            if stdin:
                channel.send(stdin, timeout=timeout)
            while data := channel.receive(timeout=deadline - time.monotonic()):
                output += data
            status = Retrying(
                retry=retry_if_result(lambda code: code is None),
                stop=stop_after_delay(max(1.0, deadline - time.monotonic())),
                wait=wait_fixed(0.02),
                retry_error_callback=lambda _: None,
            )(lambda: engine().exec_inspect(channel.exec_id)["ExitCode"])
        except ENGINE_ERRORS:
            status = None
        finally:
            channel.close()
        if status is None:
            raise Unknown(f"{self.name}: {argv[0]} didn't end within {timeout:g} s")
        return Result(status, bytes(output), channel.stderr)

    def close(self) -> None:
        """Each call has a connection of its own."""
