"""Rewrites the timestamps of a log that a site's DEBUG_TIME_FORMAT has changed, so that they can be read."""

import re
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache

from chaos.logs.lines import LINE_LIMIT

_STOCK = ("", "%m/%d/%y %H:%M:%S", "%m/%d %H:%M:%S")
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M", "%e": "%d", "%h": "%b"}


def _spelt_out(setting: str) -> str:
    return re.sub("%.", lambda found: _SHORTHANDS.get(found[0], found[0]), setting.strip().strip('"').strip())


def changed(setting: str) -> bool:
    return _spelt_out(setting) not in _STOCK


def own_format(setting: str) -> str | None:
    """The setting as strptime takes it. None if the logs can be read as they are, or name no day."""
    return _spelt_out(setting) if changed(setting) and re.search("%[djc]", _spelt_out(setting)) else None


@lru_cache(maxsize=256)
def _iso(stamp: bytes, form: str) -> bytes | None:
    dated = bool(re.search("%[Yyc]", form))
    try:
        # A leap year, so that February 29 is a day.
        parsed = time.strptime(stamp.decode() + ("" if dated else " 2000"), form + ("" if dated else " %Y"))
    except (ValueError, re.error):
        return None
    return time.strftime("%Y-%m-%d %H:%M:%S " if dated else "%m/%d %H:%M:%S ", parsed).encode()


def restamped(pieces: Iterable[bytes], form: str) -> Iterator[bytes]:
    """A line that doesn't start with such a timestamp stays as it is."""
    words = len(time.strftime(form, time.gmtime(0)).split())
    # Without a blank at the end of the setting, the message follows the last digit at once.
    last = rb"\S*?\d\d:\d\d:\d\d" if form.endswith("%S") and ":%M:" in form else rb"\S+"
    prefix = re.compile(rb"(?m)^((?:\S+ +){%d}%b) ?" % (words - 1, last))
    rest = b""
    for piece in pieces:
        whole, newline, rest = (rest + piece).rpartition(b"\n")
        yield prefix.sub(lambda found: _iso(found[1], form) or found[0], whole + newline)
        if len(rest) > LINE_LIMIT:  # no line is that long, and the parser says so
            yield rest
            rest = b""
    yield rest
