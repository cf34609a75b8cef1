"""Describes what a release offers to programs and on the command line.

The records beside this file were written by the release itself: `python surface.py FOLDER`, with its Python.
"""

import dataclasses
import enum
import importlib
import inspect
import json
import sys
import typing
from pathlib import Path

import pytest
import typer

HERE = Path(__file__).parent


def rows(name):
    return [line for line in (HERE / name).read_text().splitlines() if not line.startswith("#")]


def parameters(called):
    """As in a definition, with `=` for a default: ["a", "b=", "*", "c"]."""
    words = []
    for one in inspect.signature(called).parameters.values():
        if one.kind is one.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        stars = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
        words.append(stars + one.name + "=" * (one.default is not one.empty))
    return words


def fields(kind):
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(kind.__members__ if issubclass(kind, enum.Enum) else getattr(kind, "model_fields", ()))


def _members(kind):
    """Its own, and those of private base classes, which have no rows of their own."""
    bases = [base for base in kind.__mro__ if base is kind or base.__name__.startswith("_")]
    names = {name for base in bases if base.__module__.startswith("chaos") for name in vars(base)}
    return sorted(name for name in {*names, *fields(kind)} if not name.startswith(("_", "model_")))


def _describe(path, value):
    if inspect.isclass(value):
        if not issubclass(value, enum.Enum | BaseException) and not getattr(value, "_is_protocol", False):
            yield f"{path}({', '.join(parameters(value))})"
        for name in _members(value):
            member = None if name in fields(value) else getattr(value, name)
            yield from _describe(
                f"{path}.{name}", member if callable(member) and inspect.isroutine(member) else None
            )
    elif inspect.isroutine(value) and "/" not in str(inspect.signature(value)):
        yield f"{path}({', '.join(parameters(value))})"
    else:
        yield path


def signatures():
    for module, *names in map(str.split, rows("names.txt")):
        loaded = importlib.import_module(module)
        for name in names:
            yield from _describe(f"{module}:{name}", getattr(loaded, name))
        yield from (f"{module}:{name}" for name in getattr(loaded, "__all__", ()) if name not in names)


def _option(command, one):
    hint = typing.get_type_hints(inspect.unwrap(command.callback)).get(one.name)
    enums = [kind for kind in (hint, *typing.get_args(hint)) if isinstance(kind, enum.EnumType)]
    return {
        "flags": [*one.opts, *one.secondary_opts] if one.param_type_name == "option" else [],
        "takes_value": not getattr(one, "is_flag", False),
        "required": one.required,
        "repeats": one.multiple or one.nargs == -1,
        "choices": [choice.value for kind in enums for choice in kind],
    }


def commands():
    from chaos import cli

    top = typer.main.get_command(cli.app)
    return {name: [_option(c, one) for one in c.params] for name, c in {"": top, **top.commands}.items()}


def pytest_flags():
    from chaos import pytest_plugin

    parser = pytest.Parser(_ispytest=True)
    pytest_plugin.pytest_addoption(parser)
    return sorted(name for group in parser._groups for option in group.options for name in option.names())


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    heading = "# Each function, class and member of format 1's release. `=` marks a parameter with a default."
    (folder / "signatures.txt").write_text("\n".join([heading, *signatures(), ""]))
    flags = [json.dumps({"command": name} | one) for name, found in commands().items() for one in found]
    (folder / "flags.jsonl").write_text("\n".join([*flags, ""]))
    (folder / "pytest-flags.txt").write_text("\n".join([*pytest_flags(), ""]))
