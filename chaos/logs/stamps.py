"""Timestamps as HTCondor, syslog and container runtimes write them."""

import calendar
import re
import time
from typing import NamedTuple

DAY = 86400
ZONE_SLACK = 14 * 3600
"""The most that a local time can differ from UTC."""

_MONTHS = b"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_LEAP_YEAR = 2000
_CLOCK = rb"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_DATE = rb"\d{4}[-/]\d\d[-/]\d\d|\d\d?/\d\d?(?:/\d\d(?:\d\d)?)?|(?:%b) {1,2}\d\d?" % b"|".join(_MONTHS)
PATTERN = rb"(?:%b)(?: {1,2}|T)%b" % (_DATE, _CLOCK)
"""Any date and time, without groups."""

_PARTS = re.compile(
    rb"(?:(\d{4})[-/](\d\d)[-/](\d\d)|(\d\d?)/(\d\d?)(?:/(\d{2,4}))?|([A-Z][a-z]{2}) +(\d\d?))(?: +|T)"
    rb"(\d\d?):(\d\d):(\d\d)(?:[.,](\d{1,9}))?(Z|[+-]\d\d:?\d\d)?"
)
_EPOCH = re.compile(rb"\d{9,10}(?:\.\d{1,9})?")


class Stamp(NamedTuple):
    year: int | None
    month: int
    seconds: float
    """Since the start of the month."""
    utc: bool = False
    """If not, it is the writer's local time."""

    @classmethod
    def of_epoch(cls, epoch: float) -> "Stamp | None":
        if not 0 < epoch < 1e10:
            return None
        year, month = time.gmtime(epoch)[:2]
        return cls(year, month, epoch - calendar.timegm((year, month, 1, 0, 0, 0)), True)

    def within(self, year: int) -> float:
        """Seconds since 1970, as if it were UTC and, if it names no year, in this one."""
        return calendar.timegm((self.year or year, self.month, 1, 0, 0, 0)) + self.seconds

    def universal(self, utc_offset: float, near: float) -> float:
        """Seconds since 1970, for a writer `utc_offset` ahead of UTC. `near` supplies a missing year."""
        year = max(time.gmtime(near).tm_year, 1971)
        local = min((self.within(year + step) for step in (0, -1, 1)), key=lambda one: abs(one - near))
        return local - (0 if self.utc else utc_offset)

    def since(self, other: "Stamp") -> float:
        """Seconds from `other` to this. A missing year is the one that brings the two closest."""
        year = self.year or other.year or _LEAP_YEAR
        if self.year is None:
            return min((self.within(year + step) - other.within(year) for step in (0, -1, 1)), key=abs)
        return min((self.within(year) - other.within(year + step) for step in (0, -1, 1)), key=abs)


def parse(text: bytes) -> Stamp | None:
    """The timestamp that `text` starts with."""
    match = _PARTS.match(text)
    if match is None:
        epoch = _EPOCH.match(text)
        return Stamp.of_epoch(float(epoch[0])) if epoch else None
    iso_year, iso_month, iso_day, us_month, us_day, us_year, name, name_day = match.groups()[:8]
    hour, minute, second, fraction, zone = match.groups()[8:]
    month = _MONTHS.index(name) + 1 if name in _MONTHS else int(iso_month or us_month or 0)
    day = int(iso_day or us_day or name_day)
    year = int(iso_year or us_year) if iso_year or us_year else None
    if year is not None and year < 100:
        year += 2000 if year < 70 else 1900
    if not (1 <= month <= 12 and 1 <= day <= 31 and 1970 <= (year or 1970) <= 9000):
        return None
    seconds: float = (day - 1) * DAY + int(hour) * 3600 + int(minute) * 60 + int(second)
    if fraction:
        seconds += float(b"0." + fraction)
    if zone and zone != b"Z":
        seconds -= (int(zone[1:3]) * 3600 + int(zone[-2:]) * 60) * (-1 if zone[:1] == b"-" else 1)
    return Stamp(year, month, seconds, bool(zone))


class Calendar:
    """Supplies missing years: the latest that isn't in the future, then one more each January."""

    def __init__(self) -> None:
        self._year = 0
        self._month = 0

    def time(self, stamp: Stamp | None) -> float | None:
        if stamp is None:
            return None
        if stamp.year:
            self._year = stamp.year
        elif not self._year:
            self._year = time.gmtime().tm_year
            self._year -= stamp.within(self._year) > time.time() + DAY
        elif abs(stamp.month - self._month) > 6:
            self._year += 1 if stamp.month < self._month else -1
        self._year = min(max(self._year, 1970), 9000)
        self._month = stamp.month
        return stamp.within(self._year)
