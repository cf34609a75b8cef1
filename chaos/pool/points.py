"""The table in which all daemons of a pool count their crash points, and find those that are armed."""

import errno
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chaos.hosts.base import Action
from chaos.model.errors import Unsupported
from chaos.model.points import FILE_CALLS, PASSED_OVER, Point, Wanted
from chaos.pool.live import Node, Pool

FOLDER = "/var/lib/htcondor-chaos-points"
TABLE = f"{FOLDER}/table"
MOST_NODES = 256
_ARMS = 32
_NO_BUILD = 1 << 16
_OTHER_BUILD, _NOT_A_WRITE = 1, 2
# Linux's numbers, which these two have everywhere.
_DEEDS = {"kill": (0, 0), "stop": (1, 0), "ENOSPC": (2, errno.ENOSPC), "EIO": (2, errno.EIO), "short": (3, 0)}


@dataclass(frozen=True)
class Fired:
    point: Point
    node: Node
    time: float
    pids: tuple[int, ...]
    """The daemon's, and then that of its worker if it was one that passed the point."""


class PointTable:
    """Every node has it, so `via` is any that can be reached."""

    def __init__(self, pool: Pool, via: Node | None = None) -> None:
        if pool.shared or not pool.has_points:
            raise Unsupported("crash points need a pool of the harness's own containers, started for them")
        self._pool, self._host = pool, (via or pool.nodes[0]).host

    def watch(self, *, on: bool) -> None:
        """Only while it is on are passes counted, and do armed points fire."""
        self._host.ask("watch_points", path=TABLE, on=on)

    def passed(self) -> list[Point]:
        return [self._point(row) for row in self._host.ask("points_passed", path=TABLE)]

    def _point(self, row: Mapping[str, Any]) -> Point:
        subject = row["subject"]
        if row["call"] not in FILE_CALLS:
            subject = next((node.roles[0].value for node in self._pool.nodes if node.address == subject), "")
        return Point(
            row["id"],
            row["daemon"],
            row["call"],
            subject,
            tuple(row["stack"].split()),
            self._pool.nodes[row["node"]].roles[0],
            row["passes"],
            row["passes_in_recovery"],
        )

    def arm(
        self,
        slot: int,
        daemon: str,
        point: Wanted,
        nodes: Sequence[Node],
        *,
        deed: str,
        after: bool,
        nth: int,
    ) -> None:
        if slot >= _ARMS:
            raise Unsupported(f"only the first {_ARMS} steps of a case can be crash points")
        action, error = _DEEDS[deed]
        peers = [node.address for node in self._pool.nodes if point.peer in node.roles]
        settings = {
            "daemon": daemon,
            "build": _NO_BUILD if point.build is None else point.build,
            "id": point.id,
            "call": point.call,
            "file": point.file,
            "functions": f" {' '.join(point.functions)} " if point.functions else "",
            "plumbing": PASSED_OVER if point.innermost else "",
            "peers": f" {' '.join(peers)} " if point.peer else "",
            "action": action,
            "error": error,
            "after": after,
            "nth": nth,
        }
        numbers = [self._pool.nodes.index(node) for node in nodes]
        self._host.ask("arm_point", path=TABLE, slot=slot, nodes=numbers, settings=settings)

    @staticmethod
    def closing(slot: int) -> Action:
        return Action("read_arm", {"path": TABLE, "slot": slot, "close": True})

    def fired(self, slot: int) -> Fired | None:
        told = self._host.ask("read_arm", path=TABLE, slot=slot, close=False)
        if not told["fired"]:
            return None
        node = self._pool.nodes[told["point"]["node"]]
        pids = tuple(dict.fromkeys(told["pids"]))
        return Fired(self._point(told["point"]), node, node.pool_time(told["time"]), pids)

    def close(self, slot: int) -> str | None:
        """Returns why the point didn't fire, or None if it did."""
        told = self._host.perform(self.closing(slot))
        if told["fired"]:
            return None
        if told["claimed"]:
            return "the call at its point never returned"
        if told["passes"]:
            return f"its point's last pass was number {told['passes']}"
        if told["remarks"] & _OTHER_BUILD:
            return (
                "its point's id is from another build of HTCondor. Add the point's name to the id, "
                "or list this build's points with sweep --dry-run"
            )
        if told["remarks"] & _NOT_A_WRITE:
            return "its point isn't a write or a send that can be cut short"
        return "its point was never reached"
