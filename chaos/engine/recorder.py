"""Writes a case's record and history into its evidence folder as the case goes."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaos.logs.secrets import redact_data, redact_setting, redact_text
from chaos.model import stored
from chaos.model.case import CaseRecord, Entry, FaultRecord
from chaos.model.evidence import CASE_FILE, HISTORY_FILE
from chaos.pool.clock import PoolClock

_LONGEST_ASSERTION = 2000
_USERS_TEXT = (
    *("description", "plan", "overrides", "faults", "opening_canary", "closing_canary"),
    *("rejected", "problems", "not_tested", "assertions"),
)
"""The fields of the record that may quote a configuration, a submit file or a log."""


class Recorder:
    """A write that fails raises nothing, since the faults have to be undone even on a full disk."""

    def __init__(
        self, folder: Path, record: CaseRecord, clock: PoolClock, listener: Callable[[Entry], None]
    ) -> None:
        self.folder = folder
        self.record = record
        self.phases: dict[str, float] = defaultdict(float)
        self.secrets: frozenset[str] = frozenset()
        """Values to keep out of the folder, besides those that look like a secret."""
        self.unwritten = ""
        """Why the folder lacks something that it should hold."""
        self._clock, self._listener = clock, listener
        self._clean: dict[str, tuple[Any, ...]] = {}
        self._began = time.monotonic()
        self.update()

    @property
    def wall_seconds(self) -> float:
        return round(time.monotonic() - self._began, 2)

    def update(self, **changes: Any) -> None:
        self.record = replace(self.record, **changes)
        with self._writing():
            stored.save(self.folder / CASE_FILE, self._fit_to_store())

    def _fit_to_store(self) -> dict[str, Any]:
        data: dict[str, Any] = stored.plain(self.record)
        for key in _USERS_TEXT:
            if self._clean.get(key, ())[:2] != (data[key], self.secrets):
                self._clean[key] = data[key], self.secrets, self._redacted(key, data[key])
            data[key] = self._clean[key][2]
        return data

    def _redacted(self, key: str, data: Any) -> Any:
        if key == "overrides":
            data = [
                one
                | {
                    part: one[part] and redact_setting(one["name"], one[part])
                    for part in ("value", "replaced")
                }
                for one in data
            ]
        return redact_data(data, self.secrets)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.cannot_write(error)

    def cannot_write(self, error: OSError) -> None:
        self.unwritten = (
            self.unwritten or f"The evidence can't be written to {self.folder}: {error.strerror}."
        )

    def note(self, kind: str, message: str, node: str | None = None) -> None:
        entry = Entry(
            round(self._clock.now(), 2), self.wall_seconds, kind, redact_text(message, self.secrets), node
        )
        with self._writing():
            stored.append_line(self.folder / HISTORY_FILE, entry)
        self._listener(entry)

    def problem(self, message: str) -> None:
        if (message := redact_text(message)) not in self.record.problems:
            self.update(problems=(*self.record.problems, message))
            self.note("problem", message.partition("\n")[0])

    def assertion(self, message: str) -> None:
        message = redact_text(message[:_LONGEST_ASSERTION])
        self.update(assertions=(*self.record.assertions, message))
        self.note("problem", message.partition("\n")[0])

    def fault(self, step: int, **changes: Any) -> FaultRecord:
        faults = list(self.record.faults)
        faults[step - 1] = replace(faults[step - 1], **changes)
        self.update(faults=tuple(faults))
        return faults[step - 1]

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.phases[name] = round(self.phases[name] + time.monotonic() - began, 3)
