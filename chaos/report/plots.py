"""The gauges of a long case, as lines for the page to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from chaos.checks import codes
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.gauges import UNITS, load_series

WIDTH, HEIGHT = 240, 48
"""As parts.html draws them."""


@dataclass(frozen=True)
class Plot:
    """Its height runs from 0 to the greatest value."""

    title: str
    hours: float
    lines: Sequence[str]
    """The points of each life of the daemon, as SVG writes them."""
    grew: bool


def plots_of(evidence: Evidence, findings: Sequence[Finding]) -> list[Plot]:
    """Those that grew come first."""
    series = load_series(evidence.folder)
    times = [time for points in series.values() for time, _ in points] or [0]
    start, seconds = min(times), max(times) - min(times) or 1
    grown = {
        (found.identity.rpartition(": ")[2], found.node, found.daemon or "")
        for found in findings
        if found.signature == codes.STEADY_GROWTH.signature
    }
    plots = []
    for key, group in groupby(series, key=lambda one: (one.gauge, one.node, one.daemon)):
        lives = [series[one] for one in group]
        if (most := max(value for points in lives for _, value in points)) and max(map(len, lives)) > 1:
            lines = [
                " ".join(
                    f"{(t - start) / seconds * WIDTH:.1f},{HEIGHT - v / most * HEIGHT:.1f}" for t, v in points
                )
                for points in lives
            ]
            title = f"{key[1]} {key[2]}".strip() + f": up to {most} {UNITS[key[0]]}"
            plots.append(Plot(title, seconds / 3600, lines, key in grown))
    return sorted(plots, key=lambda plot: not plot.grew)
