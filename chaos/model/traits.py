"""What the harness has to know about a fault in order to conduct and measure it."""

from enum import StrEnum


class Trait(StrEnum):
    FREEZES_NODE = "freezes_node"
    """The time that the node loses is the fault's doing, and isn't counted as lag."""
    SUSPENDS_JOBS = "suspends_jobs"
    """A victim that is still suspended after the undo is continued, as an administrator would."""
    REMOVES_JOBS = "removes_jobs"
    """Its victims are never let finish, so only HTCondor can end them."""
    SPARES_DAEMONS = "spares_daemons"
    """No daemon may start anew because of it."""
    AWAITS_JOBS = "awaits_jobs"
    """It may let its victims finish first, and counts all the same."""
    ARMED = "armed"
    """It is set like a trap, holds no other step up, and lands when the pool springs it."""
    STALLS_TIMERS = "stalls_timers"
    """Its node's daemons may fall silent for a while, as it lands and as it is undone."""
