"""A user's own submit file or DAG. It has no gate and no token."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import ClassVar

from chaos.condor.classads import quote
from chaos.model.errors import InputError
from chaos.scenario import values
from chaos.scenario.changes import PoolChange
from chaos.workloads.base import Bundle, Site, Workload
from chaos.workloads.copying.named_files import NamedFiles

_experiment_folder: ContextVar[Path] = ContextVar("experiment_folder", default=Path())


@contextlib.contextmanager
def paths_relative_to(folder: Path) -> Iterator[None]:
    """Meanwhile, a workload looks for its files there before it looks in the current folder."""
    before = _experiment_folder.set(folder)
    try:
        yield
    finally:
        _experiment_folder.reset(before)


def _located(key: str, path: object) -> str:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or not name or "\0" in name:
        values.refuse(key, "a path", name)
    beside = _experiment_folder.get() / name
    return name if beside == Path(name) or (os.path.exists(name) and not beside.exists()) else str(beside)


@dataclass(frozen=True)
class _OwnFile(Workload):
    path: str
    _: KW_ONLY
    copy: Sequence[str] = ()
    """More files and whole folders to take along, such as those that a script opens."""
    outputs: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Files that the jobs must return, each with a regular expression that is sought in its last 16 KiB."""
    shared: bool = False
    """Run them on a shared file system. `should_transfer_files = no` in a submit file asks for it too."""
    named: NamedFiles = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        copy = self.copy if isinstance(self.copy, list | tuple) else [self.copy]
        object.__setattr__(self, "path", _located("the workload's file", self.path))
        object.__setattr__(self, "copy", tuple(_located("a file to copy", path) for path in copy))
        self._check_outputs()
        values.flag("shared", self.shared)
        added = [Path(path) for path in self.copy]
        named = NamedFiles(Path(self.path), dag=self.kind == "dag", added=added, outputs=list(self.outputs))
        object.__setattr__(self, "named", named)

    def _check_outputs(self) -> None:
        if not isinstance(self.outputs, Mapping):
            values.refuse("outputs", "a dict of file names and regular expressions", self.outputs)
        for name, pattern in self.outputs.items():
            values.text("the name of an output", name)
            values.text(f"the pattern of the output {name}", pattern)
            if not os.path.basename(os.path.normpath(name)).strip("."):
                values.refuse("the name of an output", "a file's", name)
            try:
                re.compile(pattern.encode())
            except re.error as error:
                raise InputError(f"output {name}: {pattern!r} is no regular expression: {error}.") from None

    def __str__(self) -> str:
        return str(self.path)

    def change(self) -> PoolChange:
        return self.named.change | PoolChange(wishes=("shared_file_system",) if self.shared else ())

    def details(self) -> Sequence[str]:
        expected = (f"expect {name}" + (f" to match {p}" if p else "") for name, p in self.outputs.items())
        return [*self.named.listing(), *expected]

    def _bundle(self, site: Site, event_log: str, append: list[str]) -> Bundle:
        named = self.named
        return Bundle(
            named.contents(site.folder),
            named.main,
            event_log,
            named.executables,
            named.folders,
            append,
            start=named.start,
            modes=named.modes,
            outputs={named.output(name): pattern for name, pattern in self.outputs.items()},
        )


@dataclass(frozen=True)
class SubmitFile(_OwnFile):
    """A submit file of your own. In an experiment, paths are relative to the experiment's file."""

    kind: ClassVar[str] = "submit"

    def bundle(self, site: Site) -> Bundle:
        log = "chaos-events.log"
        append = [f"log = {posixpath.join(site.folder, log)}", f"My.ChaosTag = {quote(site.tag)}"]
        return self._bundle(site, log, append)


@dataclass(frozen=True)
class DagFile(_OwnFile):
    """A DAG of your own. In an experiment, paths are relative to the experiment's file."""

    kind: ClassVar[str] = "dag"

    def bundle(self, site: Site) -> Bundle:
        return self._bundle(site, f"{self.named.main}.dagman.log", [])


def own_workloads(
    submits: Sequence[str], dags: Sequence[str], copy: Sequence[str] = (), expected: Sequence[str] = ()
) -> list[SubmitFile | DagFile]:
    """From `--submit`, `--dag`, `--copy` and `--expect`. The last two apply to each of the files."""
    for option, names in (("--submit", submits), ("--dag", dags), ("--copy", copy), ("--expect", expected)):
        if "" in names:
            raise InputError(f"{option} is empty. Give it the path of a file.")
    if (copy or expected) and not (submits or dags):
        raise InputError("--copy and --expect are about your own jobs. Add --submit or --dag.")
    outputs = {name: pattern for name, _, pattern in (text.partition("=") for text in expected)}
    if len(outputs) < len(set(expected)):
        raise InputError("--expect names a file twice. Give each file one pattern.")
    return [
        *(SubmitFile(path, copy=tuple(copy), outputs=outputs) for path in dict.fromkeys(submits)),
        *(DagFile(path, copy=tuple(copy), outputs=outputs) for path in dict.fromkeys(dags)),
    ]
