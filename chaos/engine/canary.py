"""A small job with file transfer: the only proof that a pool works."""

from collections.abc import Sequence

from chaos.checks.rules.proofs import shown
from chaos.engine.observer import Observer
from chaos.engine.submitting import Submitted, submit
from chaos.logs.obstacles import Stage
from chaos.model.case import Canary
from chaos.model.errors import PoolError
from chaos.model.events import Code
from chaos.model.snapshot import JobStatus
from chaos.pool.diagnosis import quoted_causes
from chaos.pool.live import Pool
from chaos.pool.waiting_jobs import why_waiting
from chaos.workloads.canary import Canary as CanaryJob

_LEAST_WALL_SECONDS = 10
"""Starting processes takes real time, however fast the clock runs."""
_RUNNING_WALL_SECONDS = 30
"""More, once it has a slot: on a busy machine it is slow, and not stuck."""


def run_canary(
    pool: Pool, observer: Observer, name: str, seconds: float, machines: Sequence[str] = ()
) -> Canary:
    """From each access point at once."""
    # Other people's trouble is in a shared pool's logs too.
    since = pool.clock.now() if pool.shared else None
    canaries = []
    for number, via in enumerate(pool.access_point.members):
        try:
            canaries.append(submit(pool, CanaryJob(machines), f"{name}-{via.name}" if number else name, via))
        except PoolError as error:
            return Canary(False, str(error))
        observer.follow(canaries[-1].job_logs[0], schedd=via.name)
    for canary in canaries:
        if not (outcome := _outcome(pool, observer, canary, seconds, since)).finished:
            return (
                Canary(False, f"from {canary.record.schedd}, {outcome.detail}") if canaries[1:] else outcome
            )
    return Canary(True)


def _outcome(
    pool: Pool, observer: Observer, canary: Submitted, seconds: float, since: float | None
) -> Canary:
    host = pool.access_point_on(canary.record.schedd).host
    cluster = canary.record.cluster
    jobs = [f"{cluster}.{proc}" for proc in range(canary.record.procs)]
    deadline = pool.clock.deadline(max(_LEAST_WALL_SECONDS, pool.clock.wall(seconds)))
    while True:
        situation = observer.situation()
        traces = [situation.trace(job) for job in jobs]
        if all(trace.ended for trace in traces):
            break
        matched = all(trace.since(0, Code.FILE_TRANSFER, Code.EXECUTE) for trace in traces)
        late = situation.now > deadline + matched * _RUNNING_WALL_SECONDS * pool.clock.rate
        if late or any(trace.last == Code.HELD for trace in traces):
            return Canary(False, _why_not(pool, cluster, since))
        observer.await_news()
    for task, token in canary.record.tasks.items():
        if token.encode() not in (host.read(f"{canary.folder}/{task}.out") or b""):
            said = shown(b" ".join((host.read(f"{canary.folder}/{task}.err") or b"").split()))
            causes = quoted_causes(pool.nodes, Stage.STARTING, since)
            return Canary(False, f"the canary ended without its token. {said}".strip() + causes)
    return Canary(True)


def _why_not(pool: Pool, cluster: int, since: float | None) -> str:
    try:
        ads = pool.access_point.queue(f"ClusterId == {cluster}")
    except PoolError as error:
        return f"the schedd doesn't answer ({error}){quoted_causes(pool.nodes, Stage.FORMING, since)}"
    if not ads:
        return "the canary left the queue without an end event."
    # Of the canaries of several nodes, some may have run.
    waiting = next((ad for ad in ads if ad["JobStatus"] != JobStatus.RUNNING), ads[0])
    return f"the canary {why_waiting(pool, waiting, since)}"
