"""Reads one file with every parser at once, since its name proves nothing and it may hold several logs."""

from collections.abc import Iterable
from pathlib import Path

from chaos.logs.activity import Activity
from chaos.logs.batch import Batch, Damage
from chaos.logs.daemon import DaemonLog
from chaos.logs.dagman import DagmanLog
from chaos.logs.event_parser import EventParser
from chaos.logs.history import HistoryLog
from chaos.logs.ledger import Ledger
from chaos.logs.lines import Line, LineTooLong
from chaos.logs.messages import Joiner, Message
from chaos.logs.streams import BROKEN_UTF16, pieces
from chaos.logs.time_format import restamped
from chaos.logs.witness import Witness
from chaos.model.text import open_input


class Log:
    def __init__(self, file: str, activity: Activity | None = None) -> None:
        self.file = file
        self.activity = activity
        """Only a run's logs are read for it, since it takes time."""
        self.ledger = Ledger()
        self.daemon = DaemonLog(file)
        self.dagman = DagmanLog(file)
        self.history = HistoryLog(file)
        self.size = 0
        self.unread = ""
        """Why reading stopped before the end."""
        self._parser = EventParser()
        self._joiner = Joiner()

    def read(self, data: Iterable[bytes]) -> "Log":
        for piece in data:
            self.size += len(piece)
            for batch in self._parser.feed(piece):
                self._take(batch)
        self._take(self._parser.close())
        self._say(self._joiner.close())
        self.history.close()
        return self

    @property
    def lines(self) -> int:
        return self._parser.line - 1

    @property
    def forms(self) -> list[str]:
        return sorted(self._parser.forms)

    @property
    def recognised(self) -> bool:
        return bool(self.ledger.events or self.daemon.recognised or self.dagman.seen or self.history.gone)

    @property
    def gone(self) -> list[Witness]:
        return self.daemon.gone + self.history.gone

    @property
    def separators(self) -> bool:
        """Whether any text event ends in `...`. An excerpt may have lost them all."""
        return self._parser.separators

    @property
    def damage(self) -> list[Damage]:
        """What can't be explained if this is an event log."""
        damage = [found for found in self._parser.damage if found.kind != "unclosed" or self.separators]
        if (first := self.daemon.first) and not self.daemon.recognised:
            damage.append(Damage("stray", Line(first.line, first.offset, first.text)))
        return damage

    def _take(self, batch: Batch) -> None:
        self.ledger.add(batch.events, batch.lines)
        for line, ad in batch.ads:
            self.history.add(ad, line)
        if batch.other:
            self.history.feed(batch.other)
            self._say(self._joiner.feed(batch.other))

    def _say(self, messages: list[Message]) -> None:
        self.daemon.feed(messages)
        self.dagman.feed(messages)
        if self.activity:
            self.activity.feed(messages)


def read_file(path: Path, name: str, time_format: str | None = None, *, windows: bool = False) -> Log:
    """A file of an evidence folder. Trouble in reading it is recorded, not raised."""
    log = Log(name, Activity())
    log.daemon.windows = windows
    try:
        with open_input(path) as file:
            log.read(restamped(pieces(file), time_format) if time_format else pieces(file))
    except OSError as error:
        log.unread = error.strerror or "can't be read"
    except UnicodeError:
        log.unread = BROKEN_UTF16
    except LineTooLong as error:
        log.unread = str(error)
    return log
