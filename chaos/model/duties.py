"""Daemons that several nodes take turns to run: the negotiator under HAD, and a schedd on a shared spool."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

TIME_TO_ASK = 60
"""A negotiator that ran undisturbed for this many seconds has been asked for the marked priority."""
MARKED_USER = "chaos-marker@chaos.test"
MARKED_FACTOR = 4321.0
"""The priority factor that the harness gives a user who has no jobs, to see whether it survives."""
_STARTING = 30
"""For a daemon to start or stop, and for the harness to see it."""


class Standing(StrEnum):
    ACTIVE = "active"
    STOPPED = "stopped"
    ABSENT = "absent"
    UNSEEN = "unseen"
    """The node didn't answer."""


@dataclass(frozen=True)
class Turn:
    """A span in which every look at a node found its shared daemon in the same state."""

    node: str
    standing: Standing
    first: float
    last: float
    pid: int | None = None
    factor: float | None = None
    """The marked user's priority factor, as this negotiator told it: 0 for a user that it doesn't know."""


def seconds_in(config: Mapping[str, str], name: str, stock: int) -> int:
    text = config.get(name, "").strip()
    return int(text) if text.isdecimal() else stock


def election_round(config: Mapping[str, str]) -> int:
    """HAD takes one step of its election in this time."""
    managers = len(config.get("HAD_LIST", "").replace(",", " ").split())
    return 2 * (2 * seconds_in(config, "HAD_CONNECTION_TIMEOUT", 5) * max(2, managers) + 1)


def longest_vacancy(daemon: str, config: Mapping[str, str]) -> float:
    """How long no node may run it, by the settings of one of them."""
    if daemon == "negotiator":
        # One round to miss the leader, two to elect another, and one for sends that block.
        return 4 * election_round(config) + _STARTING
    return seconds_in(config, "HA_LOCK_HOLD_TIME", 3600) + longest_overlap(daemon, config)


def longest_overlap(daemon: str, config: Mapping[str, str]) -> float:
    """How long two nodes may both run it, while the one that has lost it finds that out."""
    if daemon == "negotiator":
        return 2 * election_round(config) + _STARTING
    return seconds_in(config, "HA_POLL_PERIOD", 300) + _STARTING


def still_active(turns: Iterable[Turn]) -> list[Turn]:
    """Each node's latest turn, where that node runs the daemon."""
    latest = {turn.node: turn for turn in turns}
    return [turn for turn in latest.values() if turn.standing is Standing.ACTIVE]
