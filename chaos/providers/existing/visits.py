"""What this machine remembers of each case on existing hosts, until nothing of the case is left there."""

import fcntl
import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from chaos.model import stored
from chaos.model.errors import InputError
from chaos.pool.journal import Journal
from chaos.providers.spec import PoolSpec

VISIT_FORMAT = 1
_RECORD = "visit.json"
_reserved: dict[Path, IO[bytes]] = {}


def _root() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "htcondor-chaos").expanduser()


def _unwritable(error: OSError) -> InputError:
    return InputError(f"{_root()}: the undo journal can't be written: {error.strerror}. Set XDG_STATE_HOME.")


def reserve(spec: PoolSpec) -> None:
    """For as long as this process lives, so that no other run slips in between two of its cases."""
    for host in spec.hosts:
        path = _root() / "hosts" / hashlib.sha256(host.place.encode()).hexdigest()[:16]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path not in _reserved:
                _reserved[path] = path.open("ab")
            fcntl.flock(_reserved[path], fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Pool {spec.name} is in use: another run has {host.name}. Wait for it."
            ) from None
        except OSError as error:
            raise _unwritable(error) from None


@dataclass(frozen=True)
class _Record:
    format: int
    kept: bool
    spec: dict[str, Any]
    """The pool file, so that `heal` needs no argument. It names secrets and holds none."""


class Visit:
    def __init__(self, tag: str, spec: PoolSpec, *, kept: bool = False) -> None:
        self.tag, self.spec, self.kept = tag, spec, kept
        self._folder = _root() / tag
        self.journal = Journal(self._folder / "undo.jsonl")
        self._lock: IO[bytes] | None = None

    def begin(self) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.take()
            record = _Record(VISIT_FORMAT, self.kept, self.spec.model_dump(exclude_defaults=True))
            stored.save(self._folder / _RECORD, record)
        except OSError as error:
            raise _unwritable(error) from None

    def take(self) -> bool:
        """False if a living process has it. The lock ends with its process, however that ends."""
        if self._lock is None:
            try:
                self._lock = (self._folder / "lock").open("ab")
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, FileNotFoundError):
                self.let_go()
        return self._lock is not None

    def let_go(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None

    @property
    def live(self) -> bool:
        free = self.take()
        self.let_go()
        return not free

    def forget(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.let_go()

    def overlaps(self, spec: PoolSpec) -> bool:
        return not {host.place for host in self.spec.hosts}.isdisjoint(host.place for host in spec.hosts)


def visits() -> list[Visit]:
    found = []
    for path in sorted(_root().glob(f"*/{_RECORD}")):
        try:
            record = stored.load(path, _Record, newest_format=VISIT_FORMAT)
        except InputError:
            if path.exists():
                raise
            continue  # its case has just ended
        found.append(Visit(path.parent.name, stored.parse(record.spec, PoolSpec, path), kept=record.kept))
    return found
