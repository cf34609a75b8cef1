"""A parent kills a child that has long been silent, even if a fault stopped it or stepped its clock."""

import signal
from collections.abc import Iterator, Sequence

from chaos.faults.base import Target
from chaos.model.duties import seconds_in
from chaos.model.excuses import Effect, Excuse

NOTICING = 60
"""A parent sees it when it next wakes."""
_STOCK_HANG = 3600
_OF_JOBS = ("shadow", "starter")


def looks_like_one(target: Target, seconds: float) -> bool:
    """To a parent whose child last spoke a third of NOT_RESPONDING_TIMEOUT before these seconds began."""
    return seconds >= seconds_in(target.node.facts.config, "NOT_RESPONDING_TIMEOUT", _STOCK_HANG) * 2 / 3


def excuses(target: Target, start: float, end: float, daemons: Sequence[str] = _OF_JOBS) -> Iterator[Excuse]:
    span = {"start": start, "end": end + NOTICING}
    yield from target.messages("child_hung", "daemon_hung", **span)
    for daemon in daemons:
        yield target.excuse(Effect.SIGNAL, daemon=daemon, signal=signal.SIGKILL.value, **span)


def after_stop(target: Target, daemon: str | None = None) -> Iterator[Excuse]:
    """For a fault that stopped this daemon or the whole node, if that lasted long enough."""
    if target.end is not None and looks_like_one(target, target.end - target.start):
        yield from excuses(target, target.start, target.end, [daemon] if daemon else _OF_JOBS)
        yield target.excuse(Effect.RESTART, daemon=daemon, end=target.end + NOTICING)
