"""One job's line in the account."""

from dataclasses import dataclass, field
from enum import StrEnum

from chaos.checks.rules.proofs import proof
from chaos.checks.rules.tickets import Subject
from chaos.logs.job_life import JobLife, Logged, Run, failure_of, gist
from chaos.model.case import Attempt, FaultRecord, Submission
from chaos.model.events import Code, Event
from chaos.model.findings import Proof
from chaos.model.job_id import JobId
from chaos.model.snapshot import LOCAL_UNIVERSE, SCHEDULER_UNIVERSE, Ad

STARTING = 10
"""A job has its slot, and can be hit, for up to so many seconds before its start is logged."""
NOTICING = 120
"""HTCondor's connect timeouts and retries, which come on top of a job's lease."""
_STOCK_LEASE = 2400


class Why(StrEnum):
    FAULT = "fault"
    """A fault that may do this hit the run."""
    ASKED = "asked"
    """The job's own submit file asks for it."""
    POLICY = "policy"
    """The logs show that the site's policy did it."""
    TROUBLE = "trouble"
    """It followed a short outage or a daemon's error, which shouldn't have cost the job its run."""


@dataclass(frozen=True)
class Cause:
    why: Why
    what: str
    """In words, for people."""
    fault: FaultRecord | None = None
    proof: Proof | None = None


@dataclass(eq=False)
class Job:
    id: JobId
    submission: Submission
    life: JobLife
    """Its events. There are none if they were lost, or if DAGMan has erased them."""
    ad: Ad = field(default_factory=dict)
    """From the queue or the history. Empty if neither has it."""
    queued: bool = False
    records: dict[Run, list[Attempt]] = field(default_factory=dict)
    """What the harness's own job recorded of each run: one record for each rank."""
    spawned: set[Run] = field(default_factory=set)
    """The runs that a starter's log shows."""
    losses: dict[Run, Cause | None] = field(default_factory=dict)
    """Each run that another one followed, and why. None if nothing explains it."""
    holds: dict[Logged, Cause | None] = field(default_factory=dict)
    """Each time that it was put on hold, and why."""
    cut_short: Cause | None = None
    """Why it failed or was removed, if there is a reason."""
    asked: dict[Run, set[str]] = field(default_factory=dict)
    """The nodes of a parallel job's run by its shadow's log, since a rank may die before its first event."""

    @property
    def name(self) -> str:
        """As `cluster.proc`."""
        return str(self.id)

    @property
    def runs(self) -> list[Run]:
        """All that any witness knows of, in order."""
        return self.life.runs

    @property
    def dag_node(self) -> str | None:
        return self.life.dag_node or self.ad.get("DAGNodeName")

    @property
    def is_root(self) -> bool:
        """Whether it is the DAGMan that the harness submitted."""
        return self.submission.dag is not None and self.id.cluster == self.submission.cluster

    @property
    def under_the_schedd(self) -> bool:
        """Like DAGMan, it runs on the access point with no shadow, and starts again with its schedd."""
        return self.is_root or self.ad.get("JobUniverse") in (SCHEDULER_UNIVERSE, LOCAL_UNIVERSE)

    @property
    def is_dagman(self) -> bool:
        scheduled = self.ad.get("JobUniverse") == SCHEDULER_UNIVERSE
        return self.is_root or (scheduled and self.submission.dag is not None)

    @property
    def failure(self) -> tuple[Logged, str] | None:
        """The event that shows a status other than that of success, and that status in words."""
        wanted = f"return value {self.ad.get('JobSuccessExitCode', 0)}"
        for end in self.life.of(Code.TERMINATED)[-1:]:
            if (status := failure_of(end.event) or "return value 0") != wanted:
                return end, status
        return None

    @property
    def removal(self) -> Logged | None:
        """The event of its removal, unless it had ended by itself before."""
        return None if self.life.of(Code.TERMINATED) else next(iter(self.life.of(Code.ABORTED)), None)

    @property
    def stopped_by_a_fault(self) -> bool:
        return self.cut_short is not None and self.cut_short.why is Why.FAULT

    @property
    def succeeded(self) -> bool:
        if self.life.of(Code.TERMINATED, Code.ABORTED):
            return not self.failure and not self.removal
        return self.ad.get("ExitCode") == 0 and not self.queued and not self.ad.get("RemoveReason")

    def proof(self, event: Event) -> Proof:
        return proof(self.life.file, event.line, f"{event.code:03} ({event.job}) {gist(event)}".encode())

    def until(self, run: Run) -> float:
        """The latest that the run may have ended."""
        later = (other.start for other in self.runs if other.start > run.start)
        return run.end if run.end is not None else next(later, float("inf"))

    def subject(self, run: Run, *, lost: bool = False) -> Subject:
        """With `lost`, a ticket fits only if the run's last sign of life came soon enough after the fault."""
        beats = [record.alive[-1][1] for record in self.records.get(run, ()) if record.alive]
        frozen = any(one.event.code == Code.SUSPENDED for one in run.events)
        # A run that no event closed may have waited long for its successor.
        contact = run.last_contact if run.closing or run.last_contact != run.end else None
        signs = [time for time in (contact, None if frozen else min(beats, default=None)) if time is not None]
        lease = self.ad.get("JobLeaseDuration")
        return Subject(
            run.start - STARTING,
            self.until(run),
            {*run.nodes, *self.asked.get(run, ())} if run.stays and "" not in run.nodes else None,
            self.name,
            access_point=self.id.schedd,
            shown=min(signs) if lost and signs else None,
            delay=NOTICING + (lease if isinstance(lease, int | float) else _STOCK_LEASE),
        )
