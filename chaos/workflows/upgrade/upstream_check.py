"""What HTCondor's own `condor_upgrade_check` says on the nodes of both pools.

The old version's tool knows what the next major version will remove, and the new one's what has gone since.
"""

import re
import textwrap
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from chaos.engine.plan import PlannedCase
from chaos.engine.runner import Listener, Run, RunOptions
from chaos.engine.session import CanaryFailed, Session
from chaos.logs.secrets import redact_text
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.pool.live import Node, Pool, each
from chaos.providers.spec import PoolSpec

TOOL = "condor_upgrade_check"
Which = Literal["old", "new"]
_BOTH: tuple[Which, ...] = ("old", "new")
_BAD_USAGE = 2
_SECTION = re.compile(
    r"^Checking ([^\n]+) \[([\w-]+)\]:\n(.*?)(?=^Checking [^\n]+\]:$|^Final Report|\Z)",
    re.MULTILINE | re.DOTALL,
)
_ITS_OWN_LINES = re.compile(r"^[ \t]*(?:Warning:|Check .* failed)[ \t]*\n", re.MULTILINE)
_CLEAN = "No issue found with check"


@dataclass(frozen=True)
class Remark:
    tag: str
    title: str
    text: str
    version: str = ""
    """Of the tool that made it."""
    nodes: tuple[str, ...] = ()
    yours: bool = True
    """The tool doesn't say the same without your configuration."""


def parse_remarks(output: str) -> list[Remark]:
    """From the tool's output with `-v`."""
    return [
        Remark(tag, title, redact_text(textwrap.dedent(_ITS_OWN_LINES.sub("", body)).strip()))
        for title, tag, body in _SECTION.findall(output + "\n")
        if _CLEAN not in body
    ]


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _ask(node: Node, options: Sequence[str], environment: Sequence[str] = ()) -> list[Remark]:
    said = node.host.run(["env", *environment, TOOL, "-v", *options], timeout=120)
    if said.status == _BAD_USAGE and options:  # earlier tools can't be told which versions are meant
        said = node.host.run(["env", *environment, TOOL, "-v", "--all"], timeout=120)
    return parse_remarks(said.check(node.name, TOOL).text)


def _remarks_on(node: Node, options: Sequence[str]) -> list[Remark]:
    found = _ask(node, options)
    bare = ["CONDOR_CONFIG=ONLY_ENV", f"_CONDOR_DAEMON_LIST={node.facts.config.get('DAEMON_LIST', '')}"]
    try:
        general = _ask(node, options, bare) if found else []
    except PoolError:  # then all of it may be the site's
        general = []
    return [
        replace(one, version=node.facts.version, nodes=(node.name,), yours=one not in general)
        for one in found
    ]


class UpstreamCheck:
    """Asks once on each pool, the old one first."""

    def __init__(self) -> None:
        self._versions: dict[Which, str] = {}
        self._found: dict[Which, list[Remark]] = {}
        self._trouble = dict.fromkeys(_BOTH, "no pool of that version came up")
        self._lock = threading.Lock()

    def ask(self, pool: Pool, which: Which) -> None:
        with self._lock:
            if which in self._found:
                return
            version = self._versions[which] = pool.submit_node.facts.version
            old = self._versions.get("old", version)
            options = ["--version", old, "--target", version] if which == "new" else []
            linux = [node for node in pool.nodes if node.host.os == "linux"]
            nodes = {
                node.name: node for role in Role for node in [one for one in linux if role in one.roles][:1]
            }
            try:
                answers = each(lambda node: _remarks_on(node, options), nodes.values())
            except PoolError as error:
                self._trouble[which] = " ".join(str(error).split())
            else:
                self._found[which] = [remark for answer in answers for remark in answer]

    @property
    def remarks(self) -> list[Remark]:
        old, new = (_numbers(self._versions.get(side, ""))[:1] for side in _BOTH)
        # Within one major version, what the next one removes is of no concern yet.
        early = self._found.get("old", []) if not new or old < new else []
        merged: dict[tuple[str, str], Remark] = {}
        for one in (*self._found.get("new", []), *early):
            # Where both tools have a check, the new one's words are the later.
            first = merged.setdefault(key := (one.tag, one.text if one.yours else ""), one)
            merged[key] = replace(first, nodes=tuple(dict.fromkeys(first.nodes + one.nodes)))
        return sorted(merged.values(), key=lambda one: not one.yours)

    def not_tested(self) -> Iterator[str]:
        for which in _BOTH:
            if which not in self._found:
                yield f"The {which} version's {TOOL} didn't run: {self._trouble[which].rstrip('.')}."


class CheckedRun(Run):
    """The tool is asked after a case, when the nodes are up with the site's configuration."""

    def __init__(
        self, spec: PoolSpec, options: RunOptions, listener: Listener, check: UpstreamCheck, which: Which
    ) -> None:
        super().__init__(spec, options, listener)
        self._check, self._which = check, which

    def conduct(self, session: Session, planned: PlannedCase) -> None:
        try:
            super().conduct(session, planned)
        except (CanaryFailed, PoolError):  # it may name the cause
            if all(node.facts.version for node in session.pool.nodes):
                self._check.ask(session.pool, self._which)
            raise
        self._check.ask(session.pool, self._which)
