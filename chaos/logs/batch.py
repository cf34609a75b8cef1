"""What the event parser hands on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from chaos.logs.lines import Line

RawEvent = tuple[bytes, bytes, bytes]
"""An event in the text form, its number, and its job id as a header has it: `012.000.000`."""


@dataclass
class Damage:
    kind: str
    """`stray`, `nul`, `torn`, `unclosed` or `cut`."""
    start: Line
    before: bytes = b""
    """The event that precedes it."""
    after: bytes = b""


@dataclass
class Batch:
    events: list[RawEvent] = field(default_factory=list)
    lines: Iterable[int] = ()
    """Where each event starts."""
    other: list[Line] = field(default_factory=list)
    """The lines that belong to no event."""
    ads: list[tuple[int, dict[str, Any]]] = field(default_factory=list)
    """Job ads in XML or JSON, with their lines."""
