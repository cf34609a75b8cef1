"""A missing tool skips a test on a developer's machine, and fails it in CI."""

import importlib.util
import os
from pathlib import Path

import pytest


def require(there, reason):
    if not there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def bindings():
    """HTCondor's Python bindings, which have no wheel for some systems."""
    require(importlib.util.find_spec("htcondor2"), "needs HTCondor's bindings (PyPI: htcondor)")
    return importlib.import_module("htcondor2")


def sample(name):
    """Other people's files aren't part of the project, so even CI goes without them."""
    if not os.environ.get("CHAOS_SAMPLES"):
        pytest.skip(f"needs the public sample {name} in the folder that CHAOS_SAMPLES names")
    path = Path(os.environ["CHAOS_SAMPLES"], name)
    assert path.exists(), f"CHAOS_SAMPLES names a folder that lacks {name}"
    return path
