"""The undo journal: each undo is on disk before its fault, so it survives the death of the harness."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from chaos.hosts.base import POWER_ON, Undo
from chaos.model import stored
from chaos.model.errors import InputError
from chaos.pool.live import Node
from chaos.transports.base import NotStarted, Unknown

JOURNAL_FORMAT = 1
_appending = threading.Lock()


@dataclass(frozen=True)
class _Line:
    format: int
    name: str
    undo: tuple[Undo, ...] = ()
    done: bool = False


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _append(self, line: _Line) -> None:
        with _appending, self.path.open("a+b") as file:
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)  # a killed writer's half line would spoil this one
            stored.append_line(self.path, line)
            os.fsync(file.fileno())

    def promise(self, name: str, undo: Sequence[Undo]) -> None:
        self._append(_Line(JOURNAL_FORMAT, name, tuple(undo)))

    def done(self, name: str) -> None:
        self._append(_Line(JOURNAL_FORMAT, name, done=True))

    def pending(self) -> dict[str, tuple[Undo, ...]]:
        """What is still to be undone, the latest first."""
        open_: dict[str, tuple[Undo, ...]] = {}
        for line in stored.load_lines(self.path, _Line):
            if line.format > JOURNAL_FORMAT:
                raise InputError(f"{self.path}: has format {line.format}. Upgrade htcondor-chaos to heal it.")
            if line.done:
                open_.pop(line.name, None)
            else:
                open_[line.name] = line.undo
        return dict(reversed(open_.items()))


def carry_out(undo: Undo, node: Node) -> None:
    if undo.action == POWER_ON:
        node.switch.start()
    else:
        # A connection that died with its node gets a second try.
        again = retry_if_exception_type((NotStarted, Unknown))
        Retrying(retry=again, stop=stop_after_attempt(2), reraise=True)(node.host.perform, undo.action)
