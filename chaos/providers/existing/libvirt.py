"""A libvirt domain as a node.

It uses virsh, not libvirt-python: virsh comes with libvirt, needs no compiler, and can be killed at a
deadline, which a call into the C library can't. It has met libvirt's test driver, but no hypervisor.
"""

import contextlib
import ipaddress
import shutil
import time
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.pool.power import PowerState
from chaos.providers.existing.command import output_of, poll
from chaos.transports.deadline import Deadline

OPEN_THE_NETWORK = "put the VM on a bridge, or on a network with <forward mode='open'/>."
_OFF = ("shut off", "crashed")
_PAUSED = ("paused", "pmsuspended")
_ON = ("running", "idle", "blocked", "in shutdown")
_PRESSES = 19


@dataclass(frozen=True)
class LibvirtSettings:
    domain: str
    """It must be defined: a transient domain vanishes when it is switched off."""
    uri: str = "qemu:///system"
    snapshot: str | None = None
    address_source: Literal["lease", "agent", "arp"] = "lease"
    """`lease` needs a network whose DHCP is libvirt's own; on a bridge, use `agent` or `arp`."""
    virsh: tuple[str, ...] = ("virsh",)
    timeout: float = 300


class LibvirtMachine:
    """A `Power`. Each change is skipped if it is needless and awaited if not."""

    def __init__(self, name: str, settings: LibvirtSettings) -> None:
        if not settings.virsh or shutil.which(settings.virsh[0]) is None:
            raise InputError(
                f"{name}: virsh wasn't found. Install libvirt's client (Debian: libvirt-clients)."
            )
        self.name = name
        self._settings = settings

    def state(self) -> PowerState:
        return self._state(self._deadline())

    def start(self) -> None:
        deadline = self._deadline()
        verbs = {"shut off": "start", "paused": "resume", "pmsuspended": "dompmwakeup"}
        said = self._virsh("domstate", deadline)
        if said == "crashed":
            self._virsh("reset", deadline)  # which leaves it paused
            said = self._virsh("domstate", deadline)
        if verb := verbs.get(said):
            self._change(verb, PowerState.RUNNING, deadline)

    def kill(self) -> None:
        deadline = self._deadline()
        if self._virsh("domstate", deadline) != "shut off":
            self._change("destroy", PowerState.OFF, deadline)

    def stop(self) -> None:
        if self.state() is not PowerState.OFF:
            self.start()  # a paused guest can't hear the request
            self._shut_down(self._deadline())

    def _shut_down(self, deadline: Deadline) -> None:
        """A guest misses the power button while it boots, and Windows also while its display sleeps."""
        self._virsh("shutdown", deadline)
        for _ in range(_PRESSES):
            next_press = time.monotonic() + deadline.seconds / (_PRESSES + 1)
            while time.monotonic() < next_press and deadline.left > 1:
                if self._state(deadline) is PowerState.OFF:
                    return
                time.sleep(0.25)
            with contextlib.suppress(PoolError):  # it has gone off meanwhile, or its agent has
                self._virsh("shutdown", deadline)
        if self.state() is not PowerState.OFF:
            raise PoolError(f"{self.name}: still not off {deadline.seconds:g} s after virsh shutdown.")

    def pause(self) -> None:
        deadline = self._deadline()
        if self._state(deadline) is not PowerState.PAUSED:
            self._change("suspend", PowerState.PAUSED, deadline)

    def revert(self) -> None:
        """Back to the snapshot. Call `start` next: it is on or off as the snapshot was."""
        if self._settings.snapshot is None:
            raise Unsupported(f"{self.name} has no snapshot to revert to. Name one in the pool file.")
        self._virsh("snapshot-revert", self._deadline(), "--snapshotname", self._settings.snapshot)

    def address(self) -> str:
        """Waits for one, and prefers IPv4. It may differ after each start."""
        deadline, source = self._deadline(), self._settings.address_source
        if self._state(deadline) is PowerState.OFF:
            raise PoolError(f"{self.name}: it is switched off, so it has no address.")
        complaint = ""

        def look() -> str | None:
            nonlocal complaint
            try:
                return _address_in(self._virsh("domifaddr", deadline, "--source", source))
            except PoolError as error:  # the guest agent answers only once the guest has booted
                complaint = f" ({error})"
                return None

        if found := poll(look, deadline):
            return found
        raise PoolError(
            f"{self.name}: libvirt's source '{source}' gave no address in {deadline.seconds:g} s{complaint}. "
            "Try another address source, or give the address."
        )

    def closed_networks(self) -> list[str]:
        """Its networks whose firewall rules reject a connection from another bridge, such as Docker's."""
        deadline, closed = self._deadline(), []
        domain = ElementTree.fromstring(self._virsh("dumpxml", deadline))
        for name in (
            source.attrib["network"] for source in domain.iterfind("devices/interface/source[@network]")
        ):
            network = ElementTree.fromstring(self._run("net-dumpxml", deadline, "--network", name))
            if (forward := network.find("forward")) is None or forward.get("mode", "nat") == "nat":
                closed.append(name)
        return closed

    def _deadline(self) -> Deadline:
        return Deadline(self._settings.timeout)

    def _state(self, deadline: Deadline) -> PowerState:
        said = self._virsh("domstate", deadline)
        for words, state in ((_ON, PowerState.RUNNING), (_PAUSED, PowerState.PAUSED), (_OFF, PowerState.OFF)):
            if said in words:
                return state
        raise PoolError(f"{self.name}: libvirt reports the unknown state '{said}'.")

    def _change(self, verb: str, wanted: PowerState, deadline: Deadline) -> None:
        self._virsh(verb, deadline)
        if not poll(lambda: self._state(deadline) is wanted or None, deadline):
            raise PoolError(f"{self.name}: still not {wanted} {deadline.seconds:g} s after virsh {verb}.")

    def _virsh(self, verb: str, deadline: Deadline, *options: str) -> str:
        return self._run(verb, deadline, "--domain", self._settings.domain, *options)

    def _run(self, verb: str, deadline: Deadline, *options: str) -> str:
        settings = self._settings
        virsh = ["env", "LC_ALL=C", *settings.virsh, "--quiet", "--connect", settings.uri]  # it translates
        return output_of(self.name, f"virsh {verb}", [*virsh, verb, *options], deadline).strip()


def _address_in(table: str) -> str | None:
    """The guest agent also lists the guest's own loopback, and addresses made up before DHCP has answered."""
    rows = [line.split() for line in table.splitlines()]
    found = [ipaddress.ip_interface(row[-1]).ip for row in rows if row[-2:-1] in (["ipv4"], ["ipv6"])]
    usable = [ip for ip in found if not ip.is_link_local and str(ip) not in ("127.0.0.1", "::1")]
    return str(min(usable, key=lambda ip: ip.version)) if usable else None
