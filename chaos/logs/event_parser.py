"""Splits a stream of bytes into events and other lines, and accounts for every byte.

Runs of well-formed text events are taken by one regular expression. Anything else is read line by line.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, islice, repeat
from operator import itemgetter

from chaos.logs import event_ads, stamps
from chaos.logs.batch import Batch, Damage, RawEvent
from chaos.logs.lines import LINE_LIMIT, Line, LineTooLong, bare, daemon_header

HEADER = re.compile(rb"(\d{3}) \((-?\d{1,10})\.(-?\d{1,10})\.(-?\d{1,10})\) +(%b)(?: |$)" % stamps.PATTERN)

# Sets are quicker than \d here. The last alternative swallows what follows a flaw, and gives empty groups.
_WHOLE = re.compile(
    rb"(([0-9]{3}) \((%(id)b\.%(id)b\.%(id)b)\) (?:[0-9]{4}-[0-9][0-9]-|[0-9][0-9]/)[0-9][0-9][ T]"
    rb"[0-9][0-9]:[0-9][0-9]:[0-9][0-9](?: |Z |\.[0-9]{3}Z? ).*+\n"
    rb"(?:\t.*+\n| .*+\n|\n|[A-Za-z_]\w*+ = .*+\n)*+\.\.\.\n)|(?s:.++)" % {b"id": rb"[-0-9][0-9]{2,9}+"}
)
_HEADER_HINT = re.compile(rb"\) [0-9][0-9/]")
_HEADER_REMNANT = re.compile(rb"0\) %b " % stamps.PATTERN)
_NULS = re.compile(rb"\0+")
_BODY = re.compile(
    rb"(?:\[ )?\w+ = |\([01]\) |Usr \d|[\d.]+ +- +[A-Z]|DAG Node: |Code \d+ Subcode|SlotName: "
    rb"|Job terminated (?:of|by) |Partitionable Resources|[A-Z]\w+(?: \(\w+\))? +: "
)
_FREE_TEXT = {b"002", b"004", b"007", b"008", b"009", b"012", b"021", b"022", b"024", b"028"}
_FRAME = re.compile(rb"<\?xml .*|<!DOCTYPE .*|</?(?:classads|eventlog)>|[\[\],]")
_XML_START = re.compile(rb'(?<!">)<c>')
_MAIL_WIDTHS = range(60, 101)
_ELLIPSIS = (b"...", "\N{HORIZONTAL ELLIPSIS}".encode())
_KEPT = 1000


class EventParser:
    def __init__(self) -> None:
        self.forms: set[str] = set()
        self.damage: list[Damage] = []
        """The first thousand places that would be damage if the file is an event log."""
        self.separators = False
        self.line = 1
        self._offset = 0
        self._tail = b""
        self._form = ""
        self._open: list[Line] = []
        self._size = 0
        self._depth = 0
        self._previous = b""
        self._hole_end = -1
        self._last_stray = -1
        self._last_stamped = -1
        self._batch = Batch()
        self._starts: list[int] = []

    def feed(self, data: bytes) -> Iterator[Batch]:
        data = self._tail + data
        end = data.rfind(b"\n") + 1
        separator = b"\n...\r\n" if data.endswith(b"\r\n", 0, end) else b"\n...\n"
        first, last = (found + len(separator) for found in (data.find(separator), data.rfind(separator)))
        if first < last:
            yield self._slowly(data[:first])
            yield self._quickly(data[first:last]) or self._slowly(data[first:last])
            yield self._slowly(data[last:end])
        else:
            yield self._slowly(data[:end])
        self._tail = data[end:]
        if len(self._tail) > LINE_LIMIT:
            # A hole in a file is no line, however long it is.
            hole = self._tail.rfind(b"\0") + 1
            self._take_holes(self._tail[:hole])
            self._tail = self._tail[hole:]
            self._measure(self._tail)

    def close(self) -> Batch:
        """Takes the end of the input: an event that is still open was cut short."""
        tail, self._tail = self._tail, b""
        if tail:
            self._take(tail)
        self._abandon("cut" if self.separators or tail else "unclosed")
        return self._slowly(b"")

    def _quickly(self, data: bytes) -> Batch | None:
        text = data.replace(b"\r\n", b"\n") if b"\r" in data else data
        if self._open or b"\0" in text or len(text) > LINE_LIMIT:
            return None
        events = _WHOLE.findall(text)
        if not events[-1][0] or len(_HEADER_HINT.findall(text)) != len(events):
            return None
        lines = list(accumulate(map(bytes.count, map(itemgetter(0), events), repeat(10)), initial=self.line))
        self.line = lines.pop()
        self._offset += len(data)
        self._saw(events[0][0])
        self._previous = events[-1][0]
        self.forms.add("text")
        return Batch(events, lines)

    def _slowly(self, data: bytes) -> Batch:
        for line in data.split(b"\n")[:-1]:
            self._take(line)
        batch, self._batch = self._batch, Batch()
        batch.lines, self._starts = self._starts, []
        return batch

    def _measure(self, line: bytes) -> None:
        if len(line) > LINE_LIMIT:
            raise LineTooLong(f"line {self.line} is longer than the limit of {LINE_LIMIT >> 20} MiB")

    def _take(self, raw: bytes) -> None:
        if hole := raw.rfind(b"\0") + 1:
            self._take_holes(raw[:hole])
        self._classify(Line(self.line, self._offset, bare(raw[hole:])))
        self.line += 1
        self._offset += len(raw) - hole + 1

    def _take_holes(self, raw: bytes) -> None:
        """Part of a line, up to its last NUL."""
        start = 0
        for run in _NULS.finditer(raw):
            if self._offset + run.start() != self._hole_end:
                self._classify(Line(self.line, self._offset + start, bare(raw[start : run.start()])))
                self._abandon("")
                self._mark("nul", Line(self.line, self._offset + run.start(), b""))
            start = run.end()
            self._hole_end = self._offset + start
        self._offset += len(raw)

    def _classify(self, line: Line) -> None:
        text = line.text
        self._measure(text)
        if _HEADER_HINT.search(text) and (header := HEADER.search(text)):
            self._start_text(line, header.start())
        elif self._form == "text" and self._continue_text(line):
            pass
        elif b"<c>" in text and (start := _XML_START.search(text)) and text[: start.start()][:1] != b"\t":
            self._start_xml(line, start.start())
        elif text[:1] == b"{" and (text.rstrip() == b"{" or text[1:].lstrip().startswith(b'"')):
            self._abandon("torn")
            self._form = "JSON"
            self._continue_ad(line)
        elif self._form:
            self._continue_ad(line)
        else:
            self._other(line)

    def _start_text(self, line: Line, start: int) -> None:
        torn = bool(line.text[:start].strip())
        if torn and not self._form:
            self._other(line._replace(text=line.text[:start]))
        self._abandon("torn" if torn else "unclosed")
        self._form = "text"
        self._open = [Line(line.number, line.offset + start, line.text[start:])]
        for _ in range(_KEPT):
            # Several short writes in a row leave their headers on one line.
            text = self._open[0].text
            if not (header := HEADER.search(text, 20)):
                break
            self._open[0] = self._open[0]._replace(text=text[: header.start()])
            self._abandon("torn")
            start += header.start()
            self._form, self._open = "text", [Line(line.number, line.offset + start, text[header.start() :])]

    def _continue_text(self, line: Line) -> bool:
        text, last = line.text, self._open[-1].text
        if text.strip() in _ELLIPSIS:
            self.separators = True
            self._abandon("")
            return True
        if text[:1] == b" " and (header := daemon_header(text)) and header["stamp"]:
            self._abandon("unclosed")
            return False
        if text[:1] not in b" \t":
            wrapped = len(last) < _MAIL_WIDTHS.stop and (
                len(last.expandtabs()) + len(text.split(b" ", 1)[0]) >= _MAIL_WIDTHS.start
            )
            free = self._open[0].text[:3] in _FREE_TEXT and last and text[:1] not in b"{<"
            if not (wrapped or free or _BODY.match(text)) or self._starts_something(text):
                self._abandon("unclosed")
                return False
        if _HEADER_REMNANT.search(text):
            self._mark("torn", self._open[0])
        self._keep(line)
        return True

    @staticmethod
    def _starts_something(text: bytes) -> bool:
        return bool(daemon_header(text)) or text.startswith((b"...", b"<c>", b"{"))

    def _start_xml(self, line: Line, start: int) -> None:
        if line.text[:start].strip() and not self._form:
            self._other(line._replace(text=line.text[:start]))
        self._abandon("torn")
        self._form, self._depth = "XML", 0
        self._continue_ad(line._replace(text=line.text[start:]))

    def _keep(self, line: Line) -> None:
        self._open.append(line)
        self._size += len(line.text) + 1
        if self._size > LINE_LIMIT:
            self._abandon("unclosed")

    def _continue_ad(self, line: Line) -> None:
        text = line.text.rstrip(b" ,")
        if self._form == "XML":
            self._depth += text.count(b"<c>") - text.count(b"</c>")
            ended = self._depth <= 0
        else:
            ended = text == b"}" or (not self._open and text.endswith(b"}"))
        self._keep(line)
        if ended and self._open:
            self._end_ad()

    def _end_ad(self) -> None:
        data, first = b"\n".join(line.text for line in self._open), self._open[0]
        ad = event_ads.from_xml(data) if self._form == "XML" else event_ads.from_json(data)
        if not ad and self._form == "JSON":
            # The event that was appended to a torn one may still be whole.
            starts = [found.start() for found in islice(re.finditer(rb"\{\n", data), 1, 6)]
            ad = next(filter(None, (event_ads.from_json(data[start:]) for start in starts)), {})
            if ad:
                self._mark("torn", first)
        if self._form == "XML" and data.count(b'<a n="EventTypeNumber"') > 1:
            self._mark("torn", first)
        if event := event_ads.as_text(ad):
            self._emit(event, first)
        elif "ClusterId" in ad and "JobStatus" in ad:
            self._batch.ads.append((first.number, ad))
        elif "stream" in ad and isinstance(ad.get("log"), str):
            # A container engine's json-file driver wraps each line in an object.
            self._other(first._replace(text=ad["log"].rstrip().replace("\n", " ").encode(errors="replace")))
        else:
            self._abandon("stray")
        self._form, self._open, self._size = "", [], 0

    def _abandon(self, kind: str) -> None:
        """Ends the open event. One in the text form still counts, since its header is whole."""
        lines = self._open
        if self._form == "text" and (header := HEADER.match(lines[0].text)):
            job = b"%03d.%03d.%03d" % (int(header[2]), int(header[3]), int(header[4]))
            self._emit((b"".join(line.text + b"\n" for line in lines), header[1], job), lines[0])
        elif self._form:
            self._batch.other += lines
            kind = "torn" if kind == "unclosed" else kind
        if lines and kind:
            self._mark(kind, lines[0])
        self._form, self._open, self._size = "", [], 0

    def _emit(self, event: RawEvent, start: Line) -> None:
        self.forms.add(self._form)
        self._batch.events.append(event)
        self._starts.append(start.number)
        self._saw(event[0])

    def _saw(self, event: bytes) -> None:
        self._previous = event
        for damage in reversed(self.damage):
            if damage.after:
                break
            damage.after = event[:80]

    def _other(self, line: Line) -> None:
        self._batch.other.append(line)
        text = line.text.strip()
        if not text or _FRAME.fullmatch(text):
            self._last_stray += self._last_stray == line.number - 1
        elif text == b"...":
            # After a line that starts with a time, it may close an event that lost its number and id.
            if self._last_stamped == line.number - 1:
                self._mark("stray", line)
            self._last_stray += self._last_stray == line.number - 1
        elif self._last_stamped == line.number - 1 or daemon_header(line.text):
            self._last_stamped = line.number
        else:
            if self._last_stray != line.number - 1:
                self._mark("stray", line)
            self._last_stray = line.number

    def _mark(self, kind: str, line: Line) -> None:
        # A log without separators must not use up the room for real damage.
        if len(self.damage) < (_KEPT // 2 if kind == "unclosed" else _KEPT):
            self.damage.append(Damage(kind, line._replace(text=line.text[:1000]), self._previous[:80]))
