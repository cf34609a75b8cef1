"""A Python process kept running on a node, so that a question costs a line of JSON and not a new process."""

import importlib.util
import itertools
import json
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any

from chaos.model.errors import PoolError
from chaos.transports.base import Channel, NotStarted, StreamingTransport, Unknown

_SERVER = "chaos.hosts.remote.serve"
# The code arrives on standard input, so nothing is installed on the node.
_BOOTSTRAP = """# htcondor-chaos agent
import json, sys, types
for name, source in json.loads(sys.stdin.buffer.readline().decode()):
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, "exec"), module.__dict__)
sys.modules["chaos.hosts.remote.serve"].serve()
"""


@cache
def _program(modules: tuple[str, ...]) -> bytes:
    sources = []
    for name in (_SERVER, *modules):
        spec = importlib.util.find_spec(name)
        assert spec is not None and spec.origin is not None
        sources.append((name, Path(spec.origin).read_text(encoding="utf-8")))
    return json.dumps(sources).encode() + b"\n"


class _Session:
    """One run of the agent. Calls overlap, and a reader thread hands each its answer."""

    def __init__(self, node: str, channel: Channel) -> None:
        self.node = node
        self.channel = channel
        self.ended = False
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._numbers = itertools.count()
        self._sending = threading.Lock()
        threading.Thread(target=self._read, name=f"agent {node}", daemon=True).start()

    def _read(self) -> None:
        pending = bytearray()
        while not self.ended:
            try:
                data = self.channel.receive(timeout=5)
            except TimeoutError:
                continue
            if not data:
                break
            pending += data
            if b"\n" in data:
                *lines, pending = pending.split(b"\n")
                # A login script may print too.
                for answer in (json.loads(line) for line in lines if line.startswith(b'{"id"')):
                    if future := self._waiting.pop(answer["id"], None):
                        future.set_result(answer)
        self.close()
        said = self.channel.errors().strip()
        while self._waiting:
            error = Unknown(f"{self.node}: the connection ended" + (f": {said}" if said else ""))
            self._waiting.popitem()[1].set_exception(error)

    def call(self, op: str, args: Mapping[str, Any], timeout: float) -> Any:
        number = next(self._numbers)
        future = self._waiting[number] = Future()
        if self.ended:
            raise NotStarted(f"{self.node}: the connection ended. {self.channel.errors().strip()}")
        with self._sending:
            self.channel.send(json.dumps([number, op, args]).encode() + b"\n", timeout=timeout)
        try:
            answer = future.result(timeout)
        except TimeoutError:
            self.close()
            raise Unknown(f"{self.node}: no answer to '{op}' within {timeout:g} s") from None
        if "error" in answer:
            raise PoolError(f"{self.node}: {op} failed: {answer['error']}")
        return answer["value"]

    def close(self) -> None:
        self.ended = True
        self.channel.close()


class Agent:
    """Starts on the first call, and again after its node has died."""

    def __init__(
        self, transport: StreamingTransport, modules: Sequence[str], *, user: str | None = None
    ) -> None:
        self._transport = transport
        self._modules = tuple(modules)
        self._user = user
        self._session: _Session | None = None
        self._starting = threading.Lock()

    def call(self, op: str, args: Mapping[str, Any], *, timeout: float) -> Any:
        with self._starting:
            if self._session is None or self._session.ended:
                argv = ["python3", "-I", "-c", _BOOTSTRAP]
                channel = self._transport.open(argv, timeout=timeout, user=self._user)
                channel.send(_program(self._modules), timeout=timeout)
                self._session = _Session(self._transport.name, channel)
            session = self._session
        return session.call(op, args, timeout)

    def close(self) -> None:
        if session := self._session:
            session.close()
