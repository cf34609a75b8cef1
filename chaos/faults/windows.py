"""Faults that only Windows has. They have met a stand-in, and not real Windows.

See docs/how-to/test-windows-nodes.md.
"""

from __future__ import annotations

import re
import socket
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, cast

from chaos.faults.base import BUSY_NODE, Fault, Target, outage_excuses
from chaos.hosts.base import Undo
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.scenario.nodes import Selector

if TYPE_CHECKING:
    from chaos.hosts.windows import WindowsHost
    from chaos.pool.live import Node

_CONDOR_PORT = 9618
_CLOCK_STEP = 5.0
"""The boot time moves a little when the clock is set."""


def _host(target: Target) -> WindowsHost:
    return cast("WindowsHost", target.node.host)


@dataclass(frozen=True)
class _WindowsFault(Fault):
    systems: ClassVar[tuple[str, ...]] = ("windows",)
    node: Selector = BUSY_NODE


@dataclass(frozen=True)
class _Profiles:
    holds: Mapping[str, str]
    """The account of each hold, by the hold's name."""
    holders: frozenset[int] = frozenset()


@dataclass(frozen=True)
class HoldProfile(_WindowsFault):
    """SYSTEM keeps the hive and a file of each victim's profile open, as a virus scanner might."""

    kind: ClassVar[str] = "hold_profile"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)

    def aim(self, target: Target) -> _Profiles | None:
        ours = (process for process in _host(target).processes() if process.tag == target.pool.tag)
        accounts = sorted({p.user for p in ours if re.fullmatch(target.node.run_accounts, p.user)})
        holds = {f"{target.name}_hold{n}": account for n, account in enumerate(accounts)}
        return target.keep(_Profiles(holds)) if len(accounts) >= len(target.victims) > 0 else None

    def undo(self, target: Target) -> Iterable[Undo]:
        return [
            Undo(target.node.name, _host(target).release_profile(name))
            for name in target.aimed(_Profiles).holds
        ]

    def inject(self, target: Target) -> None:
        host, longest = _host(target), self.until.seconds + 2 * target.pool.timers.patience
        holds = target.aimed(_Profiles).holds
        pids = (host.perform(host.hold_profile(name, user, longest))["pid"] for name, user in holds.items())
        target.keep(_Profiles(holds, frozenset(pids)))

    def confirm(self, target: Target) -> str | None:
        holders = target.aimed(_Profiles).holders
        target.processes = [process for process in _host(target).processes() if process.pid in holders]
        if len(target.processes) < len(holders):
            return None
        accounts = ", ".join(target.aimed(_Profiles).holds.values())
        return f"pid {', '.join(map(str, sorted(holders)))} holds the profile of {accounts} open"

    def recovered(self, target: Target) -> bool:
        return not target.surviving()


def _port(node: Node) -> int:
    port = node.facts.config.get("SHARED_PORT_PORT", "")
    return int(port) if port.isdigit() and int(port) else _CONDOR_PORT


def _address(node: Node) -> str:
    """Where other nodes dial it. A node behind NAT is dialled at its forwarding host."""
    name = node.facts.config.get("TCP_FORWARDING_HOST") or node.address
    try:
        return socket.gethostbyname(name) if ":" not in name else name
    except OSError as error:
        raise PoolError(f"{node.name}: can't find the address of {name}: {error.strerror}") from None


@dataclass(frozen=True)
class _Cut:
    peers: Sequence[Node]
    witness: tuple[str, int]
    """An address and port that the node could connect to before."""


@dataclass(frozen=True)
class BlockPorts(_WindowsFault):
    """Windows Firewall blocks HTCondor's ports both ways. The harness's login stays open."""

    kind: ClassVar[str] = "block_ports"
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    peer: Selector | None = None
    """Every node that it selects is cut off. By default, all others."""

    def aim(self, target: Target) -> _Cut | None:
        pool = target.pool
        names = self.peer.candidates(target.situation()) if self.peer else [node.name for node in pool.nodes]
        peers = [pool.node(name) for name in names if name != target.node.name]
        if not peers:
            return None
        witness = next((peer for peer in peers if Role.SUBMIT in peer.roles), peers[0])
        cut = target.keep(_Cut(peers, (_address(witness), _port(witness))))
        # Only a connection that worked before can show that the rules do.
        if not self._connects(target):
            raise PoolError(f"{target.node.name} can't connect to {witness.name} even before the cut")
        return cut

    def _connects(self, target: Target) -> bool:
        return _host(target).can_connect(*target.aimed(_Cut).witness)

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, _host(target).unblock_ports(target.name))]

    def inject(self, target: Target) -> None:
        host, peers = _host(target), target.aimed(_Cut).peers
        addresses, ports = sorted({*map(_address, peers)}), sorted({*map(_port, [target.node, *peers])})
        host.perform(host.block_ports(target.name, addresses, ports))

    def confirm(self, target: Target) -> str | None:
        address, port = target.aimed(_Cut).witness
        return None if self._connects(target) else f"port {port} of {address} can't be reached any more"

    def recovered(self, target: Target) -> bool:
        return self._connects(target)

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return [*outage_excuses(target), *target.for_runs(Effect.OVERLAP)]


@dataclass(frozen=True)
class _Restart(_WindowsFault):
    def aim(self, target: Target) -> object:
        target.processes = target.node.daemons("master")
        return bool(target.processes)

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, _host(target).start_condor())]

    def recovered(self, target: Target) -> bool:
        return bool(target.node.daemons("master"))

    def excuses(self, target: Target) -> Iterable[Excuse]:
        return target.for_runs(Effect.RERUN)


@dataclass(frozen=True)
class RestartService(_Restart):
    """Stops the `condor` service. The undo starts it again."""

    kind: ClassVar[str] = "restart_service"

    def inject(self, target: Target) -> None:
        _host(target).perform(_host(target).stop_condor())

    def confirm(self, target: Target) -> str | None:
        return None if target.surviving() else "the service stopped, and its master exited"


@dataclass(frozen=True)
class _Boot:
    booted: float


@dataclass(frozen=True)
class Reboot(_Restart):
    """`shutdown /r /f`, which needs no provider. The undo starts the service without its delay."""

    kind: ClassVar[str] = "reboot"

    def aim(self, target: Target) -> _Boot | None:
        boot = target.keep(_Boot(_host(target).boot_time()))
        return boot if super().aim(target) else None

    def inject(self, target: Target) -> None:
        _host(target).perform(_host(target).reboot())

    def confirm(self, target: Target) -> str | None:
        if _host(target).boot_time() < target.aimed(_Boot).booted + _CLOCK_STEP or target.surviving():
            return None
        return "the node is back with a later boot time"

    def extra_seconds(self, target: Target) -> float:
        return target.node.boot_seconds
