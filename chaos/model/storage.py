"""The part of a case's record that is about files: outputs, and what power cuts lost."""

from dataclasses import dataclass
from enum import StrEnum


class Use(StrEnum):
    OUTPUT = "output"
    """A job or a DAG's script wrote it."""
    EVENT_LOG = "event_log"
    LOG = "log"
    OTHER = "other"


@dataclass(frozen=True)
class LostWrites:
    path: str
    """On the node."""
    size: int
    kept: int | None
    """Its size after the cut. None if it was gone."""
    file: str = ""
    """Its name in the evidence, if it is in a workload's folder. A log's copy has all that was lost."""
    use: Use = Use.OTHER
    lasting: bool = False
    """Nothing wrote to it again."""


@dataclass(frozen=True)
class PowerCut:
    node: str
    time: float
    lost: tuple[LostWrites, ...] = ()


@dataclass(frozen=True)
class Output:
    """A whole output file of one of the harness's own jobs."""

    size: int
    padding: int
    """How many of its first bytes are as the job wrote them."""
