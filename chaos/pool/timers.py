"""How long HTCondor is entitled to take, from the pool's own configuration."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from chaos.model.errors import PoolError

HARD_CODED_WAITS = 120.0
"""Connect timeouts, retries and the dedicated scheduler's reconnect timer, which no setting shortens."""

Evaluate = Callable[[str], float | None]
"""The value of a ClassAd expression, or None if that isn't a number."""


def _evaluate_here(expression: str) -> float | None:
    """A pool asks its access point instead, since this machine may have no bindings."""
    from chaos.condor.remote.expressions import number

    value: float | None = number(expression)
    return value


@dataclass(frozen=True)
class Timers:
    lease: float
    alive_interval: float
    matchmaking: float
    """The longest that an idle job should wait for a free slot."""
    patience: float
    """The longest that a healthy pool may go without progress: all of its timers, one after the other."""

    @classmethod
    def of(cls, configs: Iterable[Mapping[str, str]], evaluate: Evaluate = _evaluate_here) -> "Timers":
        """Raises PoolError if a timer isn't a number, since no deadline could then be trusted."""
        nodes = list(configs)

        def seconds(name: str, text: str, stock: float) -> float:
            if not text.strip():
                return stock
            value = float(text) if text.isdecimal() else evaluate(text)
            if value is None or not math.isfinite(value):
                raise PoolError(
                    f"{name} is {text[:200]}, which doesn't evaluate to a number, so the harness can't tell "
                    "how long to wait. Set it to a number of seconds."
                )
            return value

        def longest(name: str, stock: float) -> float:
            keys = [name, *(f"{daemon}.{name}" for daemon in ("COLLECTOR", "NEGOTIATOR", "SCHEDD", "STARTD"))]
            return max(
                seconds(key, config.get(key, ""), stock)
                for config in nodes
                for key in keys
                if key == name or key in config
            )

        lease = longest("JOB_DEFAULT_LEASE_DURATION", 2400)
        alive = longest("ALIVE_INTERVAL", 300)
        matchmaking = (
            2 * longest("NEGOTIATOR_INTERVAL", 60)
            + longest("NEGOTIATOR_CYCLE_DELAY", 20)
            + longest("SCHEDD_INTERVAL", 300)
            + longest("UPDATE_INTERVAL", 300)
        )
        claims = max(alive * longest("MAX_CLAIM_ALIVES_MISSED", 6), longest("REQUEST_CLAIM_TIMEOUT", 1800))
        stale = max(longest("CLASSAD_LIFETIME", 900), longest("UNUSED_CLAIM_TIMEOUT", 600))
        return cls(lease, alive, matchmaking, max(lease, claims) + stale + matchmaking + HARD_CODED_WAITS)
