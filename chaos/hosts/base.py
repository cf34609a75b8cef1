"""What the harness asks of any node. Each system answers the same named operations with JSON."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from chaos.logs.secrets import redact_setting, secrets_of
from chaos.model.snapshot import Belonging, Process, Scratch
from chaos.transports.base import NotStarted, Result, Unknown

CALL_SECONDS = 30.0
BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class Action:
    """An operation as data, so that it can be journaled and done later by another process."""

    op: str
    args: Mapping[str, Any]


POWER_ON = Action("power_on", {})
"""Done by the node's provider, not by the node."""


@dataclass(frozen=True)
class Undo:
    """Idempotent, and safe whether or not the fault landed."""

    node: str
    action: Action


@dataclass(frozen=True)
class Facts:
    version: str
    config: Mapping[str, str]
    """The effective configuration, expanded, with names in upper case."""
    utc_offset: float
    now: float
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    """The values that `config` hides, which are to be kept out of the evidence."""


@dataclass(frozen=True)
class RemoteFile:
    name: str
    """Relative to the folder listed, with forward slashes."""
    size: int
    identity: str
    """Stays the same when the file is renamed, as a rotated log is."""


class Host(ABC):
    """Every method raises a PoolError rather than return less than the truth. Timeouts are wall seconds."""

    os: ClassVar[str]
    state_root: ClassVar[str]
    """Holds a folder for each run tag: the gate, the orders to jobs, and the jobs' own records."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def call(self, op: str, args: Mapping[str, Any], *, timeout: float = CALL_SECONDS) -> Any:
        """Do one operation, once."""

    @abstractmethod
    def close(self) -> None:
        """Drop the connection. The next call makes a new one."""

    def ask(self, op: str, **args: Any) -> Any:
        """An operation that is safe to repeat, so a connection that died with its node gets a second try."""
        retrying = Retrying(
            retry=retry_if_exception_type((NotStarted, Unknown)), stop=stop_after_attempt(2), reraise=True
        )
        return retrying(self.call, op, args)

    def perform(self, action: Action) -> Any:
        return self.call(action.op, action.args)

    def path(self, *parts: str) -> str:
        return "/".join(parts)

    def facts(self) -> Facts:
        told = self.ask("facts")
        config = {name.upper(): redact_setting(name, value) for name, value in told["config"].items()}
        return Facts(told["version"], config, told["utc_offset"], told["now"], secrets_of(told["config"]))

    def run(self, argv: Sequence[str], *, timeout: float = CALL_SECONDS, user: str | None = None) -> Result:
        """A program, such as one of HTCondor's tools. No shell sees the arguments."""
        told = self.call("run", {"argv": list(argv), "seconds": timeout, "user": user}, timeout=timeout + 5)
        return Result(told["status"], told["stdout"].encode(), told["stderr"].encode())

    def processes(self) -> tuple[Process, ...]:
        """All that live. The probe fails unless it sees itself."""
        return tuple(Process(**row) for row in self.ask("processes"))

    def scratch(self, *, execute: Sequence[str], spool: Sequence[str]) -> tuple[Scratch, ...]:
        """The entries of the EXECUTE folders, and jobs' files in the SPOOL folders. Each must exist."""
        return tuple(Scratch(**row) for row in self.ask("scratch", execute=list(execute), spool=list(spool)))

    def belongings(self, accounts: str) -> tuple[Belonging, ...]:
        """What the accounts whose whole name matches this regular expression own outside scratch."""
        return tuple(Belonging(**row) for row in self.ask("belongings", accounts=accounts))

    def signal(self, process: Process, signal: str) -> Action:
        """KILL, SEGV, STOP or CONT. Performing it returns whether that very process was there."""
        return Action("signal", {"pid": process.pid, "started": process.started, "signal": signal})

    def list_files(self, folder: str, prefix: str = "") -> list[RemoteFile]:
        """The regular files at any depth. With `prefix`, only its own that begin so, and it needn't exist."""
        return [RemoteFile(**row) for row in self.ask("list_files", folder=folder, prefix=prefix)]

    def paths_under(self, folder: str) -> list[str]:
        """The folder and what is in it, at any depth."""
        return [folder, *(self.path(folder, file.name) for file in self.list_files(folder))]

    def read(self, path: str, offset: int = 0, limit: int = BLOCK_BYTES) -> bytes | None:
        """None if there is no such file."""
        told = self.ask("read", path=path, offset=offset, limit=limit)
        return None if told is None else base64.b64decode(told)

    def read_many(self, spans: Sequence[tuple[str, int, int]]) -> list[bytes | None]:
        """`read` for each (path, offset, limit)."""
        return [self.read(*span) for span in spans]

    def write(self, path: str, data: bytes, *, mode: int = 0o644, owner: str | None = None) -> None:
        """Replaces the file in one step, making its folders. Mode 0o600 means "the daemons alone"."""
        self.ask("write", path=path, data=base64.b64encode(data).decode(), mode=mode, owner=owner)

    def remove(self, path: str) -> Action:
        """A file or a whole folder; one that is already gone is no error."""
        return Action("remove", {"path": path})

    def open_run(self, tag: str) -> None:
        """Make `state_root/tag`, and in it `attempts`, where any account may create files."""
        self.ask("open_run", folder=self.path(self.state_root, tag))

    def attempts(self, tag: str) -> list[Mapping[str, Any]]:
        """The JSON object in each file of `attempts`: task, job, pid, alive, completed."""
        records: list[Mapping[str, Any]] = self.ask("attempts", folder=self.path(self.state_root, tag))
        return records

    def start_condor(self) -> Action:
        """Start the master unless it runs."""
        return Action("start_condor", {})

    def expire(self, name: str, actions: Sequence[Action], seconds: float) -> None:
        """Have the node do `actions` by itself after `seconds`, even if the harness is gone by then."""
        steps = [{"op": action.op, "args": action.args} for action in actions]
        self.call("expire", {"name": name, "actions": steps, "seconds": seconds})

    def cancel_expiry(self, name: str) -> Action:
        return Action("cancel_expiry", {"name": name})
