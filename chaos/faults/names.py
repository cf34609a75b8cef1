"""A fault of the name service."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.faults import programs
from chaos.faults.base import BUSY_NODE, Fault, Target, one_of, outage_excuses
from chaos.hosts.base import Undo
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector

_HOSTS = "/etc/hosts"
# The engine mounts the file, so it can't be replaced.
_OVERWRITE = ("sh", "-c", f'printf %s "$1" >{_HOSTS}', "sh")
_LISTENER = " 0100007F:0035 "
"""Port 53 of loopback, as /proc/net/udp has it."""


@dataclass(frozen=True)
class _Names:
    table: str
    """The file as it was."""
    peer: str
    """A name that it had."""


@dataclass(frozen=True)
class BreakDns(Fault):
    """The node can resolve no name but its own. It needs a pool of containers.

    With `how="fail"` its name server says that there is no such name. With `how="silent"` each question
    times out, after 5 s of pool time.
    """

    kind: ClassVar[str] = "break_dns"
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    node: Selector = BUSY_NODE
    how: str = "fail"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("how", self.how, ("fail", "silent"))

    def change(self) -> PoolChange:
        return PoolChange(name_server=True)

    def _served(self, target: Target) -> bool:
        return _LISTENER in target.run("cat", "/proc/net/udp")

    def _resolves(self, target: Target) -> bool:
        return target.node.host.run(["getent", "ahostsv4", target.aimed(_Names).peer]).status == 0

    def aim(self, target: Target) -> _Names | None:
        hosts = target.run("cat", _HOSTS)
        # An earlier step may still have the names.
        peers = [n.machine for n in target.pool.nodes if n is not target.node and n.machine in hosts.split()]
        return _Names(hosts, peers[0]) if peers and not self._served(target) else None

    def undo(self, target: Target) -> Iterable[Undo]:
        return [
            target.undo_by(*_OVERWRITE, target.aimed(_Names).table),
            Undo(target.node.name, target.node.host.remove(programs.own_path(target))),
        ]

    def inject(self, target: Target) -> None:
        programs.start(target, "name_server", self.how)
        own = {"localhost", target.node.machine}
        lines = target.aimed(_Names).table.splitlines(keepends=True)
        target.run(*_OVERWRITE, "".join(line for line in lines if own.intersection(line.split())))

    def confirm(self, target: Target) -> str | None:
        if self._resolves(target) or not (asked := programs.report(target)):
            return None
        fate = "refused" if self.how == "fail" else "left waiting"
        return f"{target.aimed(_Names).peer} doesn't resolve, and {asked} questions were {fate}"

    def lapsed(self, target: Target) -> str | None:
        return None if self._served(target) else "the broken name server has ended"

    def recovered(self, target: Target) -> bool:
        return self._resolves(target)

    def excuses(self, target: Target) -> Iterable[Excuse]:
        if self.how == "fail":  # claims go by address
            return ()
        # A daemon that waits for a name answers nobody, as if it were frozen.
        return [*outage_excuses(target), *(target.for_runs(Effect.OVERLAP) if target.outlasted_lease else ())]

    def by_hand(self) -> Sequence[str]:
        if self.how == "fail":
            return ["# take the pool's other names out of DNS", "# put them back"]
        return [f"iptables {action} OUTPUT -p udp --dport 53 -j DROP" for action in ("-I", "-D")]
