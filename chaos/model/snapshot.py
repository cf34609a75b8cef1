"""What the pool looked like at one moment. `None` always means that the probe failed, never "empty"."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

Ad = Mapping[str, Any]
"""Chosen attributes of a ClassAd, evaluated. Undefined ones are absent."""

PARALLEL_UNIVERSE = 11
SCHEDULER_UNIVERSE = 7
LOCAL_UNIVERSE = 12


class JobStatus(IntEnum):
    IDLE = 1
    RUNNING = 2
    REMOVED = 3
    COMPLETED = 4
    HELD = 5
    TRANSFERRING_OUTPUT = 6
    SUSPENDED = 7


def job_id(ad: Ad) -> str:
    return f"{ad['ClusterId']}.{ad['ProcId']}"


@dataclass(frozen=True)
class Process:
    """Command lines are left out: they may hold secrets."""

    pid: int
    ppid: int
    started: str
    """With the pid, tells this process from a later one of the same number."""
    user: str
    name: str
    """The program, without folder or `.exe`."""
    stopped: bool = False
    job: str | None = None
    """The job that it is, or serves as starter or shadow, where the probe could tell."""
    tag: str | None = None
    """That job's run tag: empty if it is someone else's job, None if the probe couldn't tell."""

    @property
    def identity(self) -> tuple[int, str]:
        return self.pid, self.started


@dataclass(frozen=True)
class Scratch:
    """An entry in EXECUTE or a job's folder in SPOOL."""

    path: str
    job: str | None = None
    tag: str | None = None


@dataclass(frozen=True)
class Belonging:
    """Something that a run account owns outside scratch."""

    kind: str
    """Linux: file, shm, semaphore, message_queue. Windows: folder, hive, profile_key, profile."""
    name: str
    account: str
    holder: str | None = None
    """The process that keeps it open, where one was found."""
    unused: bool = False
    """Windows: it is no part of the profile that its account has loaded, so no job is using it."""


@dataclass(frozen=True)
class Holding:
    """A cgroup or a mount that a starter made for a job."""

    kind: str
    """`cgroup` or `mount`."""
    path: str
    pids: tuple[int, ...] = ()
    frozen: bool = False


@dataclass(frozen=True)
class NodeState:
    processes: tuple[Process, ...] | None = None
    scratch: tuple[Scratch, ...] | None = None
    belongings: tuple[Belonging, ...] | None = None
    holdings: tuple[Holding, ...] | None = ()
    """Only Linux execute nodes have any."""
    can_mount: bool = False
    """Its starters have the right to give a job mounts of its own."""


@dataclass(frozen=True)
class Snapshot:
    time: float
    queue: tuple[Ad, ...] | None = None
    """Our jobs only."""
    slots: tuple[Ad, ...] | None = None
    nodes: Mapping[str, NodeState] = field(default_factory=dict)
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why a probe failed, under `queue`, `slots` or a node's name."""
    probes: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    """By name and node, what each of the experiment's own probes printed."""
    watched: Mapping[str, Mapping[str, tuple[str, ...] | None]] = field(default_factory=dict)
    """By folder and node, each path at or under a folder in which nothing may be left."""
