"""The jobs that a pool carries through a rolling upgrade: ours, which wait at the gate, and the site's."""

from collections.abc import Sequence

from chaos.condor.access_point import Rejected
from chaos.engine.session import Session
from chaos.model.errors import Unsupported
from chaos.model.snapshot import PARALLEL_UNIVERSE, Ad, JobStatus, job_id
from chaos.workloads import Dag, Parallel, Vanilla
from chaos.workloads.base import Workload
from chaos.workloads.gated import GatedWorkload

# They stay at the gate until the end, so a drain mustn't wait for them, nor they for the site's backlog.
_EAGER = {"max_job_retirement_time": "0", "priority": "1000"}
# One rank, since a job that loses only some goes on without them: see known_bugs/parallel_evicted_rank.
PARALLEL = Parallel(ranks=1, submit=_EAGER)
WORKLOADS = (Vanilla(jobs=2, submit=_EAGER), PARALLEL, Dag.chain(3, submit=_EAGER))
JOBS = sum(workload.width for workload in WORKLOADS)
_SLOWDOWN = 3
"""The site's jobs get half of the slots, and a step may send them back to their start."""


def without_parallel(why: str) -> str:
    return f"The rolling upgrade had no parallel job, because {why}"


class Cargo:
    def __init__(self, session: Session, own: Sequence[Workload] = (), own_seconds: float = 0) -> None:
        """`own_seconds` is the pool time that the site's jobs took in a quiet pool."""
        self.own_patience = _SLOWDOWN * own_seconds
        self._work, self._observer, self._own = session.work, session.observer, own
        self._own_since = 0.0
        self._clock = session.pool.clock
        self.not_tested: list[str] = []

    def load(self, workloads: Sequence[Workload]) -> None:
        for workload in workloads:
            try:
                self._work.submit(workload)
            except (Rejected, Unsupported) as refusal:
                if workload != PARALLEL:
                    raise
                said = " ".join(str(refusal).split())
                self.not_tested.append(without_parallel(f"the pool refuses it: {said}"))

    @property
    def _gated(self) -> dict[int, Workload]:
        submitted = self._work.submitted
        return {
            one.record.cluster: one.workload for one in submitted if isinstance(one.workload, GatedWorkload)
        }

    @property
    def has_parallel(self) -> bool:
        return PARALLEL in self._gated.values()

    @property
    def width(self) -> int:
        """How many of our jobs run at once."""
        return JOBS - (0 if self.has_parallel else PARALLEL.width)

    def _is_ours(self, ad: Ad) -> bool:
        return ad.get("DAGManJobId", ad["ClusterId"]) in self._gated

    def _is_own(self, ad: Ad) -> bool:
        """A canary has ChaosGated too, and a job that is left in the queue has ended."""
        return not (self._is_ours(ad) or "ChaosGated" in ad or ad["JobStatus"] == JobStatus.COMPLETED)

    def ours_running(self, node: str | None = None) -> list[str]:
        """Those at the gate."""
        situation = self._observer.situation()
        ads = (ad for ad in situation.running if node is None or node in situation.nodes_of(ad))
        return [job_id(ad) for ad in ads if ad.get("ChaosGated")]

    def ours_waiting(self) -> list[Ad]:
        ads = self._observer.situation().queue or ()
        return [ad for ad in ads if self._is_ours(ad) and ad["JobStatus"] != JobStatus.RUNNING]

    def parallel_jobs(self) -> list[str]:
        return [
            job_id(ad) for ad in self._observer.situation().jobs if ad["JobUniverse"] == PARALLEL_UNIVERSE
        ]

    def own_running(self) -> bool:
        return any(map(self._is_own, self._observer.situation().running))

    def top_up(self) -> bool:
        """Nothing holds the site's jobs at a gate, so they are submitted anew once they have all ended."""
        situation = self._observer.situation()
        if (
            not self._own
            or situation.asked < self._own_since
            or any(map(self._is_own, situation.queue or ()))
        ):
            return False
        for workload in self._own:
            self._work.submit(workload)
        self._own_since = self._clock.now()
        return True
