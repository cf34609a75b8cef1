"""The events of a job event log in text, XML or JSON, from a file or as it grows."""

from collections.abc import Iterable
from pathlib import Path

from chaos.logs import stamps
from chaos.logs.batch import Batch
from chaos.logs.event_parser import HEADER, EventParser
from chaos.logs.lines import LineTooLong, text_of
from chaos.logs.streams import pieces
from chaos.model.errors import InputError
from chaos.model.events import Event


class EventFeed:
    """Takes a log in pieces of any size, and skips whatever in it isn't an event."""

    def __init__(self) -> None:
        self._parser = EventParser()
        self._calendar = stamps.Calendar()

    def feed(self, data: bytes) -> list[Event]:
        """The events that `data` completes."""
        return [event for batch in self._parser.feed(data) for event in self._events(batch)]

    def close(self) -> list[Event]:
        """The last event, if the log ends after its header but before its `...`."""
        return self._events(self._parser.close())

    def _events(self, batch: Batch) -> list[Event]:
        events = []
        for (raw, _, _), line in zip(batch.events, batch.lines, strict=True):
            if header := HEADER.match(raw.replace(b"\n", b" ", 1)):
                code, cluster, proc, subproc = map(int, header.groups()[:4])
                stamp = stamps.parse(header[5])
                time, utc = self._calendar.time(stamp), bool(stamp and stamp.utc)
                text = text_of(raw[header.end(5) :].removesuffix(b"...\n")).removeprefix(" ").rstrip("\n")
                events.append(Event(code, cluster, proc, subproc, time, text, line, utc))
        return events


def read_events(path: Path) -> Iterable[Event]:
    feed = EventFeed()
    try:
        with path.open("rb") as file:
            for piece in pieces(file):
                yield from feed.feed(piece)
        yield from feed.close()
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}. Check the path.") from None
    except LineTooLong as error:
        raise InputError(f"{path}: {error}. Is it an event log?") from None
