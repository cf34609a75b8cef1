"""What has to be on the access point, gathered while the descriptions are read."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chaos.model.errors import InputError
from chaos.model.text import MEBIBYTE, read_text
from chaos.workloads.copying.passage import Passage

PATH_START = re.compile(r"""(?<![^\s,;="'(:])/[^\s,;="'$*?\[\\)]+|\$ENV\((\w+)\)""", re.IGNORECASE)
"""The literal beginning of an absolute path, or a variable that may hold a part of one."""
_TEXT_LIMIT = 64 * MEBIBYTE
# Programs and settings there are the pool's own.
_SYSTEM = re.compile(r"/(bin|sbin|lib\w*|usr|etc|dev|proc|sys|cvmfs)(/|$)")
_URL = re.compile(r"[A-Za-z][\w+.-]*://")
_AT_MATCH = re.compile(r"\$\$\(\[.*?\]\)|\$\$\([^)]*\)")


@dataclass
class Needs:
    """Paths are absolute, and on this machine."""

    added: tuple[Path, ...] = ()
    """What the user asked for. It travels even if it is a credential or lies in a folder of the system."""
    may_be_made: bool = False
    """A missing file is no error, because a script or an earlier node may make it."""
    texts: dict[Path, str] = field(default_factory=dict)
    """The files that HTCondor reads as text, without the marks that editors leave."""
    files: set[Path] = field(default_factory=set)
    programs: set[Path] = field(default_factory=set)
    trees: set[Path] = field(default_factory=set)
    """Folders that travel with all that is in them."""
    folders: set[Path] = field(default_factory=set)
    """Folders that only have to exist."""
    written: set[Path] = field(default_factory=set)
    """What a run writes, so that an earlier run may have left it."""
    dags: set[Path] = field(default_factory=set)
    left: dict[str, str] = field(default_factory=dict)
    """Files that are named and don't travel, each with the reason."""
    edits: dict[Passage, dict[str, str]] = field(default_factory=dict)
    """In each passage, the matches of `PATH_START` that lead to a copy, and what they stand for here."""
    wishes: set[str] = field(default_factory=set)
    outside: set[str] = field(default_factory=set)
    """These two are the fields of `PoolChange`."""

    def text(self, name: str, base: Path) -> Passage:
        path = self._reach(name, base)
        if path not in self.texts:
            self.texts[path] = read_text(path, limit=_TEXT_LIMIT)
        return Passage(path, 0, self.texts[path])

    def is_added(self, path: Path) -> bool:
        return any(path.is_relative_to(added) for added in self.added)

    def elsewhere(self, name: str) -> bool:
        """Whether it is a URL, or belongs to the system."""
        return bool(_URL.match(name) or (_SYSTEM.match(name) and not self.is_added(Path(name))))

    def take(self, name: str, base: Path, *, asked_by: str = "", program: bool = False) -> bool:
        """A file or a whole folder. Returns whether it travels. With `asked_by`, it has to exist."""
        if self.elsewhere(name):
            if name.startswith("/") and not name.startswith("/dev/"):
                self.left[name] = "the pool's own is used"
            return False
        # What is only known once the job has matched a slot could be anything.
        pattern = "*".join(map(glob.escape, _AT_MATCH.split(name)))
        names = glob.glob(pattern, root_dir=base) if "$$(" in name else [name]
        found = [self._reach(one, base) for one in names if os.path.exists(base / one)]
        for path in found:
            (self.trees if path.is_dir() else self.files).add(path)
        self.programs.update(found if program else ())
        if asked_by and not found:
            self.miss(name, base, asked_by)
        return bool(found)

    def miss(self, name: str, base: Path, asked_by: str, kind: str = "file") -> None:
        if name.startswith("/"):
            self.left[name] = "it isn't on this machine, so the access point must have it"
        elif self.may_be_made:
            self.left[os.path.normpath(base / name)] = "it isn't there yet, so the DAG must make it"
        else:
            raise InputError(f"{asked_by}: there is no {kind} {os.path.normpath(base / name)}. Put it there.")

    def folder(self, name: str, base: Path) -> bool:
        """Returns whether it is made on the access point."""
        if found := not self.elsewhere(name) and os.path.isdir(base / name):
            self.folders.add(self._reach(name, base))
        return found

    def output(self, name: str, base: Path) -> bool:
        """Returns whether its folder is made on the access point."""
        if self.elsewhere(name):
            return False
        self.written.add(Path(os.path.normpath(base / name)))
        return self.folder(os.path.dirname(name), base)

    def command(self, words: Iterable[str], base: Path) -> list[str]:
        """A command that runs on the access point. Returns those of its words that are files and travel."""
        found = []
        for number, word in enumerate(words):
            name = word.partition("=")[2] if word.startswith("-") else word
            if os.path.isfile(base / name) and self.take(name, base, program=number == 0):
                found.append(name)
            elif name and not name.startswith("/"):
                self.folder(name, base)
        return found

    def point(self, passage: Passage, names: Sequence[str], text: str | None = None) -> None:
        """`names` travel, and are built from `text`, which is written in the passage."""
        for match in PATH_START.finditer(passage.text if text is None else text):
            value = os.environ.get(match[1], "") if match[1] else match[0]
            if value and any(_leads_to(name, match, value) for name in names):
                self.edits.setdefault(passage, {})[match[0]] = value

    def _reach(self, name: str, base: Path) -> Path:
        """A path that climbs only works if the folders on its way exist."""
        path = base
        for part in Path(name).parts:
            if part == "..":
                self.folders.update((path, path.parent))
            path = path.parent if part == ".." else path / part
        return path


def _leads_to(name: str, match: re.Match[str], value: str) -> bool:
    if match[1]:
        return name.startswith(value) if value[0] == "/" else value in name
    rest = match.string[match.start() :]
    literal = re.split(r"[$*?\[)]", rest)[0]
    # It is the name, or its beginning: a macro or a wildcard follows, or it is all of a macro's value.
    return rest.startswith(name) or (name.startswith(literal) and (literal != rest or not match.start()))
