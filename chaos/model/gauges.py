"""What the daemons held in the course of a long case."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from chaos.model import stored

GAUGES_FILE = "gauges.jsonl"
UNITS = {"memory": "kB of memory", "files": "open files", "children": "children", "spool": "kB in SPOOL"}


@dataclass(frozen=True)
class Reading:
    """A line of `gauges.jsonl`."""

    time: float
    node: str
    daemon: str
    """Empty for the node's SPOOL."""
    life: str
    """Tells one process of the daemon from the next."""
    values: Mapping[str, int]


@dataclass(frozen=True, order=True)
class Series:
    gauge: str
    node: str
    daemon: str
    life: str


def load_series(folder: Path) -> dict[Series, list[tuple[float, int]]]:
    """The times and values of each."""
    found = defaultdict(list)
    for one in stored.load_lines(folder / GAUGES_FILE, Reading):
        for gauge in one.values.keys() & UNITS.keys():
            found[Series(gauge, one.node, one.daemon, one.life)].append((one.time, one.values[gauge]))
    return dict(sorted(found.items()))
