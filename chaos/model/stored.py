"""Frozen data to and from JSON files."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from chaos.model.errors import InputError
from chaos.model.text import MEBIBYTE, read_text

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")
LIMIT = 512 * MEBIBYTE


@cache
def _adapter(shape: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # slow to import, and `--help` doesn't need it

    return TypeAdapter(shape)


def plain(value: object) -> Any:
    """`value` as lists, dicts and scalars."""
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


def parse(data: Any, shape: type[T], source: object) -> T:
    from pydantic import ValidationError

    key: Any = shape
    try:
        value: T = _adapter(key).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "top level"
        raise InputError(
            f"{source}: {where}: {first['msg']}. The file is damaged; use an intact copy."
        ) from None
    return value


def save(path: Path, value: object) -> None:
    """Replace the file in one step, so that a killed harness leaves the old one whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(json.dumps(plain(value), indent=1) + "\n", encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append_line(path: Path, value: object) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(plain(value)) + "\n")


def _json(text: str, source: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON ({error}). Use an intact copy.") from None


def load(
    path: Path,
    shape: type[T],
    *,
    newest_format: int | None = None,
    migrations: Mapping[int, Callable[[Any], Any]] | None = None,
) -> T:
    """`migrations` turn the data of each earlier format into the next format's."""
    data = _json(read_text(path, limit=LIMIT), path)
    if newest_format is not None:
        found = data.get("format") if isinstance(data, dict) else None
        if not isinstance(found, int):
            raise InputError(f"{path}: has no 'format' number, so htcondor-chaos didn't write it.")
        if found > newest_format:
            raise InputError(
                f"{path}: has format {found}, and this release reads up to {newest_format}. "
                "Upgrade htcondor-chaos."
            )
        for number in range(found, newest_format):
            if migrations and number in migrations:
                parse(data, shape, path)  # a migration may then rely on the types
                data = migrations[number](data)
    return parse(data, shape, path)


def load_optional(path: Path, shape: type[T]) -> T | None:
    return load(path, shape) if path.exists() else None


def load_lines(path: Path, shape: type[T]) -> list[T]:
    """A JSON Lines file, without a last line that a killed writer left unfinished."""
    if not path.exists():
        return []
    *whole, _unfinished = read_text(path, limit=LIMIT).split("\n")
    sources = ((f"{path}:{number}", line) for number, line in enumerate(whole, 1) if line.strip())
    return [parse(_json(line, source), shape, source) for source, line in sources]
