"""Faults of the network between one node and others, made with nftables and tc on that node."""

from __future__ import annotations

import json
import re
import zlib
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import TYPE_CHECKING, ClassVar

from chaos.faults.base import BUSY_NODE, Fault, Target, one_of, outage_excuses
from chaos.faults.windows import BlockPorts
from chaos.hosts.base import Undo
from chaos.model.errors import InputError, PoolError
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.pool.capabilities import Capability
from chaos.scenario.changes import PoolChange
from chaos.scenario.nodes import Selector

if TYPE_CHECKING:
    from chaos.pool.live import Node


@dataclass(frozen=True)
class Peers:
    peers: Sequence[str]
    """Their addresses, as the node sees them."""
    names: str


@dataclass(frozen=True)
class _Shaper(Peers):
    device: str
    handle: str


def _addresses(target: Target, peer: Node) -> list[str]:
    """HTCondor uses either family where a node has both."""
    given = target.pool.address_of(peer, seen_from=target.node)
    second = peer.facts.config.get("IPV6_ADDRESS") if given == peer.address else None
    try:
        first, *more = (ip_address(text.strip("[]").partition("%")[0]) for text in (given, second or given))
    except ValueError:
        raise PoolError(f"{peer.name}: HTCondor names no IP address for it. Set NETWORK_INTERFACE.") from None
    return [str(first), *(str(one) for one in more if not (one.is_loopback or one.is_link_local))]


def _by_family(addresses: Sequence[str]) -> dict[str, list[str]]:
    """Under the names that nft and tc give them."""
    families = {
        "ip": [one for one in addresses if ":" not in one],
        "ip6": [one for one in addresses if ":" in one],
    }
    return {family: members for family, members in families.items() if members}


@dataclass(frozen=True)
class NetworkFault(Fault):
    systems: ClassVar[tuple[str, ...]] = ("linux",)
    traits: ClassVar[tuple[Trait, ...]] = (Trait.SPARES_DAEMONS,)
    node: Selector = BUSY_NODE
    peer: Selector | None = None
    """Every node that it selects is cut off. By default, all others."""

    def aim(self, target: Target) -> Peers | None:
        names = (
            self.peer.candidates(target.situation())
            if self.peer
            else [node.name for node in target.pool.nodes]
        )
        peers = [target.pool.node(name) for name in names if name != target.node.name]
        addresses = {address for peer in peers for address in _addresses(target, peer)}
        found = Peers(sorted(addresses), ", ".join(peer.name for peer in peers))
        return target.keep(found) if peers else None

    def excuses(self, target: Target) -> Iterable[Excuse]:
        # Each side counts the lease from the last message that it saw.
        excuses = [*outage_excuses(target), *target.for_runs(Effect.OVERLAP)]
        return [replace(excuse, times=None) for excuse in excuses]


@dataclass(frozen=True)
class _FirewallFault(NetworkFault):
    needs: ClassVar[tuple[Capability, ...]] = (Capability.FIREWALL,)

    @abstractmethod
    def _rules(self, chain: str, match: str) -> str:
        """The rules of the `input` or `output` chain, for packets that `match`."""

    def undo(self, target: Target) -> Iterable[Undo]:
        return [target.undo("remove_firewall_table", name=target.name)]

    def inject(self, target: Target) -> None:
        families = _by_family(target.aimed(Peers).peers)
        ports = ", ".join(map(str, target.pool.login_ports))
        logins = f"tcp dport {{ {ports} }} accept; tcp sport {{ {ports} }} accept;"
        if "ip6" in families:  # which finds its neighbours by packets that the rules would stop
            logins += " icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept;"
        chains = []
        for chain, side in (("input", "saddr"), ("output", "daddr")):
            matches = (f"{family} {side} {{ {', '.join(peers)} }}" for family, peers in families.items())
            rules = " ".join(self._rules(chain, match) for match in matches)
            chains.append(f"chain {chain} {{ type filter hook {chain} priority -10; {logins} {rules} }};")
        target.run("nft", f"table inet {target.name} {{ {' '.join(chains)} }}")

    def confirm(self, target: Target) -> str | None:
        listing = target.run("nft", "list", "table", "inet", target.name)
        packets = sum(map(int, re.findall(r"counter packets (\d+)", listing)))
        names = target.aimed(Peers).names
        return f"{packets} packets to or from {names} were stopped" if packets else None

    def recovered(self, target: Target) -> bool:
        return target.name not in target.run("nft", "list", "tables").split()


@dataclass(frozen=True)
class Partition(_FirewallFault):
    """Cuts the node off from the nodes that `peer` selects, or from all.

    `how` is `drop`, which is silent, or `reject`, which resets connections. `direction` is the node's `in`,
    `out` or `both`.
    """

    kind: ClassVar[str] = "partition"
    how: str = "drop"
    direction: str = "both"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("how", self.how, ("drop", "reject"))
        one_of("direction", self.direction, ("both", "in", "out"))

    def for_node(self, node: Node) -> Fault:
        if node.host.os == "windows" and self.direction == "both":
            return BlockPorts(self.node, self.peer, when=self.when, until=self.until)
        return self

    def _rules(self, chain: str, match: str) -> str:
        cut = self.direction in ("both", chain.removesuffix("put"))
        if self.how == "drop":
            return f"{match} counter drop;" if cut else ""
        # The resets themselves have to get through.
        reject = f"{match} meta l4proto tcp counter reject with tcp reset; {match} counter drop;"
        return f"tcp flags & rst == rst accept; {reject if cut else ''}"

    def by_hand(self) -> Sequence[str]:
        chains = {"both": ("INPUT", "OUTPUT"), "in": ("INPUT",), "out": ("OUTPUT",)}[self.direction]
        verdict = "DROP" if self.how == "drop" else "REJECT -p tcp --reject-with tcp-reset"
        rules = [f"{chain} {'-s' if chain == 'INPUT' else '-d'} PEERS -j {verdict}" for chain in chains]
        return ["; ".join(f"iptables {action} {rule}" for rule in rules) for action in ("-I", "-D")]


@dataclass(frozen=True)
class PacketLoss(_FirewallFault):
    """Drops `percent` of the node's packets in each direction. The case runs on a real clock."""

    kind: ClassVar[str] = "packet_loss"
    percent: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.percent, int) or not 1 <= self.percent <= 99:
            raise InputError("percent should be a whole number from 1 to 99")

    def change(self) -> PoolChange:
        return PoolChange(real_clock=True)  # TCP retransmits in real time

    def _rules(self, chain: str, match: str) -> str:
        return f"{match} numgen random mod 100 < {self.percent} counter drop;"

    def by_hand(self) -> Sequence[str]:
        match = f"-m statistic --mode random --probability {self.percent / 100} -j DROP"
        rules = (f"INPUT -s PEERS {match}", f"OUTPUT -d PEERS {match}")
        return ["; ".join(f"iptables {action} {rule}" for rule in rules) for action in ("-I", "-D")]


@dataclass(frozen=True)
class LimitBandwidth(NetworkFault):
    """Limits what the node sends to `kbit` kilobits a second. The case runs on a real clock."""

    kind: ClassVar[str] = "limit_bandwidth"
    needs: ClassVar[tuple[Capability, ...]] = (Capability.SHAPING,)
    kbit: int = 256

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.kbit, int) or self.kbit < 8:
            raise InputError("kbit should be a whole number, 8 or more")

    def change(self) -> PoolChange:
        return PoolChange(real_clock=True)

    def aim(self, target: Target) -> _Shaper | None:
        if not (found := super().aim(target)):
            return None
        route = json.loads(target.run("ip", "-json", "route", "get", found.peers[0]))
        handle = f"{0x1000 + zlib.crc32(target.name.encode()) % 0x6000:x}:"
        return target.keep(_Shaper(found.peers, found.names, route[0]["dev"], handle))

    def undo(self, target: Target) -> Iterable[Undo]:
        shaper = target.aimed(_Shaper)
        return [target.undo("remove_bandwidth_limit", device=shaper.device, handle=shaper.handle)]

    def inject(self, target: Target) -> None:
        shaper = target.aimed(_Shaper)
        device, handle = ("dev", shaper.device), shaper.handle
        # Traffic that no filter sends to the one class passes unshaped.
        target.run("tc", "qdisc", "add", *device, "root", "handle", handle, "htb")
        target.run(
            "tc",
            "class",
            "add",
            *device,
            "parent",
            handle,
            "classid",
            f"{handle}1",
            "htb",
            "rate",
            f"{self.kbit}kbit",
        )
        for family, peers in _by_family(shaper.peers).items():
            protocol = (
                ("protocol", "ipv6", "prio", "2") if family == "ip6" else ("protocol", "ip", "prio", "1")
            )
            for peer in peers:
                match = ("u32", "match", family, "dst", peer, "flowid", f"{handle}1")
                target.run("tc", "filter", "add", *device, "parent", handle, *protocol, *match)

    def confirm(self, target: Target) -> str | None:
        listing = target.run("tc", "-s", "class", "show", "dev", target.aimed(_Shaper).device)
        sent = sum(map(int, re.findall(r"Sent (\d+) bytes", listing)))
        return f"{sent} bytes to {target.aimed(Peers).names} went through the limit" if sent else None

    def recovered(self, target: Target) -> bool:
        shaper = target.aimed(_Shaper)
        return shaper.handle not in target.run("tc", "qdisc", "show", "dev", shaper.device)

    def by_hand(self) -> Sequence[str]:
        limit = f"tc qdisc add dev eth0 root tbf rate {self.kbit}kbit burst 4kb latency 1s"
        return [limit, "tc qdisc del dev eth0 root"]
