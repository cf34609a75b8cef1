"""Refuses a wrong value where an experiment is written, rather than once its pool is up."""

import reprlib
from collections.abc import Iterable
from typing import NoReturn

from chaos.model.errors import InputError, nearest

LARGEST = 10**9


def refuse(key: str, wanted: str, value: object) -> NoReturn:
    huge = isinstance(value, int) and abs(value) > LARGEST  # Python won't even print some of these
    raise InputError(f"{key} should be {wanted}, not {'one that large' if huge else reprlib.repr(value)}")


def whole_number(key: str, value: object, least: int = 0, most: int = LARGEST) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        refuse(key, f"a whole number from {least:,} to {most:,}", value)


def seconds(key: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= LARGEST:
        refuse(key, "a number of seconds, 0 or more", value)


def flag(key: str, value: object) -> None:
    if value not in (True, False):
        refuse(key, "True or False", value)


def text(key: str, value: object) -> None:
    if not isinstance(value, str) or "\0" in value:
        refuse(key, "text", value)


def one_of(key: str, value: object, choices: Iterable[str]) -> None:
    if value not in (known := tuple(choices)):
        raise InputError(f"{key} can't be {value!r}. {nearest(str(value), known)}")
