"""Takes the steps of a node's clock out of one of its logs.

After a step back the same times are written twice, so a line's place in the file says which are meant.
"""

import math
import re
import time
from collections.abc import Iterable, Iterator, Sequence

from chaos.logs import stamps
from chaos.model.case import ClockStep
from chaos.model.excuses import LOG_RESOLUTION

# A daemon's line, or an event's header.
_STAMP = re.compile(rb"(?:\d{3} \(\S+\) )?(%b|\d{10}(?:\.\d+)?)" % stamps.PATTERN)


def _ahead(steps: Sequence[ClockStep], name: str, line: int, logged: float) -> float:
    """How far the clock was ahead when it showed `logged` to that line, which is counted from 0."""
    bounds = [-math.inf, *(step.time for step in steps), math.inf]
    aheads = [0, *(step.ahead for step in steps)]
    marks = [step.lines.get(name, (0, 0)) for step in steps]
    # A line that was written during a step may be of either side.
    first, last = (sum(mark[side] <= line for mark in marks) for side in (1, 0))

    def doubt(span: int) -> tuple[float, int, float]:
        """The time decides first, since a file may have been rotated or begun anew."""
        then = logged - aheads[span]
        outside = max(0, bounds[span] - then - LOG_RESOLUTION, then - bounds[span + 1] - LOG_RESOLUTION)
        from_step = abs(then - bounds[last]) if first < last else 0
        return outside, max(0, first - span, span - last), from_step

    return aheads[min(range(len(aheads)), key=doubt)]


def unstepped(
    lines: Iterable[bytes], name: str, steps: Sequence[ClockStep], zone: float = 0
) -> Iterator[bytes]:
    """`name` is the file's in the evidence, and `zone` how far the node's logs are ahead without any step."""
    for number, line in enumerate(lines):
        found = _STAMP.match(line)
        if not found or not (stamp := stamps.parse(found[1])):
            yield line
            continue
        logged = stamp.universal(0, near=steps[0].time)
        if not (ahead := _ahead(steps, name, number, logged - (0 if stamp.utc else zone))):
            yield line
            continue
        # The procd's log and the daemons' write a date alike, and an event log in another way.
        form = "%Y-%m-%d %H:%M:%S" if found.start(1) or stamp.utc else "%m/%d/%y %H:%M:%S"
        written = time.strftime(form + "Z" * stamp.utc, time.gmtime(logged - ahead)).encode()
        yield line[: found.start(1)] + written + line[found.end(1) :]
