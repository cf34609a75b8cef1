"""Why a job in a live pool's queue doesn't run."""

import contextlib

from chaos.checks.rules.proofs import shown
from chaos.logs.obstacles import Stage
from chaos.model.errors import PoolError
from chaos.model.snapshot import Ad, JobStatus, job_id
from chaos.pool.diagnosis import quoted_causes
from chaos.pool.live import Pool


def _mismatch(pool: Pool, job: Ad) -> str:
    """Which side of the match says no, by HTCondor's own evaluation."""
    with contextlib.suppress(PoolError):
        slots = pool.access_point.matches(job_id(job), pool.machines)
        free = [slot for slot in slots if slot.get("State") in ("Unclaimed", "Owner")]
        if not free:
            return " No slot is free." if slots else " The collector lists no slot."
        if not any(slot["Takes"] for slot in free):
            return f" Every free slot refuses it, with START = {shown(free[0]['Start'].encode())}"
        if not any(slot["Takes"] and slot["Suits"] for slot in free):
            return " Its requirements rule out every free slot that would take it."
        return " A free slot would take it, so the negotiator or the schedd holds it back."
    return ""


def why_waiting(pool: Pool, job: Ad, since: float | None = None) -> str:
    """Completes a sentence that starts with the job's name. The logs' lines follow on lines of their own."""
    status = JobStatus(job["JobStatus"])
    if status is JobStatus.IDLE and not job.get("NumShadowStarts"):
        causes = quoted_causes(pool.nodes, Stage.MATCHING, since)
        return f"was never matched.{_mismatch(pool, job)}{causes}"
    reason = shown(str(job.get("HoldReason", "")).encode())
    stage = Stage.STARTING | Stage.MATCHING if status is JobStatus.IDLE else Stage.STARTING
    return f"is still {status.name.lower()}. {reason}".strip() + quoted_causes(pool.nodes, stage, since)
