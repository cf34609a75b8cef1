"""Reads the ends of a live pool's logs for the reason why it doesn't work."""

import contextlib
import re

from chaos.logs import stamps
from chaos.logs.addresses import abridged
from chaos.logs.lines import text_of
from chaos.logs.obstacles import LogEnd, Stage, obstacles
from chaos.logs.secrets import redact
from chaos.model.errors import PoolError
from chaos.pool.live import Node, each
from chaos.pool.log_files import log_files

_DAEMONS = ("COLLECTOR", "NEGOTIATOR", "SCHEDD", "SHADOW", "STARTD", "STARTER", "MASTER", "SHARED_PORT")
_CURRENT = re.compile(r"\w+(\.slot\w+)?")
_END = 256 << 10
_MOST_STARTERS = 8
_WIDTH = 500


def _written_since(data: bytes, node: Node, since: float) -> bytes:
    lines = data.splitlines(keepends=True)
    for number, line in enumerate(lines):
        stamp = stamps.parse(line)
        if stamp and stamp.universal(node.facts.utc_offset, since) >= since - 1:
            return b"".join(lines[number:])
    return b""


def _log_ends(node: Node, since: float | None) -> list[LogEnd]:
    ends = []
    with contextlib.suppress(PoolError):  # what the other nodes say still counts
        files = log_files(node)
        for daemon in _DAEMONS:
            # Each slot's starter has a log of its own.
            own = [file for file in files if file.daemon == daemon.lower() and _CURRENT.fullmatch(file.name)]
            for file in own[:_MOST_STARTERS]:
                data = node.host.read(file.path, max(0, file.size - _END), _END) or b""
                if since is None and file.size > _END:  # a denial is explained once, and then only repeated
                    data = (node.host.read(file.path, 0, min(_END, file.size - _END)) or b"") + data
                data = data if since is None else _written_since(data, node, since)
                text = text_of(redact(data, node.facts.secrets))
                ends.append(LogEnd(daemon, f"{file.name} on {node.name}", text))
    return ends


def quoted_causes(nodes: list[Node], stage: Stage, since: float | None = None) -> str:
    """Indented lines to end a message with, or nothing. `since` leaves out what was logged earlier."""
    logs = [end for ends in each(lambda node: _log_ends(node, since), nodes) for end in ends]
    lines = (f"{name}: {abridged(line.strip())[:_WIDTH]}" for name, line in obstacles(logs, stage))
    return "".join(f"\n  {line}" for line in lines)
