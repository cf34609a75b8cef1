"""The folder in which one pool's nightly runs are kept."""

import contextlib
import fcntl
import re
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from chaos.model.errors import InputError
from chaos.model.results import RESULT_FILE

_NAME = re.compile(r"(\d{8}-\d{6})(?:-(\d+))?")
LATEST = "latest"


class Nights:
    def __init__(self, root: Path, pool: str) -> None:
        self.folder = root / (re.sub(r"[^\w-]+", "-", pool) or "pool")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """A night that runs late mustn't lose its baseline to the next one's retention."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = (self.folder / ".lock").open("a")
        except OSError as error:
            raise InputError(
                f"{self.folder}: can't be used: {error.strerror}. Choose another --runs."
            ) from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"{self.folder}: another nightly run is using it. Wait for it to end."
                ) from None
            yield

    def runs(self) -> list[Path]:
        """The newest first. Whatever else is in the folder isn't ours."""
        found = {
            (named[1], int(named[2] or 1)): path
            for path in self.folder.iterdir()
            if (named := _NAME.fullmatch(path.name))
            and not path.is_symlink()
            and (path / RESULT_FILE).is_file()
        }
        return [found[key] for key in sorted(found, reverse=True)]

    def begin(self) -> Path:
        stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S}"
        names = (stamp if copy == 1 else f"{stamp}-{copy}" for copy in count(1))
        tonight = next(self.folder / name for name in names if not (self.folder / name).exists())
        try:
            tonight.mkdir()
            # At once, so that a night that dies doesn't leave CI with the green report of the night before.
            (self.folder / LATEST).unlink(missing_ok=True)
            (self.folder / LATEST).symlink_to(tonight.name)
        except OSError as error:
            raise InputError(
                f"{error.filename}: can't be made: {error.strerror}. Choose another --runs."
            ) from None
        return tonight

    def prune(self, tonight: Path, keep: int, *, spare: Path | None = None) -> list[Path]:
        """Returns the runs that are gone."""
        old = [path for path in self.runs() if path != tonight][keep - 1 :]
        old = [path for path in old if not (spare and spare.resolve().is_relative_to(path.resolve()))]
        for path in old:
            shutil.rmtree(path, ignore_errors=True)
        return [path for path in old if not path.exists()]
