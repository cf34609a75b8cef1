"""No daemon grows steadily under a steady stream of jobs.

Work comes and goes, and a leak stays. So it is the floor of each gauge that counts: its least value in
each of a few stretches of time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chaos.checks import codes
from chaos.checks.rules.identity import identity
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.gauges import UNITS, Series, load_series

_STRETCHES = 8
_WARMING = 2
"""The first stretches are left out, since caches fill then."""
_LEAST_READINGS = 3 * _STRETCHES
_LEAST_PART = 1 / 3
"""Of the whole time, for which one process of a daemon has to be seen."""
_LEAST_RISE = {"memory": 2048, "files": 5, "children": 5, "spool": 64}
_WATCHED = ("master", "collector", "negotiator", "schedd", "startd")


@dataclass(frozen=True)
class Rise:
    first: int
    last: int
    hours: float


def steady_rise(points: Sequence[tuple[float, int]]) -> Rise | None:
    """If the floor never falls, and rises in most stretches. One step up, or a rise that ends, is no leak."""
    size = len(points) / _STRETCHES
    stretches = [points[round(n * size) : round((n + 1) * size)] for n in range(_WARMING, _STRETCHES)]
    floors = [min(value for _, value in stretch) for stretch in stretches]
    steps = [later - earlier for earlier, later in pairwise(floors)]
    if min(steps) < 0 or sum(step > 0 for step in steps) <= len(steps) / 2 or not any(steps[-2:]):
        return None
    return Rise(floors[0], floors[-1], (stretches[-1][0][0] - stretches[0][0][0]) / 3600)


def _grew(series: Series, rise: Rise) -> Finding:
    code = codes.STEADY_GROWTH if rise.last - rise.first >= _LEAST_RISE[series.gauge] else codes.SLIGHT_GROWTH
    summary = (
        f"the {series.daemon or 'node'} went steadily from {rise.first} to {rise.last} {UNITS[series.gauge]} "
        f"in {rise.hours:.1f} hours."
    )
    daemon = series.daemon or None
    return code(
        summary, node=series.node, daemon=daemon, identity=identity(code.signature, daemon, series.gauge)
    )


def check(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.case.span:
        return
    judged = {
        series: points
        for series, points in load_series(evidence.folder).items()
        if len(points) >= _LEAST_READINGS and points[-1][0] - points[0][0] >= _LEAST_PART * evidence.case.span
    }
    for series, points in judged.items():
        if rise := steady_rise(points):
            yield _grew(series, rise)
    for node, state in evidence.before.nodes.items() if evidence.before else ():
        ran = {process.name.removeprefix("condor_") for process in state.processes or ()}
        seen = {series.daemon for series in judged if series.node == node}
        if unseen := [name for name in _WATCHED if name in ran - seen] + ["SPOOL"] * ("" not in seen):
            summary = f"too few readings of one life of the {', '.join(unseen)} to tell whether it grows."
            yield codes.GROWTH_UNKNOWN(summary, node=node)
