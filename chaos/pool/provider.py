"""All that the rest of the harness may ask of whoever provides a pool's nodes."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from chaos.pool.live import Pool
from chaos.pool.release import Release
from chaos.pool.standing import StandingPool
from chaos.scenario.changes import PoolChange

Progress = Callable[[str], None]
Line = tuple[bool, str]
"""Whether it is well, and what was found."""


@dataclass(frozen=True)
class KeptPool:
    """One that `up` or `--keep` left running."""

    provider: "type[Provider]"
    tag: str
    pool: str
    shells: tuple[str, ...] = ()
    """The nodes on which a shell can be opened."""

    def is_called(self, name: str) -> bool:
        return name in (self.tag, self.pool) or Path(name).stem == self.pool


class Provider(Protocol):
    """Made from a pool file without touching anything.

    The class methods need no pool file: they go by what earlier runs left on this machine. Whatever removes
    something returns what is still there.
    """

    shared: bool
    """Its machines were there before the harness, so the user is asked first."""
    remote: bool = False
    """Its pools don't use this machine's cores, so the harness may, with a process for each case."""

    @abstractmethod
    def wake(self) -> None:
        """Starts the service that it works through, if it has one."""

    @abstractmethod
    def prepare(self) -> None:
        """Does once what all cases share, such as building the image. Bad input raises here."""

    def why_no_jumps(self) -> str | None:
        """What keeps its pools from having a clock that jumps."""
        return "only containers on this machine itself have such a clock"

    @abstractmethod
    def terms(self) -> list[str]:
        """What a run may do to machines that aren't the harness's own."""

    @abstractmethod
    def side_by_side(self, wanted: int | None) -> int:
        """How many cases run at once, given --jobs."""

    @abstractmethod
    def pool(self, tag: str, change: PoolChange, *, keep: bool = False) -> Pool:
        """A pool for one case. Raises Unsupported if the change can't be made."""

    @abstractmethod
    def release(self) -> Release | None:
        """What `Pool.replace` needs to make a node one of this pool file's. None if it makes no nodes."""

    @abstractmethod
    def doctor(self) -> Iterator[Line]:
        """Whether a pool could be run now. Changes nothing."""

    @abstractmethod
    def standing(self) -> StandingPool:
        """The pool that is up already, to be looked at. Raises InputError if there is no one such pool."""

    @abstractmethod
    def heal_pool(self, dead_run: str | None) -> list[str]:
        """Heals this pool alone. `dead_run` is a run from another machine, whose journal is lost."""

    @classmethod
    @abstractmethod
    def kept(cls) -> list[KeptPool]: ...

    @classmethod
    @abstractmethod
    def shell(cls, tag: str, node: str, command: Sequence[str], *, root: bool, terminal: bool) -> list[str]:
        """The command line that runs `command`, or else a shell, on one of `KeptPool.shells`."""

    @classmethod
    @abstractmethod
    def down(cls, tag: str, progress: Progress) -> list[str]:
        """Removes a kept pool."""

    @classmethod
    @abstractmethod
    def heal(cls, progress: Progress) -> list[str]:
        """Undoes and removes what dead harnesses left. Live and kept pools are spared."""
