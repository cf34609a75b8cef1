"""Promises: what an experiment holds the pool to, beyond the checks that always apply."""

from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath

from chaos.model.case import Promise
from chaos.scenario import values

__all__ = ["NO_RERUN", "ONLY_VICTIMS_RERUN", "RECONNECT", "leaves_nothing_in", "recovers_within"]

NO_RERUN, RECONNECT, ONLY_VICTIMS_RERUN = Promise.NO_RERUN, Promise.RECONNECT, Promise.ONLY_VICTIMS_RERUN


@dataclass(frozen=True)
class recovers_within:
    """Within so many pool seconds of each fault, it is over and each job that it hit is at work again."""

    seconds: float

    def __post_init__(self) -> None:
        values.seconds("the limit of recovers_within()", self.seconds)

    def __str__(self) -> str:
        return f"recovers within {self.seconds:g} s"


@dataclass(frozen=True)
class leaves_nothing_in:
    """At the end, this folder holds nothing new, at any depth and on any node."""

    folder: str

    def __post_init__(self) -> None:
        folder = str(self.folder) if isinstance(self.folder, PurePosixPath | PureWindowsPath) else self.folder
        values.text("the folder of leaves_nothing_in()", folder)
        if "\0" in folder or not (folder.startswith("/") or PureWindowsPath(folder).is_absolute()):
            values.refuse("the folder of leaves_nothing_in()", 'a whole path, such as "/scratch"', folder)
        object.__setattr__(self, "folder", folder.rstrip("/") or "/")

    def __str__(self) -> str:
        return f"leaves nothing in {self.folder}"


AnyPromise = Promise | recovers_within | leaves_nothing_in
