"""Finds who says that a job is gone. Ids repeat between pools, so the time has to fit as well."""

from collections import defaultdict
from collections.abc import Iterable

from chaos.logs.stamps import DAY, ZONE_SLACK, Stamp
from chaos.logs.witness import Witness
from chaos.model.excuses import LOG_RESOLUTION

LONGEST_SILENCE = 31 * DAY
"""A job that ends later than this after its last event is taken for another with the same id."""


def follows(later: Stamp | None, earlier: Stamp | None) -> bool:
    """Whether `later` may be the next thing that happened to a job. An unknown time may be any."""
    if later is None or earlier is None:
        return True
    slack = LOG_RESOLUTION if later.utc == earlier.utc else ZONE_SLACK
    return -slack <= later.since(earlier) <= LONGEST_SILENCE


class Witnesses:
    def __init__(self, statements: Iterable[Witness]) -> None:
        self._by_job: dict[str, list[Witness]] = defaultdict(list)
        for witness in statements:
            self._by_job[witness.job].append(witness)

    def of(self, job: str, last_seen: Stamp | None) -> Witness | None:
        """The first to say that `job` left the queue after it was last seen."""
        return next((found for found in self._by_job.get(job, ()) if follows(found.stamp, last_seen)), None)
