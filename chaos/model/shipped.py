"""Finds the pools and experiments that come with the harness."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(folder: str) -> Path:
    """Inside the package in a wheel; beside it in a checkout."""
    installed = _PACKAGE / "data" / folder
    return installed if installed.is_dir() else _PACKAGE.parent / folder


def builtin_pools() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("pools").glob("*.toml"))}
