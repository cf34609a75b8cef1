"""While a stream of jobs flows: reads the daemons' gauges, and says how far it has come."""

import contextlib

from chaos.engine.recorder import Recorder
from chaos.model import stored
from chaos.model.errors import PoolError
from chaos.model.gauges import GAUGES_FILE, Reading
from chaos.pool.live import Node, Pool, each

_READINGS = 120
_NOTES = 24


class Soaking:
    def __init__(self, pool: Pool, recorder: Recorder) -> None:
        self._pool, self._recorder = pool, recorder
        self._began = self._read_at = self._noted_at = 0.0

    def begin(self, span: float) -> None:
        if span > self._recorder.record.span:
            self._recorder.update(span=span)
            self._began = self._noted_at = self._pool.clock.now()

    def _read(self, node: Node) -> list[Reading]:
        with contextlib.suppress(PoolError):  # the check misses it, if too many are lacking
            rows = node.host.ask("gauges", spool=node.setting("SPOOL"))
            return [Reading(round(self._read_at, 1), node.name, **row) for row in rows]
        return []

    def tend(self, skip: frozenset[str]) -> None:
        span, now = self._recorder.record.span, self._pool.clock.now()
        if span and now >= self._read_at + span / _READINGS:
            self._read_at = now
            nodes = [node for node in self._pool.nodes if node.name not in skip and node.host.os == "linux"]
            for readings in each(self._read, nodes):
                for reading in readings:
                    stored.append_line(self._recorder.folder / GAUGES_FILE, reading)
        if span and now >= self._noted_at + span / _NOTES:
            self._noted_at = now
            faults = self._recorder.record.faults
            self._recorder.note(
                "soak",
                f"{(now - self._began) / 3600:.1f} of {span / 3600:g} pool hours, "
                f"{sum(fault.confirmed for fault in faults)} of {len(faults)} faults",
            )
