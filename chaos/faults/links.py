"""Faults of the network that lose no packet: a slow link, and connections that are reset."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.faults import programs
from chaos.faults.base import Target
from chaos.faults.network import NetworkFault, Peers
from chaos.hosts.base import Undo
from chaos.model.errors import Unsupported
from chaos.model.excuses import Effect, Excuse
from chaos.pool.capabilities import Capability
from chaos.scenario import values
from chaos.scenario.changes import PoolChange

_ROUND_TRIPS = 10
"""About so many go into one of HTCondor's commands, with its connection and authentication."""


@dataclass(frozen=True)
class Delay(NetworkFault):
    """Holds back each packet that the node sends to the nodes that `peer` selects, or to all.

    Each round trip takes `milliseconds` longer. They are the pool's, like HTCondor's timeouts: at 10x, 200
    of them last 20 real ones, and that is all that the kernel's TCP sees. It needs a pool of containers.
    """

    kind: ClassVar[str] = "delay"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.SHAPING,)
    milliseconds: int = 200

    def __post_init__(self) -> None:
        super().__post_init__()
        values.whole_number("milliseconds", self.milliseconds, 1, 60_000)

    def change(self) -> PoolChange:
        return PoolChange(delays=True)

    def _device(self, target: Target) -> str:
        return f"slow{zlib.crc32(target.name.encode()):08x}"

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, target.node.host.remove(programs.own_path(target)))]

    def inject(self, target: Target) -> None:
        peers = [peer for peer in target.aimed(Peers).peers if ":" not in peer]  # containers have no IPv6
        programs.start(target, "relay", self._device(target), str(self.milliseconds / 1000), *peers)

    def confirm(self, target: Target) -> str | None:
        packets, names = programs.report(target), target.aimed(Peers).names
        return f"{packets} packets to {names} were held for {self.milliseconds} ms" if packets else None

    def lapsed(self, target: Target) -> str | None:
        return "the process that held the packets has ended" if self.recovered(target) else None

    def recovered(self, target: Target) -> bool:
        return self._device(target) not in target.run("ip", "link", "show")

    def excuses(self, target: Target) -> Iterable[Excuse]:
        too_slow = _ROUND_TRIPS * self.milliseconds / 1000 > target.pool.timers.lease / 2
        return super().excuses(target) if too_slow else ()

    def by_hand(self) -> Sequence[str]:
        return [f"tc qdisc add dev eth0 root netem delay {self.milliseconds}ms", "tc qdisc del dev eth0 root"]


@dataclass(frozen=True)
class _Connections:
    open: Sequence[str]
    """Each as its two ends."""
    reset: Sequence[str] = ()


@dataclass(frozen=True)
class ResetConnections(NetworkFault):
    """Resets the node's open TCP connections to the nodes that `peer` selects, or to all. New ones work.

    That is what a firewall does when it forgets them.
    """

    kind: ClassVar[str] = "reset_connections"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.SHAPING,)  # ss comes with ip and tc

    def _ss(self, target: Target, *options: str) -> list[str]:
        peers = " or ".join(
            f"dst [{peer}]" if ":" in peer else f"dst {peer}" for peer in target.aimed(Peers).peers
        )
        logins = [f"sport != :{port} and dport != :{port}" for port in target.pool.login_ports]
        wanted = " and ".join([f"( {peers} )", *logins])
        listing = target.run("ss", "--no-header", "-tn", *options, "state", "established", wanted)
        return [" ".join(line.split()[2:4]) for line in listing.splitlines() if line.strip()]

    def aim(self, target: Target) -> Peers | None:
        peers = super().aim(target)
        return peers if peers and target.keep(_Connections(self._ss(target))).open else None

    def inject(self, target: Target) -> None:
        before, reset = target.aimed(_Connections).open, self._ss(target, "--kill")
        if not reset and set(before) & set(self._ss(target)):
            raise Unsupported(
                f"{self.kind} needs a kernel with CONFIG_INET_DIAG_DESTROY on {target.node.name}"
            )
        target.keep(_Connections(before, reset))

    def confirm(self, target: Target) -> str | None:
        reset, names = target.aimed(_Connections).reset, target.aimed(Peers).names
        gone = reset and not set(reset) & set(self._ss(target))
        return f"{len(reset)} connections to {names} were reset" if gone else None

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return target.for_runs(Effect.DISCONNECT, end=target.landed or target.end)

    def by_hand(self) -> Sequence[str]:
        return ["ss --kill --tcp dst PEER"]
