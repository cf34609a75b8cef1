"""What the harness knows while a case runs. Triggers and selectors are pure functions of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from chaos.logs.job_life import LIVE_EVENTS
from chaos.logs.job_life import STATE_EVENTS as STATE_EVENTS
from chaos.model.case import FaultRecord, NodeRecord
from chaos.model.events import Code
from chaos.model.snapshot import PARALLEL_UNIVERSE, SCHEDULER_UNIVERSE, Ad, JobStatus, job_id
from chaos.model.topology import Topology


@dataclass(frozen=True)
class Trace:
    """A job's event log so far."""

    last: int = Code.SUBMIT
    """The latest event that changed its state."""
    seen: Mapping[int, float] = field(default_factory=dict)
    """When the harness last read each kind of event."""

    def since(self, time: float, *codes: int) -> bool:
        return any(self.seen.get(code, 0) > time for code in codes)

    @property
    def live(self) -> bool:
        """It has started, and is in touch with its shadow."""
        return self.last in LIVE_EVENTS

    @property
    def ended(self) -> bool:
        return self.since(0, Code.TERMINATED, Code.ABORTED)


@dataclass(frozen=True)
class Situation:
    now: float
    nodes: Sequence[NodeRecord] = ()
    queue: Sequence[Ad] | None = None
    """The schedd's latest answer. None if it has never given one."""
    slots: Sequence[Ad] | None = None
    asked: float = 0
    """When that answer was asked for."""
    traces: Mapping[str, Trace] = field(default_factory=dict)
    width: int = 1
    """How many jobs can be at the gate at once."""
    faults: Sequence[FaultRecord] = ()
    """The steps that have landed."""
    gate_open: bool = False
    alive_interval: float = 0
    lease: float = 0
    starting: Collection[str] = ()
    """The harness's own jobs that have logged their start, and have yet to reach the gate."""
    topology: Topology = field(default_factory=Topology)
    on_duty: Collection[str] = ()
    """Of the nodes that take turns to run a negotiator or a schedd, those whose turn it is."""
    submitted_to: Sequence[str] = ()
    """The schedd of each workload."""

    def stands_by(self, node: str) -> bool:
        return bool(self.topology.group_of(node)[1:]) and node not in self.on_duty

    def trace(self, job: str) -> Trace:
        return self.traces.get(job, Trace())

    @property
    def jobs(self) -> list[Ad]:
        """Our jobs in the queue, without DAGMan. A parallel job is its proc 0, which has all its events."""
        return [
            ad
            for ad in self.queue or ()
            if ad["JobUniverse"] != SCHEDULER_UNIVERSE
            and (ad["JobUniverse"] != PARALLEL_UNIVERSE or ad["ProcId"] == 0)
        ]

    @property
    def dagmans(self) -> list[Ad]:
        """Our DAGMans, and any other job of the scheduler universe, that run."""
        own = (ad for ad in self.queue or () if ad["JobUniverse"] == SCHEDULER_UNIVERSE)
        return [ad for ad in own if ad["JobStatus"] == JobStatus.RUNNING]

    @property
    def running(self) -> list[Ad]:
        """Jobs that both the queue and the event log show as started, suspended ones included."""
        active = (JobStatus.RUNNING, JobStatus.SUSPENDED)
        return [ad for ad in self.jobs if ad["JobStatus"] in active and self.trace(job_id(ad)).live]

    @property
    def placed(self) -> list[Ad]:
        """Jobs that hold a slot, whether they are starting, running, disconnected or on their way out."""
        waiting = (JobStatus.IDLE, JobStatus.HELD)
        return [ad for ad in self.jobs if ad["JobStatus"] not in waiting and self.nodes_of(ad)]

    def nodes_of(self, job: Ad) -> list[str]:
        """The nodes that a job runs on, by rank."""
        parallel = job["JobUniverse"] == PARALLEL_UNIVERSE
        ads = [ad for ad in self.queue or () if ad["ClusterId"] == job["ClusterId"]] if parallel else [job]
        names = {node.machine.lower(): node.name for node in self.nodes}
        slots = (
            slot
            for ad in sorted(ads, key=lambda ad: ad["ProcId"])
            for slot in (ad.get("RemoteHosts") or ad.get("RemoteHost", "")).lower().split(",")
        )
        machines = (slot.rpartition("@")[2].strip() for slot in slots)
        return [names[machine] for machine in machines if machine in names]

    def placed_on(self, node: str) -> list[str]:
        return [job_id(ad) for ad in self.placed if node in self.nodes_of(ad)]

    def running_on(self, node: str) -> list[str]:
        return [job_id(ad) for ad in self.running if node in self.nodes_of(ad)]
