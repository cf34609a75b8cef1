"""Writes the references of the commands, the API and the finding codes from the source: `make docs`."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from enum import Enum
from itertools import groupby
from pathlib import Path
from typing import Any

import griffe
import typer.main

import chaos
from chaos.checks.codes import CODES, FindingCode
from chaos.cli import app
from chaos.model.findings import GUARANTEES

FOLDER = Path(__file__).parent / "reference"
_NOTICE = "<!-- Written by `make docs` from the source. Edit the source, not this page. -->"
_SELECTORS = ("execute", "claimed", "access_point", "manager", "named", "of_rank", "of_step")
_ACCOUNT = ("Account", "Job", "Run", "Stay", "Cause", "Why", "DagNode", "DaemonStart", "Recovery")
_RECORDS = {
    "chaos.model.case": ("CaseRecord", "NodeRecord", "Submission", "FaultRecord", "Attempt"),
    "chaos.model.snapshot": ("Snapshot", "NodeState", "Process"),
    "chaos.model.job_id": ("JobId",),
}


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("<", "&lt;")


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = [head, ["---"] * len(head), *([_cell(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def commands() -> Iterator[str]:
    yield "# Commands"
    yield "`--help` prints the same. [Verdicts](../background/verdicts.md) explains the exit statuses."
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        shown = [one for one in command.params if not getattr(one, "hidden", False)]
        arguments = [one for one in shown if one.param_type_name == "argument"]
        yield f"## {name}"
        yield " ".join(inspect.cleandoc(command.help or "").split())
        yield " ".join(["    htcondor-chaos", name, *(one.metavar or one.name.upper() for one in arguments)])
        if shown:
            yield _table(["argument or option", "meaning"], [_option(one) for one in shown])


def _option(option: Any) -> list[str]:
    value = "" if getattr(option, "is_flag", False) else option.metavar or option.name.upper()
    names = ", ".join([*option.opts, *option.secondary_opts]) if option.param_type_name == "option" else ""
    default = (
        option.default
        if type(option.default) in (int, float, str) or isinstance(option.default, Path)
        else None
    )
    meaning = (option.help or "") + (f" The default is `{default}`." if default not in (None, "") else "")
    return [f"`{f'{names} {value}'.strip()}`", meaning]


def findings() -> Iterator[str]:
    yield "# Finding codes"
    yield (
        "Each finding has a code, `check/name`, which you can write in the file of accepted findings.\n"
        "An *error* fails its case, and a *doubt* makes it inconclusive. A *warning* or a *note* doesn't\n"
        "change the verdict. An error becomes a doubt where the machine was too busy, or where someone else\n"
        "may be the cause."
    )
    ordered = sorted(CODES.values(), key=lambda code: list(GUARANTEES).index(code.check))
    for check, codes in groupby(ordered, lambda code: code.check):
        yield f"## {check}"
        yield GUARANTEES[check]
        rows = [[f"`{code.signature}`", _weight(code), code.meaning, code.advice] for code in codes]
        yield _table(["code", "weight", "meaning", "what to do"], rows)


def _weight(code: FindingCode) -> str:
    return "doubt" if code.inconclusive else code.severity.value


def _doc(thing: Any) -> str:
    return thing.docstring.value if thing.docstring else ""


def _call(value: Any, name: str, *, without: tuple[str, ...] = ()) -> str:
    """Defaults are shown where they are plain values."""
    words = []
    for one in inspect.signature(value).parameters.values():
        plain = isinstance(one.default, str | int | float | None)
        if one.name not in ("self", *without):
            stars = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
            words.append(
                stars + one.name + ("" if one.default is one.empty else f"={one.default!r}" if plain else "=")
            )
    return f"`{name}({', '.join(words)})`"


class _Source:
    def __init__(self) -> None:
        self._package = griffe.load(
            "chaos", search_paths=[Path(chaos.__file__).parents[1]], allow_inspection=False
        )

    def find(self, value: Any) -> Any:
        return self._package[f"{value.__module__}.{value.__name__}".removeprefix("chaos.")]

    def listing(self, module: Any, names: list[str], without: tuple[str, ...] = ()) -> str:
        values = [(name, getattr(module, name)) for name in names]
        rows = [[_call(one, name, without=without), _doc(self.find(one))] for name, one in values]
        if module is chaos.faults:  # a pool file's [allow] goes by these
            kinds = ([f"`{one.kind}`"] for _, one in values)
            return _table(
                ["call", "meaning", "kind"], [row + kind for row, kind in zip(rows, kinds, strict=True)]
            )
        return _table(["call", "meaning"], rows)

    def members(self, value: Any, *, documented: bool = False) -> Iterator[str]:
        found = self.find(value)
        yield f"### {value.__name__}"
        if text := _doc(found):
            yield text
        rows = []
        for name, member in found.members.items():
            listed = (
                member.is_attribute
                and (member.annotation or issubclass(value, Enum))
                and "property" not in member.labels
            )
            if name[0] == "_" or not (
                _doc(member) or (listed and (not documented or issubclass(value, Enum)))
            ):
                continue
            label = _call(getattr(value, name), name) if member.is_function else f"`{name}`"
            kind = re.sub(r"^ClassVar\[(.*)\]$", r"\1", str(member.annotation or ""))
            rows.append([label, f"`{kind}`" if kind else "", _doc(member)])
        if rows:
            yield _table(["name", "type", "meaning"], rows)


def _subclasses(module: Any, base: type) -> list[str]:
    found = vars(module).items()
    return [
        name
        for name, one in found
        if name[0] != "_" and inspect.isclass(one) and issubclass(one, base) and one is not base
    ]


def api() -> Iterator[str]:
    from importlib import import_module

    from chaos import faults, nodes, promises, when, workloads
    from chaos.checks import account
    from chaos.workflows.scripted import Scripted
    from chaos.workloads.base import Workload
    from chaos.workloads.gated import GatedWorkload

    source = _Source()
    yield "# Python API"
    yield "An experiment imports all that it needs from `chaos`. All times are in pool seconds."
    yield "## Experiments"
    yield _call(chaos.Experiment, "Experiment")
    for value in (chaos.Experiment, chaos.Case, chaos.PoolChange, chaos.Probe):
        yield from source.members(value)
    yield "## Workloads"
    yield "These are in `workloads`. The harness's own also take all that `GatedWorkload` lists."
    shared = tuple(inspect.signature(GatedWorkload).parameters)
    yield source.listing(workloads, _subclasses(workloads, Workload), shared)
    yield from source.members(GatedWorkload, documented=True)
    yield "## Faults"
    yield "These are in `faults`. Each also takes the triggers `when=` and `until=`. `node=` is a selector."
    yield source.listing(faults, _subclasses(faults, faults.Fault), ("when", "until"))
    yield "## Selectors"
    yield "These are in `nodes`. Where several nodes fit, the seed of the run decides."
    yield source.listing(nodes, list(_SELECTORS))
    yield "## Triggers"
    yield "These are in `when`. " + textwrap.dedent(when.__doc__ or "").partition("\n\n")[2].strip()
    yield source.listing(when, [*_subclasses(when, when.Trigger), "jobs_settled"])
    yield "## Promises"
    yield "These are in `promises`, which also has the three values of `Promise`."
    yield source.listing(promises, ["recovers_within", "leaves_nothing_in"])
    yield from source.members(chaos.Promise)
    yield "## The evidence"
    yield "A check of your own gets an `Evidence`. The other classes are the types of its parts."
    for value in (
        chaos.Evidence,
        *(getattr(import_module(m), name) for m, names in _RECORDS.items() for name in names),
    ):
        yield from source.members(value)
    yield from source.members(chaos.Finding)
    yield "## The account"
    for name in _ACCOUNT:
        yield from source.members(getattr(account, name))
    yield "## Faults of your own"
    for value in (faults.Fault, faults.Target, faults.Excuse, faults.Effect, faults.Trait, faults.Capability):
        yield from source.members(value, documented=True)
    yield "## The pytest fixture"
    yield from source.members(Scripted)


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{page.__name__}.md": "\n\n".join([_NOTICE, *page()]) + "\n"
        for page in (commands, findings, api)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
