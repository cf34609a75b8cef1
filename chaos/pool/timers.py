"""How long HTCondor is entitled to take, from the pool's own configuration."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

HARD_CODED_WAITS = 120.0
"""Connect timeouts, retries and the dedicated scheduler's reconnect timer, which no setting shortens."""


def _seconds(text: str | None) -> float | None:
    """Sums of products, such as `10 * 60`, which is how the defaults are written."""
    bare = re.sub(r"[()\s]", "", text or "")
    if not re.fullmatch(r"\d+([*+]\d+)*", bare):
        return None
    return float(sum(math.prod(map(int, term.split("*"))) for term in bare.split("+")))


@dataclass(frozen=True)
class Timers:
    lease: float
    alive_interval: float
    matchmaking: float
    """The longest that an idle job should wait for a free slot."""
    patience: float
    """The longest that a healthy pool may go without progress: all of its timers, one after the other."""

    @classmethod
    def of(cls, configs: Iterable[Mapping[str, str]]) -> "Timers":
        nodes = list(configs)

        def longest(name: str, stock: float) -> float:
            values = (_seconds(config.get(name)) for config in nodes)
            return max(stock if value is None else value for value in values)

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
