"""A statement, from outside the event log, that a job has left the queue."""

from typing import NamedTuple

from chaos.logs.stamps import Stamp


class Witness(NamedTuple):
    job: str
    source: str
    """Who says so, such as `the shadow`."""
    stamp: Stamp | None = None
    file: str = ""
    line: int = 0
    text: bytes = b""
