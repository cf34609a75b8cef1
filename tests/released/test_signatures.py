"""Each call and each command line that the first release took is still taken."""

import functools
import importlib
import inspect
import itertools
import json

import pytest

from tests.released import surface

SIGNATURES = {
    module: [row.partition(":")[2] for row in found]
    for module, found in itertools.groupby(surface.rows("signatures.txt"), lambda row: row.partition(":")[0])
}
FLAGS = [json.loads(row) for row in surface.rows("flags.jsonl")]


def refusal(old, called):
    """Why some call that suited the parameters `old` no longer suits `called`, or None."""
    signature = inspect.signature(called)
    by_place = [word.rstrip("=") for word in itertools.takewhile(lambda word: word[0] != "*", old)]
    named = [word for word in old if word[0] != "*"]
    if list(signature.parameters)[: len(by_place)] != by_place:
        return f"its first parameters were {by_place}"
    more = [None] * 20 * any(word[0] == "*" and word[1:2].isalpha() for word in old)
    any_key = {"any_key": None} if any(word.startswith("**") for word in old) else {}
    every = {word.rstrip("="): None for word in named}
    try:
        signature.bind(**{word: None for word in named if word[-1] != "="})
        signature.bind(**every, **any_key)
        signature.bind(*by_place, *more, **{key: None for key in every if key not in by_place})
    except TypeError as error:
        return str(error)
    return None


def problem(module, row):
    path, is_called, words = row.rstrip(")").partition("(")
    *owners, name = path.split(".")
    owner = functools.reduce(lambda found, part: getattr(found, part, None), owners, module)
    if not hasattr(owner, name):
        return None if inspect.isclass(owner) and name in surface.fields(owner) else "it is gone"
    return refusal(words.replace(",", "").split(), getattr(owner, name)) if is_called else None


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_released_module_takes_the_calls_that_it_took(name):
    module = importlib.import_module(name)
    assert {row: why for row in SIGNATURES[name] if (why := problem(module, row))} == {}


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a, b=1, d=3, *, c=2, e=4: None, True),
        (lambda a, b, *, c=2: None, False),
        (lambda a, d=3, b=1, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, b=1: None, False),
        (lambda a, b=1, *, c=2, e: None, False),
        (lambda renamed, b=1, *, c=2: None, False),
    ],
)
def test_a_changed_signature_is_noticed(now, fits):
    assert (refusal(["a", "b=", "*", "c="], now) is None) is fits


def serves(new, old):
    return (
        set(old["flags"]) <= set(new["flags"])
        and new["takes_value"] == old["takes_value"]
        and new["required"] <= old["required"]
        and new["repeats"] >= old["repeats"]
        and (not new["choices"] or set() < set(old["choices"]) <= set(new["choices"]))
    )


@pytest.mark.parametrize("command", sorted({row["command"] for row in FLAGS}))
def test_a_released_command_takes_the_words_that_it_took(command):
    before, now = [row for row in FLAGS if row["command"] == command], surface.commands()[command]
    places = [one for one in now if not one["flags"]]
    for index, old in enumerate(one for one in before if not one["flags"]):
        assert serves(places[index], old)
    assert [old["flags"] for old in before if not any(serves(new, old) for new in now)] == []
    assert sum(new["required"] for new in now) <= sum(old["required"] for old in before)


def test_pytest_takes_the_flags_that_it_took():
    assert set() < set(surface.rows("pytest-flags.txt")) <= set(surface.pytest_flags())
