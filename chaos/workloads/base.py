"""A workload turns into files and a description of what they must produce. The runner submits them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from chaos.scenario.changes import PoolChange

SYSTEMS = ("linux", "windows")


@dataclass(frozen=True)
class Site:
    """Where a workload will run."""

    tag: str
    folder: str
    """Its own, on the access point."""
    run_folder: str
    """The gate's, on each execute node."""
    machines: Sequence[str]
    os: str = "linux"
    others: Sequence["Site"] = ()
    """The pool's execute nodes of another system."""
    access_point: str = ""
    """Its host name."""


@dataclass(frozen=True)
class Bundle:
    """Paths are relative to the site's folder."""

    files: Mapping[str, bytes]
    main: str
    """The submit file or DAG."""
    event_log: str
    executables: Sequence[str] = ()
    folders: Sequence[str] = ()
    append: Sequence[str] = ()
    """Submit commands to add."""
    tasks: Mapping[str, str] = field(default_factory=dict)
    dag_nodes: Sequence[str] = ()
    dag_edges: Sequence[tuple[str, str]] = ()
    jobs_log: str | None = None
    """A DAG's node jobs log here too, since DAGMan's own log leaves some events out."""
    scripts_log: str | None = None
    """Each script of a DAG adds a line to it."""
    start: str | None = None
    """The folder from which it is submitted. By default, that of `main`."""
    modes: Mapping[str, int] = field(default_factory=dict)
    """Of those files and folders that have one of their own."""
    outputs: Mapping[str, str] = field(default_factory=dict)
    """The files that must come back, each with a regular expression for its end."""
    spool: bool = False
    """Its files are sent to the schedd, and its output has to be fetched from there."""
    checkpoints: int = 0
    """How many each job saves."""
    gpus: int = 0
    """How many each job asks for."""


@dataclass(frozen=True)
class Workload(ABC):
    kind: ClassVar[str]
    access_point: str = field(default="", kw_only=True)
    """Such as `ap2`. Without it, the harness's own serial workloads take turns among the access points."""

    @property
    def width(self) -> int:
        """How many jobs reach the gate together."""
        return 1

    @property
    def span(self) -> float:
        """For how many seconds its jobs keep coming, if they do."""
        return 0

    @property
    def slots_needed(self) -> int:
        """Without this many, it can't start."""
        return 1

    @property
    def systems(self) -> Sequence[str]:
        """It runs on the first of these that the pool has execute nodes of."""
        return SYSTEMS

    @property
    def form(self) -> str:
        """vanilla, parallel, dag or submit: how it is submitted and judged."""
        return self.kind

    def change(self) -> PoolChange:
        """What it needs of the pool."""
        return PoolChange()

    def details(self) -> Sequence[str]:
        """Lines for a printed plan."""
        return ()

    @abstractmethod
    def bundle(self, site: Site) -> Bundle: ...
