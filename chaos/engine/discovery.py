"""Finds experiment files by name or path, and loads them."""

import inspect
import re
import sys
import traceback
import types
from dataclasses import dataclass
from pathlib import Path

import chaos
from chaos.model.errors import InputError, nearest
from chaos.model.shipped import shipped
from chaos.model.text import read_text
from chaos.scenario.experiment import Experiment
from chaos.workloads.own import paths_relative_to


@dataclass(frozen=True)
class ExperimentFile:
    name: str
    path: Path
    description: str
    experiment: Experiment


def _roots() -> list[Path]:
    """The working folder's experiments come before those that ship."""
    return [
        root
        for root in dict.fromkeys([Path("experiments").resolve(), shipped("experiments")])
        if root.is_dir()
    ]


def _files_in(folder: Path, pattern: str = "*.py") -> list[Path]:
    return sorted(
        path for path in folder.glob(pattern) if path.name[0] not in "._" and path.name != "conftest.py"
    )


def name_of(path: Path) -> str:
    for root in _roots():
        if path.resolve().is_relative_to(root):
            return path.resolve().relative_to(root).with_suffix("").as_posix()
    return path.stem


def known_experiments() -> dict[str, Path]:
    found = {name_of(path): path for root in reversed(_roots()) for path in _files_in(root, "**/*.py")}
    return dict(sorted(found.items(), key=lambda item: ("/" in item[0], item[0])))


def locate(name: str) -> list[Path]:
    """`name` is `all`, an experiment's name, a folder of them by name, or the path of a file or folder."""
    known, path = known_experiments(), Path(name)
    if name in known:
        return [known[name]]
    group = "" if name == "all" else name.rstrip("/")
    if name and (members := [file for other, file in known.items() if other.rpartition("/")[0] == group]):
        return members
    if path.is_file():
        return [path]
    if name and path.is_dir():
        if files := _files_in(path):
            return files
        raise InputError(f"{path}: holds no experiment files (*.py).")
    if path.suffix == ".py":
        raise InputError(f"There is no experiment file {path}. Check the path.")
    short = {other.rpartition("/")[2]: other for other in reversed(known)}
    groups = {"all", *(other.rpartition("/")[0] for other in known if "/" in other)}
    raise InputError(f"There is no experiment '{name}'. {nearest(short.get(name, name), {*known, *groups})}")


def _hint(error: BaseException) -> str:
    if isinstance(error, AttributeError) and error.name and error.obj is not None:
        public = getattr(error.obj, "__all__", [name for name in dir(error.obj) if name[0] != "_"])
        return nearest(error.name, public)
    if isinstance(error, ImportError) and (
        match := re.match(r"cannot import name '(\w+)' from 'chaos'", str(error))
    ):
        return nearest(match[1], chaos.__all__)
    if match := re.match(r"(\w+)\S* got an unexpected keyword argument '(\w+)'", str(error)):
        for module in (chaos, chaos.faults, chaos.workloads, chaos.when, chaos.nodes):
            if called := getattr(module, match[1], None):
                return nearest(match[2], inspect.signature(called).parameters)
    return ""


def load_experiment(path: Path) -> ExperimentFile:
    source = read_text(path)
    # Dataclasses in the file look their module up by name.
    module = sys.modules[f"chaos_experiment_{path.stem}"] = types.ModuleType(f"chaos_experiment_{path.stem}")
    module.__file__ = str(path)
    try:
        with paths_relative_to(path.parent):
            exec(compile(source, str(path), "exec", dont_inherit=True), module.__dict__)
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno or 1}: not valid Python: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        what = (
            str(error)
            if isinstance(error, InputError)
            else f"{type(error).__name__}: {error}. {_hint(error)}"
        )
        raise InputError(f"{path}:{lines[-1] if lines else 1}: {what.strip()}") from None
    experiment = getattr(module, "experiment", None)
    if not isinstance(experiment, Experiment):
        raise InputError(f"{path}: defines no experiment. It needs a line: experiment = Experiment(...)")
    return ExperimentFile(name_of(path), path, inspect.cleandoc(module.__doc__ or ""), experiment)
