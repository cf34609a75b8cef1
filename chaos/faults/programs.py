"""Runs a program of remote/ on a node, in a folder that is the fault's own."""

import json
from pathlib import Path
from typing import Any

from chaos.faults.base import Target

_SOURCES = Path(__file__).parent / "remote"


def own_path(target: Target, *parts: str) -> str:
    host = target.node.host
    return host.path(host.state_root, target.pool.tag, target.name, *parts)


def command(target: Target, program: str, *arguments: str) -> list[str]:
    return ["python3", "-I", own_path(target, f"{program}.py"), *arguments]


def install(target: Target, program: str) -> None:
    target.node.host.write(own_path(target, f"{program}.py"), (_SOURCES / f"{program}.py").read_bytes())


def start(target: Target, program: str, *arguments: str) -> None:
    """One that stays in the background for as long as the fault's folder is there."""
    install(target, program)
    target.run(*command(target, program, *arguments))


def report(target: Target) -> Any:
    """What that program has counted so far. None before its first count."""
    written = target.node.host.read(own_path(target, "report"))
    return json.loads(written) if written else None
