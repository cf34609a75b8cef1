"""Copies runs out of archives, since evidence is judged from a folder."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from chaos.logs.sources import Source, sources
from chaos.logs.streams import PIECE
from chaos.model.errors import InputError


@contextlib.contextmanager
def on_disk(runs: Sequence[str]) -> Iterator[Mapping[str, Path]]:
    """A folder for each of `runs`, whose paths may lead into archives. Copies go with the block."""
    folders = {run: Path(run) for run in runs}
    packed = {Path(os.path.abspath(run)): run for run in runs if not os.path.isdir(run)}
    if not packed:
        yield folders
        return
    archives = {_archive(run) for run in packed.values()}
    with tempfile.TemporaryDirectory(prefix="htcondor-chaos-") as scratch:
        folders |= {run: Path(scratch, str(number)) for number, run in enumerate(packed.values())}

        def copy_of(name: str) -> Path | None:
            path = Path(os.path.abspath(name))  # which also takes out each `..`
            run = next((parent for parent in path.parents if parent in packed), None)
            return run and folders[packed[run]] / path.relative_to(run)

        for source in sources(sorted(archives), as_it_is=lambda name: copy_of(name) is not None):
            if isinstance(source, Source) and (copy := copy_of(source.name)):
                _write(source, copy)
        yield folders


def _archive(run: str) -> str:
    for path in (Path(run), *Path(run).parents):
        if os.path.isfile(path):
            return str(path)
    raise InputError(f"{run}: is a run, which can't be judged from a pipe. Give its archive as a file.")


def _write(source: Source, copy: Path) -> None:
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as file:
            file.writelines(iter(lambda: source.read(PIECE), b""))
    except (FileExistsError, IsADirectoryError, NotADirectoryError, ValueError):
        raise InputError(f"{source.name}: can't be unpacked under that name. Use an intact copy.") from None
