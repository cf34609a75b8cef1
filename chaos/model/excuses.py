"""What a fault is allowed to cause. Checks excuse these effects and nothing else."""

from dataclasses import dataclass
from enum import StrEnum

LOG_RESOLUTION = 2.0
"""Logs cut their timestamps to whole seconds, so windows get this much slack."""


class Effect(StrEnum):
    SIGNAL = "signal"
    """Process `pid` died of `signal`: its stack dump, and its parent's report of that death."""
    MESSAGE = "message"
    """A daemon log has the catalogue entry whose code is `message`."""
    RERUN = "rerun"
    HOLD = "hold"
    REMOVAL = "removal"
    JOB_FAILURE = "job_failure"
    """The job ended with a signal or a status other than 0."""
    OVERLAP = "overlap"
    """An attempt that was frozen or cut off lived on beside the next one."""
    LOST_EVENT = "lost_event"
    RESTART = "restart"
    """A daemon was started anew."""
    DISCONNECT = "disconnect"
    """A shadow lost touch with its starter, for too short a time to give the job up."""
    LOST_RECORD = "lost_record"
    """The schedd couldn't write down what a job had done."""
    SCRIPT_FAILURE = "script_failure"
    """The DAG node that `message` names failed, since a script of its last try did."""


@dataclass(frozen=True)
class Excuse:
    """A ticket for one effect, on one node, for one job or daemon, in one span of time.

    The fault's own span stands in for a `start` or `end` that is None. Any other field that is None matches
    anything.
    """

    effect: Effect
    node: str | None = None
    daemon: str | None = None
    """In lower case and without `condor_`, such as `schedd` or `shared_port`."""
    job: str | None = None
    pid: int | None = None
    signal: int | None = None
    message: str | None = None
    start: float | None = None
    end: float | None = None
    times: int | None = 1
    """How often each job or daemon may use it. None, for a fault that goes on doing harm, is no limit."""
    spares_end: bool = False
    """Of the events that may be lost, a job's last isn't one."""

    def spans(self, time: float | None) -> bool:
        """Whether the window holds `time`. An unknown time is inside only an unbounded window."""
        if time is None:
            return self.start is None and self.end is None
        return self.overlaps(time, time)

    def overlaps(self, first: float, last: float) -> bool:
        after_start = self.start is None or last >= self.start - LOG_RESOLUTION
        return after_start and (self.end is None or first <= self.end + LOG_RESOLUTION)
