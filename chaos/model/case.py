"""`case.json`: what one case set out to do, and what the harness did. Times are pool time since 1970."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from chaos.model.duties import Turn
from chaos.model.excuses import Excuse
from chaos.model.storage import Output, PowerCut
from chaos.model.topology import Role as Role
from chaos.model.topology import Topology
from chaos.model.traits import Trait

EVIDENCE_FORMAT = 2


class Promise(StrEnum):
    """What an experiment holds HTCondor to, beyond the checks that always apply."""

    NO_RERUN = "no_rerun"
    """No job that was running starts again, whatever the faults excuse."""
    RECONNECT = "reconnect"
    """Every victim's event log shows that it reconnected."""
    ONLY_VICTIMS_RERUN = "only_victims_rerun"
    """A job starts again only if a fault that may cost it its run hit that run."""


class Ending(StrEnum):
    """Why the harness stopped waiting for the jobs."""

    UNFINISHED = "unfinished"
    """The harness died, or the pool never got as far as running jobs."""
    DRAINED = "drained"
    TIMERS_EXPIRED = "timers_expired"
    """Nothing happened for longer than all of the pool's timers allow."""
    TIMEOUT = "timeout"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class ClockStep:
    """A fault set a node's wall clock."""

    time: float
    ahead: float
    """How far the clock was ahead from then on, beyond what `time_map` says."""
    lines: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """For each log in the evidence, how many lines it had just before the step and just after it."""


@dataclass(frozen=True)
class NodeRecord:
    name: str
    roles: tuple[Role, ...]
    os: str = "linux"
    machine: str = ""
    """The `Machine` attribute of its ads."""
    version: str = ""
    utc_offset: float = 0.0
    """How far the timestamps in this node's logs were ahead of pool time when the case began."""
    run_accounts: str = ""
    """A regular expression for the accounts that jobs run as."""
    time_map: tuple[tuple[float, float], ...] = ()
    """Moments at which its clock was read or set, in order: each in pool time, and as its logs write it."""
    watched_accounts: str = ""
    """A regular expression for the accounts whose belongings were listed: all that a job might run as."""
    clock_steps: tuple[ClockStep, ...] = ()
    """The rest of its time map. They are taken out of each log as it is read, before `pool_time` applies."""

    def pool_time(self, logged: float) -> float:
        """`logged` is a timestamp of this node's logs, counted as if it were UTC."""
        if not self.time_map:
            return logged - self.utc_offset
        pool, local = next((pair for pair in reversed(self.time_map) if pair[1] <= logged), self.time_map[0])
        return pool + logged - local


@dataclass(frozen=True)
class DagRecord:
    """Paths are relative to the evidence folder."""

    dagman_out: str
    nodes_log: str
    nodes: tuple[str, ...] = ()
    """The nodes that must run. Empty for a user's DAG, which may splice, nest and skip."""
    edges: tuple[tuple[str, str], ...] = ()
    """(parent, child) pairs."""
    jobs_log: str | None = None
    """The node jobs' own event log, which has the events that DAGMan's leaves out."""
    scripts_log: str | None = None
    """The file to which each PRE and POST script of a built-in DAG adds a line."""


@dataclass(frozen=True)
class Submission:
    """One workload as it was submitted. Paths are relative to the evidence folder."""

    name: str
    kind: str
    """vanilla, parallel or dag."""
    cluster: int
    folder: str
    event_log: str
    """For a DAG, the log of the DAGMan job itself."""
    procs: int = 1
    dag: DagRecord | None = None
    tasks: Mapping[str, str] = field(default_factory=dict)
    """The token that each task must return. Empty for a user's own jobs."""
    schedd: str = ""
    """The name of its access point."""
    clusters: tuple[tuple[int, int], ...] = ()
    """Each cluster that it made, with its number of jobs. Empty where that wasn't recorded."""
    outputs: Mapping[str, str] = field(default_factory=dict)
    """The files that a user's own jobs must return, each with a regular expression for its end."""
    checkpoints: int = 0
    """How many each of the harness's own jobs saves."""
    gpus: int = 0
    """How many each of the harness's own jobs asks for."""
    output_size: int = 0
    """How many bytes each task writes before its token. 0 where that isn't known."""


@dataclass(frozen=True)
class Attempt:
    """A job's own record of one run on one node."""

    task: str
    job: str
    node: str
    pid: int
    alive: tuple[tuple[float, float], ...]
    """The spans in which it was making progress."""
    completed: bool
    inherited: bool = False
    """On Windows, it found an earlier job's mark in its profile."""
    profile: str | None = None
    """On Windows, the folder of the profile that it asked for. Empty if it couldn't write there."""
    schedd: str = ""
    account: str = ""
    """On Linux, the one that it ran as."""
    resumed: int | None = None
    """If it saves checkpoints, the number of the one that this run began from. 0 is none."""
    gpus: tuple[str, ...] = ()
    """Those that its environment told it to use."""


@dataclass(frozen=True)
class FaultRecord:
    step: int
    kind: str
    description: str
    node: str | None = None
    victims: tuple[str, ...] = ()
    """The jobs that were live on the target when the fault was aimed."""
    start: float | None = None
    """When the injection began. None if the fault was never injected."""
    end: float | None = None
    """When the harness was done with it, whether or not the node had recovered."""
    confirmed: bool = False
    effect: str = ""
    """What was seen to happen, or why nothing was."""
    undone: bool = False
    excuses: tuple[Excuse, ...] = ()
    traits: tuple[Trait, ...] = ()
    landed: float | None = None
    """When its effect was seen."""
    lifted: float | None = None
    """When its undo had been carried out."""
    recovered: float | None = None
    """When the undo was seen to have worked."""


@dataclass(frozen=True)
class Override:
    """A setting that the harness made."""

    role: Role
    name: str
    value: str
    reason: str
    replaced: str | None = None
    """What the user's own config.d had set it to."""


@dataclass(frozen=True)
class Canary:
    finished: bool
    detail: str = ""
    submitted: bool = True
    """False if the pool didn't form, so that there was nowhere to submit it."""


@dataclass(frozen=True)
class CaseRecord:
    id: str
    tag: str
    """The value of `ChaosTag` in all of this case's jobs."""
    format: int = EVIDENCE_FORMAT
    description: str = ""
    pool: str = ""
    shared: bool = False
    """Other people use the pool, so only what is ours and new can be judged."""
    timers: str = "short"
    clock: float = 1
    lag: float | None = None
    """The longest that the pool was kept from running, in pool seconds."""
    plan: Mapping[str, Any] = field(default_factory=dict)
    promises: tuple[Promise, ...] = ()
    owner: str = ""
    nodes: tuple[NodeRecord, ...] = ()
    overrides: tuple[Override, ...] = ()
    submissions: tuple[Submission, ...] = ()
    faults: tuple[FaultRecord, ...] = ()
    """One for each planned step, injected or not."""
    attempts: tuple[Attempt, ...] = ()
    started: float = 0
    ended: float = 0
    ending: Ending = Ending.UNFINISHED
    settled: bool = False
    """The pool came clean, or was given all the time that its timers allow."""
    opening_canary: Canary | None = None
    closing_canary: Canary | None = None
    rejected: str = ""
    """What HTCondor said when it refused a submit file or a DAG."""
    problems: tuple[str, ...] = ()
    """What kept the harness from doing its part. Any of them rules out a pass."""
    files: Mapping[str, int] = field(default_factory=dict)
    """The size of each collected file, so that a lost or cut one is noticed."""
    topology: Topology = field(default_factory=Topology)
    checks: tuple[str, ...] = ()
    """The names of the user's own checks, without which the case can't pass."""
    recovers_within: float | None = None
    """The promised limit of the recovery time, in seconds."""
    watched: tuple[str, ...] = ()
    """The folders in which nothing may be left."""
    not_tested: tuple[str, ...] = ()
    """How the pool differed from the site's, a sentence each."""
    assertions: tuple[str, ...] = ()
    """What a test of the user's own found to be wrong."""
    turns: tuple[Turn, ...] = ()
    """What was seen of each negotiator or schedd that several nodes take turns to run."""
    marked: float | None = None
    """From when on each negotiator had to know the marked user's priority."""
    outputs: Mapping[str, Output] = field(default_factory=dict)
    """By the name of its copy, each output of the harness's own jobs."""
    power_cuts: tuple[PowerCut, ...] = ()
    jumping: bool = False
    """Its clock jumped over idle time, and ran at the rate 1 in between."""
    time_map: tuple[tuple[float, float], ...] = ()
    """Wall time and pool time, at the start and after jumps. Jumps in quick succession share a pair."""
    kept_busy: Mapping[str, float] = field(default_factory=dict)
    """The programs for which that clock ran at real speed for long, with the seconds."""
    span: float = 0
    """For how many seconds jobs were to keep coming. Above 0, `gauges.jsonl` tells what the daemons held."""


@dataclass(frozen=True)
class Entry:
    """A line of `history.jsonl`."""

    time: float
    wall: float
    """Wall seconds since the case began."""
    kind: str
    message: str
    node: str | None = None
