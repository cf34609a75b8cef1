"""A missing tool skips a test on a developer's machine, and fails it in CI."""

import os

import pytest


def require(there, reason):
    if not there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
