import math
from dataclasses import dataclass, field
from typing import ClassVar

from chaos.model.errors import InputError
from chaos.scenario.changes import PoolChange
from chaos.workloads.base import Bundle, Site
from chaos.workloads.gated import EVENT_LOG, JOB, GatedWorkload

_MOST_HOURS = 24 * 31
_MOST_JOBS = 20_000
_LOGS = ("MASTER", "SHARED_PORT", "COLLECTOR", "NEGOTIATOR", "NEGOTIATOR_MATCH", "HAD", "REPLICATION")
_LOGS_OF_JOBS = ("SCHEDD", "SHADOW", "SHADOW_STATS", "STARTD", "STARTER", "STARTER_STATS")
_KEEP_ROTATED = "\n".join(
    [
        *(f"MAX_NUM_{log}_LOG = 1000000" for log in (*_LOGS, *_LOGS_OF_JOBS)),
        "MAX_HISTORY_ROTATIONS = 1000000",
        f"HISTORY_HELPER_MAX_HISTORY = {2 * _MOST_JOBS}",
        "MAX_PROCD_LOG = 3 Gb",  # it keeps only one old file. This means no limit, and 0 means no log
    ]
)


@dataclass(frozen=True)
class Stream(GatedWorkload):
    """Jobs that follow each other for so many `hours` of pool time, `jobs` at once. They wait at no gate.

    Its case watches the daemons for steady growth, and keeps every log that is rotated.
    """

    kind: ClassVar[str] = "stream"
    linux_only: ClassVar[bool] = True
    hours: float = 24
    jobs: int = 4
    duration: float = field(default=1800, kw_only=True)
    """Pool seconds that each job works for."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.hours, int | float) or not 0 < self.hours <= _MOST_HOURS:
            raise InputError(f"hours should be a number above 0 and up to {_MOST_HOURS}, not {self.hours!r}")
        if self.jobs * self.span > _MOST_JOBS * self.duration:
            raise InputError(f"a stream has at most {_MOST_JOBS} jobs. Make its duration longer")

    @property
    def span(self) -> float:
        return self.hours * 3600

    @property
    def width(self) -> int:
        return self.jobs

    def change(self) -> PoolChange:
        return super().change() | PoolChange(config={"all": _KEEP_ROTATED})

    def bundle(self, site: Site) -> Bundle:
        total = self.jobs * math.ceil(self.span / self.duration)
        more = {"max_materialize": self.jobs}
        description = self.description(site, "job$(Process)", gate="0", queue=total, more=more)
        return Bundle(
            self.files(site) | {"stream.sub": description},
            "stream.sub",
            EVENT_LOG,
            executables=[JOB],
            tasks=self.tokens(site, (f"job{proc}" for proc in range(total))),
        )
