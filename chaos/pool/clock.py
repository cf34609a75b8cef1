"""Pool time, as the harness reckons it from its own clock."""

import time


class PoolClock:
    def __init__(self, rate: int = 1) -> None:
        self.rate = rate
        self.epoch = int(time.time())
        self._offset = 0.0

    def now(self) -> float:
        return self.epoch + (time.time() - self.epoch) * self.rate + self._offset

    def wall(self, pool_seconds: float) -> float:
        return pool_seconds / self.rate

    def align(self, asked: float, node_time: float) -> None:
        """Follow a node that told `node_time` between `asked` and now, if its clock differs from ours."""
        self._offset += node_time - min(max(node_time, asked), self.now())
