"""Daemon log lines as messages: the header taken apart, and wrapped lines joined again."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from chaos.logs import stamps
from chaos.logs.lines import Line, daemon_header

_UNHEADED = (b"Stack dump for", b"Caught signal", b"dprintf() had", b"...")
_MOST_WRAPS = 4
_WRAPPED_WIDTH = 200


@dataclass(slots=True)
class Message:
    line: int
    offset: int
    text: bytes
    """Header included."""
    header: re.Match[bytes] | None
    """Its own, or that of the last line that had one."""
    headed: bool

    def field(self, *names: str) -> bytes | None:
        header = self.header
        return next((header[name] for name in names if header[name]), None) if header else None

    @property
    def stamp(self) -> stamps.Stamp | None:
        """The daemon's own time, or else that of syslog or the container runtime."""
        if found := self.field("stamp", "relay"):
            return stamps.parse(found)
        outer = re.search(stamps.PATTERN, self.field("outer") or b"")
        return stamps.parse(outer[0]) if outer else None

    @property
    def pid(self) -> int | None:
        found = self.field("shadow", "pid", "relayed_pid") if self.headed else None
        return int(found) if found else None

    @property
    def job(self) -> str | None:
        """The job of the shadow that wrote it."""
        found = self.field("job") if self.headed else None
        return found.decode() if found and found != b"?.?" else None


class Joiner:
    def __init__(self) -> None:
        self.last: Message | None = None
        """The latest message that has a header."""
        self._held: Message | None = None
        self._next = 0
        self._width = 0

    def feed(self, lines: Iterable[Line]) -> list[Message]:
        """The messages that are complete. The last is held back, since its next line may continue it."""
        messages = [self._held] if self._held else []
        for number, offset, text in lines:
            if not (stripped := text.strip()):
                continue
            header = daemon_header(text)
            if header is None and messages and self._continues(messages[-1], number, stripped):
                messages[-1].text += b" " + stripped
            elif header is None:
                messages.append(
                    Message(number, offset, stripped, self.last.header if self.last else None, False)
                )
            else:
                self.last = Message(number, offset, text.rstrip(), header, True)
                messages.append(self.last)
            self._next, self._width = number + 1, len(text)
        self._held = messages.pop() if messages else None
        return messages

    def close(self) -> list[Message]:
        held, self._held = self._held, None
        return [held] if held else []

    def _continues(self, message: Message, number: int, text: bytes) -> bool:
        near = number == self._next and number - message.line <= _MOST_WRAPS
        # The text of an EXCEPT may hold a line break, however long its lines are.
        broken = self._width <= _WRAPPED_WIDTH or b'ERROR "' in message.text
        return message.headed and near and broken and not text.startswith(_UNHEADED)


def holding(messages: list[Message], needles: Iterable[bytes]) -> Iterator[Message]:
    """The messages that hold any of `needles`, in order. One search per needle beats one per line."""
    texts = [message.text for message in messages]
    whole = b"\n".join(texts)
    ends = list(accumulate(len(text) + 1 for text in texts))
    found = set()
    for needle in needles:
        at = whole.find(needle)
        while at >= 0:
            index = bisect_right(ends, at)
            found.add(index)
            at = whole.find(needle, ends[index])
    return (messages[index] for index in sorted(found))
