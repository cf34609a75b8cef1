"""The copy of a submit file or a DAG, with the files that its jobs need."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from chaos.model.errors import InputError
from chaos.model.text import MEBIBYTE
from chaos.scenario.changes import PoolChange
from chaos.workloads.copying.needs import PATH_START, Needs
from chaos.workloads.copying.survey import survey

MOST_BYTES = 256 * MEBIBYTE
MOST_FILES = 10_000
# What DAGMan adds to a DAG's name. With one of these, it would refuse to start or skip nodes.
_DAG_RUN = re.compile(
    r"(.*)\.(dagman\.(out|log)|nodes\.log|condor\.sub|lock|metrics|rescue\d+|lib\.(out|err))"
)


def _absolute(path: Path | str) -> Path:
    return Path(os.path.abspath(path))


class NamedFiles:
    """Names are relative to the nearest folder that holds everything, so paths between files stay valid."""

    def __init__(
        self, main: Path, *, dag: bool, added: Sequence[Path] = (), outputs: Sequence[str] = ()
    ) -> None:
        """`outputs` are files that the jobs will write, named from the folder of submission."""
        self._main = _absolute(main)
        if lacking := [path for path in added if not os.path.exists(path)]:
            raise InputError(
                f"{main}: there is no file or folder {lacking[0]} to copy with it. Check the path."
            )
        self._start, self._needs = self._survey(dag, tuple(map(_absolute, added)))
        needs = self._needs
        self._outputs = {name: _absolute(self._start / name) for name in outputs}
        needs.written.update(self._outputs.values())
        self._size = 0
        self._modes: dict[Path, int] = {}
        self._folders = set(needs.folders)
        # An old result would pass for a new one. Only a job outside a DAG can need it, to change it.
        stale = set(self._outputs.values()) - (set() if dag else needs.files)
        for path in sorted({*needs.texts, *needs.files, *needs.trees, *needs.added} - stale | {self._main}):
            self._add_tree(path, ()) if path.is_dir() else self._add(path)
        # The name of a folder that is transferred has to stay, and the beginning of a path must be inside.
        starts = (value for edits in needs.edits.values() for value in edits.values() if value[0] == "/")
        inner = [*self._modes, *(needs.trees - {self._start}), *self._outputs.values()]
        holders = [*(path.parent for path in inner), *(_absolute(_split(start)[0]) for start in starts)]
        self._root = Path(os.path.commonpath([*holders, *self._folders]))

    def _survey(self, dag: bool, added: tuple[Path, ...]) -> tuple[Path, Needs]:
        """From the file's own folder, or from the current one if only that has what it needs."""
        folder = self._main.parent
        try:
            return folder, survey(self._main, folder, dag=dag, added=added)
        except InputError as error:
            if "there is no" not in str(error) or Path.cwd() not in folder.parents:
                raise
            try:
                return Path.cwd(), survey(self._main, Path.cwd(), dag=dag, added=added)
            except InputError:
                raise error from None

    def _add(self, path: Path) -> None:
        if path in self._modes:
            return
        if not os.access(path, os.R_OK) or not path.is_file():
            raise InputError(f"{self._main}: {path} can't be read. Check that it is a file, and its mode.")
        found = path.stat()
        # A program that came by way of Windows has lost its mode.
        lost = path in self._needs.programs and not found.st_mode & 0o111
        self._modes[path] = found.st_mode & 0o777 | stat.S_IRUSR | (stat.S_IXUSR if lost else 0)
        self._size += found.st_size
        if self._size > MOST_BYTES or len(self._modes) > MOST_FILES:
            raise InputError(
                f"{self._main}: the files that it names pass the limit of {MOST_BYTES // MEBIBYTE} MiB or "
                f"{MOST_FILES} files (at {path}). Test with smaller inputs."
            )

    def _add_tree(self, folder: Path, within: tuple[Path, ...]) -> None:
        if (real := folder.resolve()) in within:  # a link to a folder above
            return
        if not os.access(folder, os.R_OK | os.X_OK):
            raise InputError(f"{self._main}: {folder} can't be read. Check its mode.")
        self._folders.add(folder)
        for path in sorted(folder.iterdir()):
            if path.is_dir():
                if path.name != ".git" or any(map(path.is_relative_to, self._needs.trees)):
                    self._add_tree(path, (*within, real))
            elif path.is_file() and not self._from_an_earlier_run(path):
                self._add(path)

    def _from_an_earlier_run(self, path: Path) -> bool:
        run = _DAG_RUN.fullmatch(str(path))
        return path in self._needs.written or (run is not None and Path(run[1]) in self._needs.dags)

    def _relative(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    @property
    def main(self) -> str:
        return self._relative(self._main)

    @property
    def start(self) -> str:
        """The folder from which it is submitted."""
        return self._relative(self._start)

    @property
    def change(self) -> PoolChange:
        return PoolChange(
            wishes=tuple(sorted(self._needs.wishes)), outside=tuple(sorted(self._needs.outside))
        )

    def output(self, name: str) -> str:
        return self._relative(self._outputs[name])

    @property
    def folders(self) -> list[str]:
        holders = {*self._folders, *(path.parent for path in self._modes)}
        every = {above for folder in holders for above in (folder, *folder.parents)}
        return sorted(self._relative(folder) for folder in every if folder.is_relative_to(self._root))

    @property
    def modes(self) -> dict[str, int]:
        """Of the files and the folders. The owner can always write to a folder, to fill and remove it."""
        folders = {name: (self._root / name).stat().st_mode & 0o775 | stat.S_IRWXU for name in self.folders}
        return folders | {self._relative(path): mode for path, mode in self._modes.items()}

    @property
    def executables(self) -> list[str]:
        return sorted(self._relative(path) for path, mode in self._modes.items() if mode & stat.S_IXUSR)

    def contents(self, destination: str) -> dict[str, bytes]:
        """In descriptions, the absolute path of what is copied points at its copy."""
        return {
            self._relative(path): self._pointed(path, destination).encode()
            if path in self._needs.texts
            else path.read_bytes()
            for path in sorted(self._modes)
        }

    def _pointed(self, path: Path, destination: str) -> str:
        values = {
            passage.start + match.start(): edits[match[0]]
            for passage, edits in self._needs.edits.items()
            if passage.path == path
            for match in PATH_START.finditer(passage.text)
            if match[0] in edits
        }

        def moved(match: re.Match[str]) -> str:
            value = values.get(match.start(), match[0])
            if match.start() not in values or value[0] != "/":
                return value
            folder, rest = _split(value)
            return os.path.normpath(f"{destination}/{os.path.relpath(folder, self._root)}") + rest

        return PATH_START.sub(moved, self._needs.texts[path])

    def listing(self) -> Iterator[str]:
        """A line for each file and empty folder that travels, and for each named file that doesn't."""
        filled = {path.parent for path in (*self._modes, *self._folders)}
        for path in sorted({*self._modes, *(self._folders - filled)}):
            yield f"copy {os.path.relpath(path, self._start)}{'' if path in self._modes else '/'}"
        for name, reason in sorted(self._needs.left.items()):
            if Path(name) not in self._modes:
                shown = os.path.relpath(name, self._start) if Path(name).is_relative_to(self._start) else name
                yield f"leave {shown}: {reason}"


def _split(start: str) -> tuple[str, str]:
    """The beginning of an absolute path, as a folder and what follows it."""
    folder = start.rstrip("/") if os.path.isdir(start) else start.rpartition("/")[0]
    return folder or "/", start[len(folder) :]
