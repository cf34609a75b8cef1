"""A node's own disk, which can lose what the node hasn't synced."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Loss:
    path: str
    """On the node."""
    size: int
    kept: int | None
    """Its size after the cut. None if it was gone."""
    before: bytes | None = field(default=None, repr=False)
    """What it held, unless that was too much to keep."""


@dataclass(frozen=True)
class Cut:
    time: float
    losses: Sequence[Loss]


class Disk(Protocol):
    """Each call raises PoolError if it fails."""

    @property
    def cuts(self) -> Sequence[Cut]: ...

    def flush(self) -> None:
        """All that is there now will outlast a cut, as files from long before the jobs would."""

    def lose_unsynced(self, time: float, spared: Collection[str] = ()) -> Cut:
        """While the node is off. Files whose paths begin with one of `spared` stay as they were."""

    def untouched(self, cut: Cut, loss: Loss) -> bool:
        """Whether the file is still as that cut left it."""
