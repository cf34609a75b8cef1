"""Has HTCondor's own parser expand a submit description into its jobs.

The bindings stop at the first queue statement and don't tell which files they included. So the text is fed
to them up to each such statement, and they say whether it is in force and what the macros hold there.
"""

import contextlib
import graphlib
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import classad2
import htcondor2

from chaos.model.errors import InputError
from chaos.workloads.copying.needs import Needs
from chaos.workloads.copying.passage import Passage

_STATEMENT = re.compile(
    r"""(?: \#.*
          | [\w.+]+[ \t]*@=[ \t]*(\w*).*\n (?s:.*?) ^[ \t]*@\1\b.*                   # a value of many lines
          | (?:queue|iterate)\s (?:.*\\[ \t]*\n)* .*\([^\n)]*\n (?s:.*?) ^[ \t]*\).*  # items of many lines
          | (?=\S) (?:.*\\[ \t]*\n (?:[ \t]*\#.*\n)*)* .*
        )""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_QUEUE = re.compile(r"(?i)(queue|iterate)(?!\s*@?=)(\s|$)")
_INCLUDE = re.compile(r"(?is)include\b([^:=]*):(.*)")
_ASSIGNMENT = re.compile(r"([\w.+]+)\s*@?=")
_ITEMS = re.compile(
    r"(?is)(?P<head>.*?)(?<![^\s,])(?P<how>in|from|matching)(?![^\s(\[])"
    r"(?P<options>(\s*((files|dirs|any)(?=[\s(\[])|table(\([^)]*\))?(?=\s)|\[(?P<slice>[-\d\s:]*)\]))*)"
    r"\s*(?P<source>.*)"
)
_REFERENCE = re.compile(r"\$\w*\(([^$)]*)")
_MARK = "chaos_reached"
_DEEPEST_INCLUDE = 20


@dataclass
class Job:
    """One job's view of the description. It is valid until the next one is asked for."""

    submit: Any
    keys: frozenset[str]
    queue: Passage
    written: Mapping[str, Sequence[Passage]]
    """Where each macro got its value."""

    def value(self, *keys: str) -> tuple[str, str]:
        """The first of these commands that has a value, and that value with its macros expanded."""
        for key in keys:
            if key in self.keys and (value := _expanded(self.submit, key)):
                return key, value
        return keys[0], ""

    def sources(self, key: str) -> Iterator[tuple[Passage, str]]:
        """The passages that a command's value is built from, each with the text that it gave."""
        pending, seen = [key], {key}
        while pending:
            text = self.submit.get(name := pending.pop(), "")
            yield from ((passage, text) for passage in self.written.get(name, ()))
            named = {
                word for inner in _REFERENCE.findall(text) for word in re.split(r"[,:\s]", inner.lower())
            }
            pending += named - seen
            seen |= named


def _expanded(submit: Any, key: str) -> str:
    try:
        return str(submit.expand(key)).strip()
    except KeyError:  # it is empty
        return ""


def _expand(submit: Any, text: str) -> str:
    submit[_MARK] = text
    return _expanded(submit, _MARK)


def _assignments(macros: Mapping[str, str]) -> str:
    return "".join(f"{key} @=chaos\n{value}\n@chaos\n" for key, value in macros.items())


def _circle(macros: Mapping[str, str]) -> list[str]:
    """Macros that the parser would expand for ever."""
    uses = {
        key.lower(): re.findall(r"(?<!\$)\$\(([\w.]+)[:)]", value.lower()) for key, value in macros.items()
    }
    try:
        graphlib.TopologicalSorter({key: set(used) - {key} for key, used in uses.items()}).prepare()
    except graphlib.CycleError as error:
        return sorted(set(error.args[1]))
    return []


def _parses(text: str) -> bool:
    try:
        htcondor2.Submit(text)
    except ValueError:
        return False
    return True


class Description:
    """`base` is the folder from which it is submitted. `before` and `after` are a DAG node's macros."""

    def __init__(
        self,
        needs: Needs,
        base: Path,
        before: Mapping[str, tuple[str, Passage]],
        after: Mapping[str, tuple[str, Passage]],
    ) -> None:
        self._needs, self._base, self._after = needs, base, after
        self._written = {key: [passage] for key, (_, passage) in before.items()}
        self._settled = _assignments({key: value for key, (value, _) in before.items()})
        self._pending: list[tuple[Passage, int]] = []
        """The statements since, each with the number of conditionals that are open after it."""
        self._depth = self._proc = 0
        self._executable: str | None = None
        self._defaults: set[str] = set()
        self.queues = False

    def jobs(self, text: Passage, *, implied_queue: bool = False) -> Iterator[Job]:
        os.environ["PWD"] = str(self._base)
        with contextlib.chdir(self._base):
            yield from self._read(text, 0)
            if implied_queue and not self.queues:
                yield from self._queue(Passage(text.path, text.start, "queue", text.line))

    def _read(self, text: Passage, nesting: int) -> Iterator[Job]:
        for statement in text.split(_STATEMENT):
            word = re.match(r"\w*(?!\w|\s*@?=)|", statement.text.lower())[0]  # type: ignore[index]
            if _QUEUE.match(statement.text):
                yield from self._queue(statement)
            elif include := _INCLUDE.match(statement.text):
                yield from self._include(statement, include[1].lower(), include[2], nesting)
            # A template may be one that only the pool's configuration defines.
            elif statement.text and (word != "use" or _parses(statement.text)):
                self._depth += (word == "if") - (word == "endif")
                self._pending.append((statement, self._depth))
                if assigned := _ASSIGNMENT.match(statement.text):
                    self._written.setdefault(assigned[1].lower(), []).append(statement)

    def _text(self, pending: Sequence[tuple[Passage, int]], last: str = "") -> str:
        closing = ["endif"] * (pending[-1][1] if pending else 0)
        return "\n".join([self._settled, *(statement.text for statement, _ in pending), "", last, *closing])

    def _parsed(self, last: str) -> Any:
        """The macros at this point, or None in a branch that isn't taken."""
        try:
            submit = htcondor2.Submit(self._text(self._pending, f"{_MARK} = 1\n{last}"))
        except ValueError:
            ends = range(1, len(self._pending) + 1)
            bad = (self._pending[n - 1][0] for n in ends if not _parses(self._text(self._pending[:n])))
            where = next(bad, self._pending[-1][0] if self._pending else self._base)
            raise InputError(f"{where}: HTCondor can't read this line. Try condor_submit -dry-run.") from None
        macros = {key: submit[key] for key in submit if key != _MARK}
        if circle := _circle(macros):
            raise InputError(
                f"{self._written.get(circle[0], [self._base])[-1]}: the macros {', '.join(circle)} are built "
                "from each other. Give one of them a value."
            )
        if not self._depth:  # a file of many queue statements isn't read from its top for each
            self._settled = _assignments(macros)
            self._pending.clear()
        return submit if _MARK in submit else None

    def _include(self, statement: Passage, options: str, target: str, nesting: int) -> Iterator[Job]:
        if (submit := self._parsed("")) is None:
            return
        name, needs = _expand(submit, target.strip()), self._needs
        if "command" in options or name.endswith("|"):
            names = needs.command(name.rstrip("|").split(), self._base)
            if "into" not in options:  # that would write to the user's folder
                self._pending.append((statement, self._depth))
        elif os.path.isfile(name):
            if nesting == _DEEPEST_INCLUDE:
                raise InputError(f"{statement}: {name} includes itself. Remove that line.")
            names = [name]
            yield from self._read(needs.text(name, self._base), nesting + 1)
        else:
            names = []
            if "ifexist" not in options:
                needs.miss(name, self._base, f"{statement}: include")
        self._point(submit, statement, target, names)

    def _point(self, submit: Any, statement: Passage, text: str, names: Sequence[str]) -> None:
        submit[_MARK] = text
        job = Job(submit, frozenset(), statement, {**self._written, _MARK: [statement]})
        for passage, value in job.sources(_MARK):
            self._needs.point(passage, names, value)

    def _queue(self, statement: Passage) -> Iterator[Job]:
        appended = _assignments({key: value for key, (value, _) in self._after.items()})
        if (submit := self._parsed(f"{appended}{statement.text}")) is None:
            return
        self.queues = True
        if (executable := submit.get("executable")) != self._executable:  # it starts a new cluster
            self._executable, self._proc = executable, 0
        arguments = _expand(submit, submit.getQArgs())
        items = _ITEMS.match(arguments)
        counted = (
            re.sub(r"(?<![\w.])([A-Za-z_][\w.]*(?![\w.])[\s,]*)+$", "", items["head"]) if items else arguments
        )
        rows, listed = self._rows(submit, statement, items) if items else ([(0, {})], statement)
        count, own = self._count(statement, counted), {key.lower() for key in submit}
        variables = {key.lower(): [listed] for _, row in rows[:1] for key in row}
        written = self._written | {key: [passage] for key, (_, passage) in self._after.items()} | variables
        job = Job(submit, frozenset(own | variables.keys()), statement, written)
        ranks = _expanded(submit, "machine_count") if "machine_count" in own else ""
        for index, row in rows:
            for step in range(count):
                for rank in range(int(ranks) if ranks.isdecimal() else 1):
                    live = {"process": self._proc, "procid": self._proc, "step": step, "node": rank}
                    live |= {"row": index, "itemindex": index}
                    submit.update({key: str(value) for key, value in live.items() if key not in own}, **row)
                    if _MARK not in row.values():
                        yield job
                self._proc += 1

    @staticmethod
    def _count(statement: Passage, expression: str) -> int:
        with contextlib.suppress(classad2.ClassAdException, ValueError):
            if type(count := classad2.ExprTree(expression.strip() or "1").eval()) in (int, float):
                return int(count)
        raise InputError(f"{statement}: HTCondor can't tell how many jobs to queue. Correct that statement.")

    def _rows(
        self, submit: Any, statement: Passage, items: re.Match[str]
    ) -> tuple[list[tuple[int, dict[str, str]]], Passage]:
        """The items, each with its index, and the passage that lists them."""
        needs, how, source, listed = self._needs, items["how"].lower(), items["source"], statement
        arguments, names = submit.getQArgs(), []
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as clean:
            if how == "from" and source.endswith("|"):
                names = needs.command(source.rstrip("|").split(), self._base)
            elif how == "from" and not source.startswith("("):
                if not os.path.isfile(source):
                    needs.miss(source, self._base, f"{statement}: queue")
                    return [], listed
                listed, names = needs.text(source, self._base), [source]
                # The bindings refuse a blank line, which is a job for condor_submit.
                lines = listed.text.removesuffix("\n").split("\n") if listed.text else []
                clean.writelines(f"{line.strip() or _MARK}\n" for line in lines)
                clean.flush()
                submit.setQArgs(items.string[: items.start("source")] + clean.name)
            try:
                rows = list(enumerate(submit.itemdata() or ()))
            except ValueError as error:
                raise InputError(f"{statement}: HTCondor can't read the items: {error}.") from None
        if how == "matching":  # the same names have to match on the access point
            matched = [name for _, row in rows for name in row.values()]
            names = [n for n in matched if needs.folder(n, self._base) or needs.take(n, self._base)]
            arguments = statement.text
        self._point(submit, statement, arguments, names)
        if items["slice"]:  # the bindings leave that to the schedd
            bounds = [int(bound) if bound.strip() else None for bound in items["slice"].split(":")]
            start, stop, stride = [*bounds, None, None][:3]
            rows = rows[start : stop : stride or None]
        return rows, listed
