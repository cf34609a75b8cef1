"""Puts the PowerShell of `powershell/` together, and carries requests and answers.

Only a short bootstrap is on the command line. The program and its request follow on standard input, a line
of base64 each, so no code page, length limit or quoting rule touches them, and a caller's text is never part
of a script.
"""

import base64
import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from chaos.hosts.base import Action
from chaos.model.errors import PoolError, Unsupported
from chaos.transports import windows_line
from chaos.transports.base import Transport, Unknown

Answer = dict[str, Any]
"""A step's `op`, and its `values` or its `error`."""
_ANSWER = re.compile(rb"<chaos>([A-Za-z0-9+/=\s]*)</chaos>")


@cache
def _source(name: str) -> str:
    return files("chaos.hosts").joinpath(f"powershell/{name}").read_text(encoding="ascii")


@cache
def operations() -> frozenset[str]:
    names = (entry.name for entry in files("chaos.hosts").joinpath("powershell").iterdir())
    return frozenset(name.removesuffix(".ps1") for name in names if name.endswith(".ps1"))


def program(steps: Sequence[Action]) -> str:
    needed = sorted({step.op for step in steps})
    if unknown := set(needed) - operations():
        raise Unsupported(f"Windows nodes have no operation '{min(unknown)}'.")
    return "\n".join(
        [
            *(_source(f"library/{name}.ps1") for name in ("programs", "files", "system")),
            f"$NativeSource = @'\n{_source('library/native.cs')}'@",
            "$Operations = @{}",
            *(f"$Operations['{op}'] = {{\n{_source(f'{op}.ps1')}}}" for op in needed),
            _source("library/main.ps1"),
        ]
    )


def request(steps: Sequence[Action]) -> str:
    return json.dumps({"format": 1, "steps": [{"op": step.op, "args": dict(step.args)} for step in steps]})


def perform(transport: Transport, steps: Sequence[Action], timeout: float) -> list[Answer]:
    """In one PowerShell, each step whatever becomes of the others."""
    lines = (base64.b64encode(text.encode()) + b"\r\n" for text in (program(steps), request(steps)))
    argv = windows_line.powershell(_source("library/bootstrap.ps1"))
    result = transport.run(argv, timeout=timeout, stdin=b"".join(lines))
    marked = _ANSWER.search(result.stdout)
    try:
        answers = json.loads(base64.b64decode(marked[1] if marked else b""))["answers"]
        return [{**answer, "op": step.op} for step, answer in zip(steps, answers, strict=True)]
    except ValueError:
        raise Unknown(
            f"{transport.name}: PowerShell ended with status {result.status} and no answer to {steps[0].op}. "
            f"It must be version 5.1, in full language mode. {_complaint(result.stderr)}".strip()
        ) from None


def values_of(node: str, answer: Answer) -> list[Any]:
    """All that a step's script put out: always a list, as PowerShell can't tell one from its item."""
    if "error" in answer:
        raise PoolError(f"{node}: {answer['op']}: {answer['error'].strip().rstrip('.')}.")
    values: list[Any] = answer["values"]
    return values


def _complaint(stderr: bytes) -> str:
    """The first error alone: later lines quote the input, which may hold a token."""
    text = stderr.decode(errors="replace")
    if text.startswith("#< CLIXML"):
        text = "".join(re.findall(r'<S S="Error">(.*?)</S>', text)[:1])
    first = re.sub(r"_x001B_\[[\d;]*m|_x00[0-9A-F]{2}_", "", text).strip().partition("\n")[0]
    return re.sub(r"[A-Za-z0-9+/=]{40,}", "...", first)[:300]
