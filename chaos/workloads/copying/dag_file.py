"""Reads a DAG for its nodes, scripts and nested DAGs. HTCondor has no parser that would list them."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chaos.model.errors import InputError
from chaos.workloads.copying.needs import Needs
from chaos.workloads.copying.passage import Passage

Macros = Mapping[str, tuple[str, Passage]]
ReadNode = Callable[[Passage, Path, Macros, Macros], None]
"""Takes a submit description, its folder, and the macros that come before and after it."""

_COMMAND = re.compile(
    r"""(?: (?:\#|//).*
          | \S.*[ \t]\{[ \t]*\n (?s:.*?) ^[ \t]*\}(?!\S).*             # with an inline description
          | \S.*[ \t]@=(\S+)[ \t]*\n (?s:.*?) ^[ \t]*@\1(?!\S).*
          | (?=\S) (?:.*\\[ \t]*\n (?:[ \t]*(?:\#.*)?\n)*)* .+
        )""",
    re.VERBOSE | re.MULTILINE,
)
_INLINE = re.compile(r".*[ \t](?:\{|@=\S+)[ \t]*\n((?s:.*))^[ \t]*(?:\}|@\S+)", re.MULTILINE)
_JOINT = re.compile(r"\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*")
_QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_WORD = re.compile(rf"(?:{_QUOTED})(?!\S)|\S+")
_PAIR = re.compile(rf"""([^\s="']+)\s*=\s*({_QUOTED}|\S+)""")
_NODES = ("JOB", "NODE", "FINAL", "SERVICE", "PROVISIONER", "SUBDAG")
_EVERY_NODE = "ALL_NODES"
_MOST_RETRIES_READ = 20


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if re.fullmatch(_QUOTED, word) else word


@dataclass
class _Command:
    passage: Passage
    line: str
    """As long as the passage, with blanks for its line breaks and its inline description."""
    inline: Passage | None
    words: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.words = [_unquoted(word) for word in _WORD.findall(self.line)]
        if self.keyword == "SUBDAG":
            del self.words[1:2]  # EXTERNAL

    @property
    def keyword(self) -> str:
        return self.words[0].upper().replace("-", "_")

    def word(self, number: int) -> str:
        return "".join(self.words[number : number + 1])

    def option(self, name: str, start: int = 3) -> str:
        places = (n for n in range(start, len(self.words)) if self.words[n].upper() == name)
        return next((self.word(n + 1) for n in places), "")


def _commands(text: Passage) -> Iterator[_Command]:
    for passage in text.split(_COMMAND):
        if passage.text.startswith(("#", "//")):
            continue
        line, inline = passage.text, None
        if body := _INLINE.match(line):
            inline = passage.part(*body.span(1))
            line = line[: body.start(1)].ljust(body.end()) + line[body.end() :]
        if (line := _JOINT.sub(lambda joint: " " * len(joint[0]), line)).strip():
            yield _Command(passage, line, inline)


class Dag:
    def __init__(
        self, needs: Needs, read_node: ReadNode, within: Sequence[tuple[Path, Path]] = (), prefix: str = ""
    ) -> None:
        """`within` has the DAGs that this one is a part of, and `prefix` the splices."""
        self._needs, self._read_node, self._within, self._prefix = needs, read_node, within, prefix
        self._commands: list[_Command] = []
        self._about: dict[tuple[str, str], list[_Command]] = {}

    def read(self, text: Passage, base: Path, described: Mapping[str, Passage]) -> None:
        """`described` has the named descriptions of the DAG that splices this one in."""
        self._needs.dags.add(text.path)
        self._within = [*self._within, (text.path, base)]
        self._gather(text, base, [text.path])
        nodes = [command for command in self._commands if command.keyword in (*_NODES, "SPLICE")]
        if not nodes and len(self._within) == 1:
            raise InputError(f"{text.path}: has no JOB line. Is it a DAG?")
        described = {**described, **{one.word(1): one.inline for one in self._commands if one.inline}}
        for node in nodes:
            self._node(node, base, described)

    def _gather(self, text: Passage, base: Path, including: Sequence[Path]) -> None:
        needs = self._needs
        for command in _commands(text):
            self._commands.append(command)
            keyword, name = command.keyword, command.word(1)
            if keyword == "INCLUDE":
                included = self._text(command, name, base)
                if included is None or included.path in including:
                    problem = "includes itself" if included else "isn't there"
                    raise InputError(
                        f"{command.passage}: INCLUDE: {base / name} {problem}. Correct the line."
                    )
                self._gather(included, base, [*including, included.path])
            elif keyword == "CONFIG":
                if self._text(command, name, base) is None:
                    needs.miss(name, base, f"{command.passage}: CONFIG")
            elif keyword in ("NODE_STATUS_FILE", "JOBSTATE_LOG", "DOT", "SAVE_POINT_FILE"):
                file, header = (
                    command.word(2 if keyword == "SAVE_POINT_FILE" else 1),
                    command.option("INCLUDE", 2),
                )
                needs.point(command.passage, [file] if file and needs.output(file, base) else [])
                needs.point(command.passage, [header] if header and needs.take(header, base) else [])
            else:
                node = command.word(_script_at(command) - 1) if keyword == "SCRIPT" else name
                about = _EVERY_NODE if node.upper() == _EVERY_NODE else node
                self._about.setdefault((keyword, about), []).append(command)

    def _text(self, command: _Command, name: str, base: Path) -> Passage | None:
        if not os.path.isfile(base / name):
            return None
        self._needs.point(command.passage, [name])
        return self._needs.text(name, base)

    def _said(self, keyword: str, node: str) -> list[_Command]:
        return [*self._about.get((keyword, _EVERY_NODE), ()), *self._about.get((keyword, node), ())]

    def _node(self, node: _Command, base: Path, described: Mapping[str, Passage]) -> None:
        needs, name, file, place = self._needs, node.word(1), node.word(2), node.option("DIR")
        if not (file or node.inline):
            raise InputError(f"{node.passage}: {node.words[0]} needs a name and a file. Correct the line.")
        flags = {word.upper() for word in node.words[3:]}
        folder = Path(os.path.normpath(base / place))
        if needs.folder(place, base):
            needs.point(node.passage, [place], node.line)
        if "DONE" in flags or self._said("DONE", name):
            return
        for script in self._said("SCRIPT", name) if node.keyword != "SPLICE" else ():
            self._script(script, name, folder)
        if "NOOP" in flags:
            return
        nested = node.keyword in ("SUBDAG", "SPLICE")
        text = (None if nested else node.inline or described.get(file)) or self._text(node, file, folder)
        if text is None or not folder.is_dir():
            # A splice is read before anything runs. Other descriptions may be written as the DAG goes.
            writers = ("SCRIPT", "SUBDAG", "PARENT")
            if node.keyword == "SPLICE" or not any(one.keyword in writers for one in self._commands):
                lacking = f"file {folder / file}" if text is None else f"folder {folder}"
                raise InputError(f"{node.passage.path}: {node.words[0]} {name}: there is no {lacking}.")
            needs.miss(file if text is None else ".", folder, "")
        elif not nested:
            self._job(node, text, folder)
        elif (text.path, folder) not in self._within:
            spliced = node.keyword == "SPLICE"
            inner = Dag(needs, self._read_node, self._within, f"{self._prefix}{name}+" if spliced else "")
            inner.read(text, folder, described if spliced else {})

    def _script(self, script: _Command, node: str, folder: Path) -> None:
        needs, start = self._needs, _script_at(script)
        words = [re.sub(r"(?i)^\$(JOB|NODE)$", lambda _: node, word) for word in script.words[start:]]
        names = needs.command(words, folder)
        if words and words[0] not in names:
            needs.take(words[0], folder, asked_by=f"{script.passage}: SCRIPT")
        debug = script.option("DEBUG", 1) if start > 3 else ""
        needs.point(script.passage, [*names, *([debug] if debug and needs.output(debug, folder) else [])])

    def _job(self, node: _Command, text: Passage, folder: Path) -> None:
        name = node.word(1)
        before = dict.fromkeys(("job", "node_name", "dag_node_name"), (self._prefix + name, node.passage))
        before["submit_file"] = (node.word(2), node.passage)
        after: dict[str, tuple[str, Passage]] = {}
        for command in self._said("VARS", name):
            for pair in _PAIR.finditer(command.line):
                key = re.sub(r"^\+", "my.", pair[1].lower())
                macros = after if command.word(2).upper() == "APPEND" else before
                if (value := _unquoted(pair[2])).lower() != f"$({key})":  # as in job="$(JOB)"
                    macros[key] = (value, command.passage.part(*pair.span(2)))
        counts = [int(one.word(2)) for one in self._said("RETRY", name) if one.word(2).isdecimal()]
        texts = [text.text, *(value for value, _ in (before | after).values())]
        retries = max(counts, default=0) if any("(retry" in one.lower() for one in texts) else 0
        for retry in range(min(retries, _MOST_RETRIES_READ) + 1):
            self._read_node(text, folder, {"retry": (str(retry), node.passage)} | before, after)


def _script_at(command: _Command) -> int:
    """Where the program is in `SCRIPT [DEFER status time] [DEBUG file stream] PRE node program`."""
    start = 1
    while command.word(start).upper() in ("DEFER", "DEBUG"):
        start += 3
    return start + 2
