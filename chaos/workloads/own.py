"""A user's own submit file or DAG. It has no gate and no token."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from chaos.condor.classads import quote
from chaos.workloads.base import Bundle, Site, Workload
from chaos.workloads.named_files import NamedFiles


@dataclass(frozen=True)
class _OwnFile(Workload):
    path: str
    named: NamedFiles = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "named", NamedFiles(Path(self.path), dag=self.kind == "dag"))

    def __str__(self) -> str:
        return str(self.path)

    def _bundle(self, site: Site, event_log: str, append: list[str]) -> Bundle:
        named = self.named
        return Bundle(
            named.contents(site.folder), named.main, event_log, named.executables, named.folders, append
        )


@dataclass(frozen=True)
class SubmitFile(_OwnFile):
    kind: ClassVar[str] = "submit"

    def bundle(self, site: Site) -> Bundle:
        log = "chaos-events.log"
        append = [f"log = {posixpath.join(site.folder, log)}", f"My.ChaosTag = {quote(site.tag)}"]
        return self._bundle(site, log, append)


@dataclass(frozen=True)
class DagFile(_OwnFile):
    kind: ClassVar[str] = "dag"

    def bundle(self, site: Site) -> Bundle:
        return self._bundle(site, f"{self.named.main}.dagman.log", [])
