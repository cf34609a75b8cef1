"""Measures how long the node is kept from running: the overshoot of a short sleep, in pool seconds."""

import fcntl
import os
import time
from typing import List

from chaos.hosts.remote.expiry import detach, marker
from chaos.hosts.remote.serve import operation

_NOTEWORTHY = 1.0


@operation
def start_lag_meter(step: float) -> None:
    path = marker("lag")
    open(path, "a").close()

    def measure() -> None:
        file = os.open(path, os.O_WRONLY | os.O_APPEND)
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # one meter is enough
        worst, before = -1.0, time.time()
        while True:
            time.sleep(step)
            now = time.time()
            lag = max(0.0, now - before - step)
            if lag > min(worst, _NOTEWORTHY):
                os.write(file, "{:.3f} {:.3f}\n".format(now, lag).encode())
            worst, before = max(worst, lag), now

    detach(measure)


@operation
def lag_samples() -> List[List[float]]:
    """Each record lag, and every long one, as [when it ended, how long it was]."""
    with open(marker("lag")) as file:
        return [[float(word) for word in line.split()] for line in file if line.endswith("\n")]
