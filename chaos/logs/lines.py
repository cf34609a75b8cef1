"""Lines of a log: their limit, their decoding, and what mail and containers put in front of them."""

import codecs
import re
from typing import NamedTuple

from chaos.logs import stamps
from chaos.model.errors import InputError
from chaos.model.text import MEBIBYTE, characters

LINE_LIMIT = MEBIBYTE
text_of = characters

_QUOTE = re.compile(rb"(?: {0,2}>)+ ?")
_CONTAINER = (
    rb"(?:\[[\w./-]{1,200}\] |[\w.-]{1,100} +\| |"  # kubectl --prefix, Compose
    rb"[A-Za-z./][\w./-]{2,200}:(?:\d{1,9}:)?(?=\d\d?/))?"  # grep
    rb"(?:\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:\d\d) (?:std(?:out|err) [FP] )?)?"  # --timestamps, CRI
)
_DAEMON_HEADER = re.compile(
    rb" {0,8}(?:<\d{1,3}>)?(?P<outer>%(container)b)"
    rb"(?:(?:(?P<relay>%(stamp)b) (?:[\w.-]{1,255} )?)?"
    rb"(?P<program>[\w./-]{1,100})\[(?P<relayed_pid>\d{1,10})\]: )?"
    rb"(?:\[?(?P<stamp>%(stamp)b|\d{10}(?:\.\d{3})?(?= ))\]?(?: :)?(?: +|$))?"
    rb"(?P<tags>(?:\((?:fd:\d+|pid:(?P<pid>\d{1,10})|[tc]id:\d+|bt:\w+:\d+|D_[\w:|]+)\) )*)"
    rb"(?:\((?P<job>\d{1,10}\.\d{1,10}|\?\.\?)\) \((?P<shadow>\d{1,10})(?:>\d+)?\): ?)?"
    % {b"container": _CONTAINER, b"stamp": stamps.PATTERN}
)


class LineTooLong(InputError):
    pass


class Line(NamedTuple):
    number: int
    offset: int
    text: bytes


def bare(line: bytes) -> bytes:
    """Without line end, byte order mark and mail quoting."""
    line = line.rstrip(b"\r\x1a").removeprefix(codecs.BOM_UTF8)
    if b">" in line[:3] and (quote := _QUOTE.match(line)):
        line = line[quote.end() :]
    return line.replace(b"\xc2\xa0", b" ")


def daemon_header(line: bytes) -> re.Match[bytes] | None:
    """Everything before a daemon's message, if that includes a time or the daemon's name."""
    match = _DAEMON_HEADER.match(line)
    if match and (match["stamp"] or match["program"] or match["outer"] or match["tags"] or match["job"]):
        return match
    return None
