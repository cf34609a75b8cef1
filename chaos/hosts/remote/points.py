"""The harness's side of the table of crash points. points.c has the daemons' side."""

import ctypes
import glob
import mmap
import os
import re
import time
from functools import lru_cache
from typing import Any, Dict, List, Optional

from chaos.hosts.remote.serve import operation, real_seconds

_WORKING = 1
_FIRING_SECONDS = 5
_LOG_TAIL = 4 << 20


def _numbers(names: str, kind: Any = ctypes.c_uint32) -> List[Any]:
    return [(name, kind) for name in names.split()]


def _texts(*sizes: Any) -> List[Any]:
    return [(name, ctypes.c_char * size) for name, size in sizes]


class _Point(ctypes.Structure):
    _fields_ = [
        ("key", ctypes.c_uint64),
        *_numbers("ready order passes passes_in_recovery build id node unused"),
        *_texts(("daemon", 16), ("call", 16), ("subject", 256), ("stack", 1720)),
    ]


class _Arm(ctypes.Structure):
    _fields_ = [
        *_numbers("armed closed action error after nth build id"),
        *_texts(("daemon", 16), ("call", 16), ("file", 256), ("functions", 480)),
        *_texts(("plumbing", 1024), ("peers", 4352)),
        ("nodes", ctypes.c_uint8 * 256),
        *_numbers("passes remarks claimed fired node index"),
        *_numbers("daemon_pid pid", ctypes.c_int32),
        ("time", ctypes.c_double),
        *_texts(("subject", 256)),
    ]


class _Table(ctypes.Structure):
    _fields_ = [
        *_numbers("phase points_seen overflowed unused"),
        ("arms", _Arm * 32),
        ("points", _Point * 8192),
    ]


@lru_cache(maxsize=None)
def _table(path: str) -> _Table:
    with open(path, "r+b") as file:
        return _Table.from_buffer(mmap.mmap(file.fileno(), ctypes.sizeof(_Table)))


def _row(point: _Point) -> Dict[str, Any]:
    row = {name: getattr(point, name) for name in ("order", "passes", "passes_in_recovery", "node")}
    for name in ("daemon", "call", "subject", "stack"):
        row[name] = getattr(point, name).decode(errors="replace")
    return dict(row, id="{:04x}-{:08x}".format(point.build, point.id))


@operation
def make_point_table(path: str) -> None:
    """Any account may write it, since DAGMan runs as its owner."""
    file = os.open(path, os.O_RDWR | os.O_CREAT)
    os.fchmod(file, 0o666)
    os.ftruncate(file, ctypes.sizeof(_Table))
    os.close(file)


@operation
def watch_points(path: str, on: bool) -> None:
    table = _table(path)
    table.phase = (table.phase or _WORKING) if on else 0


@operation
def points_passed(path: str) -> List[Dict[str, Any]]:
    """In the order of their first passes."""
    table = _table(path)
    if table.overflowed:
        raise RuntimeError("the daemons passed more than {} points".format(len(table.points)))
    merged = {}  # type: Dict[str, Dict[str, Any]]
    for row in sorted((_row(point) for point in table.points if point.order), key=lambda row: row["order"]):
        first = merged.setdefault(row["id"], row)
        for count in () if first is row else ("passes", "passes_in_recovery"):
            first[count] += row[count]
    return list(merged.values())


@operation
def arm_point(path: str, slot: int, nodes: List[int], settings: Dict[str, Any]) -> None:
    arm = _table(path).arms[slot]
    for name, value in settings.items():
        setattr(arm, name, value.encode() if isinstance(value, str) else value)
    for node in nodes:
        arm.nodes[node] = 1
    arm.armed = 1


@operation
def read_arm(path: str, slot: int, close: bool) -> Dict[str, Any]:
    """With `close`, it won't fire from now on, unless a daemon is in the middle of that."""
    table = _table(path)
    arm = table.arms[slot]
    if close:
        arm.closed = 1
        os.sched_yield()  # a system call, so that the daemons see that before `claimed` is read
        deadline = real_seconds() + _FIRING_SECONDS
        while arm.claimed and not arm.fired and real_seconds() < deadline:
            time.sleep(0.01)
    told = {name: getattr(arm, name) for name in ("fired", "claimed", "passes", "remarks")}
    if told["fired"]:
        point = dict(_row(table.points[arm.index]), subject=arm.subject.decode(errors="replace"))
        told.update(point=dict(point, node=arm.node), time=arm.time, pids=[arm.daemon_pid, arm.pid])
    return told


@operation
def job_of_pid(logs: str, pid: int) -> Optional[str]:
    """The job that a shadow or starter last served, by its own lines in the logs that begin with `logs`."""
    said = r"\((\d+\.\d+)\) \({0}\):|\(pid:{0}\) (?:Job|Starting a \w+ universe job with ID:) (\d+\.\d+)"
    job = None
    for path in sorted(glob.glob(glob.escape(logs) + "*"), key=os.path.getmtime):
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _LOG_TAIL))
            for found in re.findall(said.format(pid).encode(), file.read()):
                job = b"".join(found).decode()
    return job
