"""What tells one failure from another: its code, its daemon, and the assertion or function that failed.

An identity is the same on every node, in every run and in every version that has the bug.
"""

import re
from dataclasses import replace

from chaos.model.findings import Finding

_SOURCE_FILE = re.compile(r'" at line \d+ in file (?:.*[/\\])?([\w.+-]+\.(?:cpp|cc|c|h|hpp))\b')
# Addresses, paths, slots, host names, and any word with a digit in it, such as a job's id or a pid.
_VARYING = re.compile(r"<[^<>]*>|(?<!\S)\S*?(?:[/\\@\d]|\w\.[\w-]+\.\w)\S*")
_LONGEST = 120


def cause(code: str, detail: str, line: str = "") -> str:
    """The part of a daemon's message that stays the same. `line` is the whole of it."""
    if code == "assertion":
        # Short expressions such as `(success)` are asserted in many places.
        expression = re.sub(r"(?<=\() | (?=\))", "", " ".join(detail.split()))[:_LONGEST]
        source = _SOURCE_FILE.search(line)
        return f"{expression} in {source[1]}" if source else expression
    if code in ("crash", "daemon_exit"):
        return detail[:_LONGEST]
    return " ".join(_VARYING.sub("", detail[:300]).split()).rstrip(" .:,=")[:_LONGEST]


def identity(signature: str, daemon: str | None, cause: str = "", signal: int | None = None) -> str:
    # Only some versions name the signal beside a stack dump.
    named = f"signal {signal}" if signal and signature != "daemons/crash" else ""
    # In the file of accepted findings, a star would stand for anything.
    return ": ".join(filter(None, [signature, daemon, named, cause.replace("*", "")]))


def identified(finding: Finding) -> Finding:
    """A check that knows more than the code and the daemon has given the identity itself."""
    if finding.identity:
        return finding
    return replace(finding, identity=identity(finding.signature, finding.daemon))
