"""Finds the files that a submit file or a DAG names, so that they can travel to the access point.

Only HTCondor can expand every macro, so this errs on the generous side: any word that is the path of a file
counts, and a macro inside a path matches anything.
"""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from chaos.model.errors import InputError
from chaos.model.text import MEBIBYTE, read_text

MOST_BYTES = 256 * MEBIBYTE
MOST_FILES = 10_000
_TEXT_LIMIT = 64 * MEBIBYTE
# Programs and settings there are the pool's own.
_SYSTEM = re.compile(r"/(bin|sbin|lib\w*|usr|etc|dev|proc|sys|cvmfs)(/|$)")
_MACRO = re.compile(r"\$+\w*\([^)]*\)")
_WORD = re.compile(r"(?:\$+\w*\([^)]*\)|[^\s,;\"'=:()|{}])+")
_OUTPUTS = {"output", "error", "log", "transfer_output_files", "transfer_output_remaps"}
_INPUTS = {"executable", "input", "transfer_input_files"}
_UNCOPIED = {"x509userproxy", "scitokens_file", "ec2_secret_access_key"}
_DAG_NODES = {"JOB", "NODE", "FINAL", "SERVICE", "PROVISIONER"}
_EARLIER_RUN = re.compile(r".*\.(dagman\.(out|log)|nodes\.log|condor\.sub|lock|rescue\d+|lib\.(out|err))")


def _lines(text: str) -> Iterator[str]:
    for line in re.sub(r"\\[ \t]*\n", " ", text).split("\n"):
        if line.strip() and not line.lstrip().startswith("#"):
            yield line.strip()


class NamedFiles:
    def __init__(self, main: Path, *, dag: bool) -> None:
        self._texts: dict[Path, str] = {}
        self._files: set[Path] = set()
        self._folders: set[Path] = set()
        self._absolute: set[str] = set()
        self._scanned: set[tuple[Path, Path]] = set()
        self._size = 0
        self._dag = dag
        self._main = Path(os.path.abspath(main))
        (self._scan_dag if dag else self._scan_submit)(self._main, self._main.parent)
        if not dag and not re.search(r"(?im)^\s*(queue|include)\b", self._texts[self._main]):
            raise InputError(f"{main}: has no 'queue' statement. Is it a submit file?")
        if dag and not re.search(r"(?im)^\s*(job|node|subdag|splice|include)\s", self._texts[self._main]):
            raise InputError(f"{main}: has no JOB line. Is it a DAG?")
        self._root = Path(os.path.commonpath([*(path.parent for path in self._files), *self._folders]))

    def _relative(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    @property
    def main(self) -> str:
        return self._relative(self._main)

    @property
    def folders(self) -> list[str]:
        return sorted(map(self._relative, self._folders))

    @property
    def executables(self) -> list[str]:
        """Files that came by way of Windows have lost their mode, so scripts count too."""
        return sorted(
            self._relative(path) for path in self._files if os.access(path, os.X_OK) or _is_script(path)
        )

    def contents(self, destination: str) -> dict[str, bytes]:
        """Absolute paths inside descriptions are pointed at the copies."""

        def moved(word: re.Match[str]) -> str:
            if word[0] not in self._absolute:
                return word[0]
            inside = os.path.relpath(word[0], self._root)
            return f"{destination}/{inside}{'/' if word[0].endswith('/') else ''}"

        return {
            self._relative(path): _WORD.sub(moved, self._texts[path]).encode()
            if path in self._texts
            else path.read_bytes()
            for path in sorted(self._files)
        }

    def _add(self, path: Path) -> None:
        if path in self._files or _EARLIER_RUN.fullmatch(path.name):
            return
        self._files.add(path)
        self._size += path.stat().st_size
        if self._size > MOST_BYTES or len(self._files) > MOST_FILES:
            raise InputError(
                f"{self._main}: the files that it names pass the limit of {MOST_BYTES // MEBIBYTE} MiB or "
                f"{MOST_FILES} files (at {path}). Test with smaller inputs."
            )
        if not os.access(path, os.R_OK):
            raise InputError(f"{self._main}: {path} can't be read. Check its permissions.")

    def _open(self, path: Path, base: Path) -> list[str]:
        if (path, base) in self._scanned:
            return []
        self._scanned.add((path, base))
        self._texts[path] = read_text(path, limit=_TEXT_LIMIT)
        self._add(path)
        self._folders.add(base)
        return list(_lines(self._texts[path]))

    def _matches(self, word: str, base: Path) -> list[Path]:
        if _SYSTEM.match(word) or word.startswith("//") or not _MACRO.sub("", word).strip("/."):
            return []
        pattern = _MACRO.sub("*", word)
        found = [Path(os.path.normpath(base / name)) for name in glob.glob(pattern, root_dir=base)]
        if found and word.startswith("/"):
            self._absolute.add(word)
        return found

    def _take(self, text: str, bases: list[Path], *, whole_folders: bool = False) -> list[Path]:
        found = [path for word in _WORD.findall(text) for base in bases for path in self._matches(word, base)]
        for path in found:
            if path.is_file():
                self._add(path)
            elif path.is_dir():
                self._folders.add(path)
                for inner in path.rglob("*") if whole_folders else ():
                    if inner.is_file():
                        self._add(inner)
        return found

    def _keep_folder_of(self, value: str, bases: list[Path]) -> None:
        for word in _WORD.findall(value):
            folders = [
                path for base in bases for path in self._matches(os.path.dirname(word), base) if path.is_dir()
            ]
            self._folders.update(folders)
            if folders and word.startswith("/"):
                self._absolute.add(word)

    def _scan_submit(self, path: Path, base: Path) -> None:
        self._scan_commands(self._open(path, base), path, base)

    def _scan_commands(self, lines: list[str], path: Path, base: Path) -> None:
        commands = [
            (key.strip().lower(), value.strip()) for key, _, value in (line.partition("=") for line in lines)
        ]
        initial = (value for key, value in commands if key in ("initialdir", "initial_dir"))
        bases = [
            base,
            *(folder for value in initial for folder in self._take(value, [base]) if folder.is_dir()),
        ]
        staged = ("transfer_executable", "false") not in [(key, value.lower()) for key, value in commands]
        for line, (key, value) in zip(lines, commands, strict=True):
            if key in _OUTPUTS:
                self._keep_folder_of(value, bases)
            elif key in _INPUTS:
                for name in filter(None, (name.strip(' "') for name in value.split(","))):
                    found = self._take(name, bases, whole_folders=True) or self._spaced(name, bases)
                    literal = "$" not in name and ":" not in name and not name.startswith("/")
                    # In a DAG, an earlier node may make it.
                    if not found and literal and (staged or key != "executable") and not self._dag:
                        raise InputError(f"{path}: {key}: there is no file {base / name}. Put it there.")
            elif re.match(r"(?i)include\b", line):
                for included in self._take(line.partition(":")[2], [base]):
                    self._scan_submit(included, base)
            elif key not in _UNCOPIED:
                found = self._take(value or line, bases)
                if re.match(r"(?i)queue\b.*\bfrom\b", line):
                    for items in filter(Path.is_file, found):
                        self._take("\n".join(self._open(items, base)), bases)

    def _spaced(self, name: str, bases: list[Path]) -> list[Path]:
        """A name with spaces in it, which isn't one word."""
        found = [
            Path(os.path.normpath(base / name)) for base in bases if " " in name and (base / name).is_file()
        ]
        for path in found:
            self._add(path)
        return found

    def _scan_dag(self, path: Path, base: Path) -> None:
        lines = self._open(path, base)
        inline = {line.split()[1] for line in lines if line.upper().startswith("SUBMIT-DESCRIPTION ")}
        # A script or an earlier node may write the description as the DAG runs.
        scripted = any(line.upper().startswith(("SCRIPT", "SUBDAG")) for line in lines)
        folders: dict[str, Path] = {}
        for line in lines:
            words = line.split()
            upper = [word.upper() for word in words]
            named = 3 if upper[0] == "SUBDAG" else 1 if upper[0] == "INCLUDE" else 2
            if upper[0] in _DAG_NODES | {"SUBDAG", "SPLICE", "INCLUDE"} and len(words) > named:
                place = words[upper.index("DIR", named) + 1] if "DIR" in upper[named:-1] else "."
                self._take(place, [base])
                folder = folders[words[named - 1]] = Path(os.path.normpath(base / place))
                target = Path(os.path.normpath(folder / words[named]))
                if target.is_file():
                    self._take(words[named], [folder])
                    (self._scan_submit if upper[0] in _DAG_NODES else self._scan_dag)(target, folder)
                elif not (scripted or words[named] in inline or words[named][0] in "{@" or "NOOP" in upper):
                    raise InputError(f"{path}: {words[0]} {words[1]}: there is no file {target}.")
            elif upper[0] in ("SCRIPT", "VARS", "CONFIG"):
                self._take(line, [base, *(folders[word] for word in words[1:6] if word in folders)])
            elif "=" in line:
                self._scan_commands([line], path, base)


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"
