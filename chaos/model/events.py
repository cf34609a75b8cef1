"""One event of a job event log."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

DAG_NODE = r'(?:DAG Node: |\bDAGNodeName = ")([^\s"]+)'
"""HTCondor 25 names the node in a ClassAd."""


class Code(IntEnum):
    """The event numbers that the harness reasons about. A log may hold any other."""

    SUBMIT = 0
    EXECUTE = 1
    EXECUTABLE_ERROR = 2
    EVICTED = 4
    TERMINATED = 5
    IMAGE_SIZE = 6
    SHADOW_EXCEPTION = 7
    GENERIC = 8
    ABORTED = 9
    SUSPENDED = 10
    UNSUSPENDED = 11
    HELD = 12
    RELEASED = 13
    NODE_EXECUTE = 14
    NODE_TERMINATED = 15
    POST_SCRIPT_TERMINATED = 16
    REMOTE_ERROR = 21
    DISCONNECTED = 22
    RECONNECTED = 23
    RECONNECT_FAILED = 24
    PRE_SKIP = 34
    CLUSTER_SUBMIT = 35
    CLUSTER_REMOVE = 36
    FILE_TRANSFER = 40


@dataclass(frozen=True, slots=True)
class Event:
    code: int
    cluster: int
    proc: int
    subproc: int
    time: float | None
    """The writer's local time, counted as if it were UTC: logs don't record their zone."""
    text: str
    """What follows the timestamp, body included."""
    line: int
    utc: bool = field(default=False, compare=False)
    """The log says that its time is UTC."""

    @property
    def job(self) -> str:
        return f"{self.cluster}.{self.proc}"

    @property
    def dag_node(self) -> str | None:
        named = re.search(DAG_NODE, self.text)
        return named[1] if named else None
