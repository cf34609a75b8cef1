"""Whom each fault hit, by the evidence, and how long it took until they were at work again."""

from collections.abc import Sequence
from dataclasses import dataclass

from chaos.checks.account.job import Job
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.job_life import Run
from chaos.model.case import FaultRecord, Role
from chaos.model.events import Code
from chaos.model.excuses import LOG_RESOLUTION


@dataclass(frozen=True)
class Recovery:
    fault: FaultRecord
    victims: tuple[tuple[Job, Run], ...]
    """The runs that were live on its node, or under it, as it landed."""
    seconds: float | None
    """From its injection until it was over and each victim ran again or ended. None if that never came."""


def recoveries(logs: RunLogs, jobs: Sequence[Job]) -> list[Recovery]:
    roles = {node.name: node.roles for node in logs.evidence.case.nodes}
    found = []
    for fault in logs.evidence.case.faults:
        if not fault.confirmed or fault.start is None:
            continue
        local = roles.get(fault.node or "") == (Role.EXECUTE,)
        submits = Role.SUBMIT in roles.get(fault.node or "", ())
        schedd = logs.evidence.case.topology.primary_of(fault.node or "") if submits else None
        victims = tuple(
            (job, run)
            for job in jobs
            if schedd in (None, job.id.schedd)
            for run in job.runs
            if run.start <= (fault.landed or fault.start) + LOG_RESOLUTION
            and job.until(run) >= fault.start - (0 if run.outcome == "completed" else LOG_RESOLUTION)
            and (not local or fault.node in run.nodes)
        )
        times = [fault.recovered, *(_at_work_again(job, run, fault) for job, run in victims)]
        known = [time for time in times if time is not None]
        seconds = round(max(known) - fault.start, 1) if len(known) == len(times) else None
        found.append(Recovery(fault, victims, seconds))
    return found


def _at_work_again(job: Job, run: Run, fault: FaultRecord) -> float | None:
    assert fault.start is not None
    cause = job.losses.get(run)
    if run in job.losses and (cause is None or cause.fault in (fault, None)):
        return job.runs[job.runs.index(run) + 1].start
    if run.outcome not in ("completed", "failed") and run not in job.losses:
        return next((one.time for one in job.life.of(Code.ABORTED, Code.TERMINATED)), _left(job))
    # It kept its run, and may have had to reconnect or be continued.
    over = fault.end or fault.start
    resumed = (one.time for one in run.events if one.event.code in (Code.RECONNECTED, Code.UNSUSPENDED))
    paused = any(
        one.event.code in (Code.DISCONNECTED, Code.SUSPENDED) and one.time <= over for one in run.events
    )
    return next((time for time in resumed if paused and time >= fault.start), fault.start)


def _left(job: Job) -> float | None:
    """By the history, for a job whose end event was lost."""
    left: float | None = None if job.queued else job.ad.get("EnteredCurrentStatus")
    return left
