"""A program that was written against an earlier release still finds all that it imports."""

import importlib
from pathlib import Path

import pytest

RELEASED = [line.split() for line in Path(__file__).with_name("names.txt").read_text().splitlines()[1:]]


@pytest.mark.parametrize("row", RELEASED, ids=[row[0] for row in RELEASED])
def test_a_released_module_has_its_functions_and_classes(row):
    module = importlib.import_module(row[0])
    assert [name for name in row[1:] if not hasattr(module, name)] == []


def test_an_old_name_is_the_same_module_as_the_new_one():
    old, new = map(importlib.import_module, ["chaos.pool.docker.labels", "chaos.providers.docker.labels"])
    assert old is new
    assert new.__spec__.name == "chaos.providers.docker.labels"
