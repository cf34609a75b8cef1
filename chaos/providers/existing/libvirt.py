"""A libvirt domain as a node.

It uses virsh, not libvirt-python: virsh comes with libvirt, needs no compiler, and can be killed at a
deadline, which a call into the C library can't. It has met libvirt's test driver, but no hypervisor.
"""

import ipaddress
import shutil
from dataclasses import dataclass
from typing import Literal

from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.pool.power import PowerState
from chaos.providers.existing.command import output_of, poll
from chaos.transports.deadline import Deadline

_OFF = ("shut off", "crashed")
_PAUSED = ("paused", "pmsuspended")
_ON = ("running", "idle", "blocked", "in shutdown")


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
        verbs = {"shut off": "start", "crashed": "reset", "paused": "resume", "pmsuspended": "dompmwakeup"}
        if verb := verbs.get(self._virsh("domstate", deadline)):
            self._change(verb, PowerState.RUNNING, deadline)

    def kill(self) -> None:
        deadline = self._deadline()
        if self._virsh("domstate", deadline) != "shut off":
            self._change("destroy", PowerState.OFF, deadline)

    def stop(self) -> None:
        if self.state() is not PowerState.OFF:
            self.start()  # a paused guest can't hear the request
            self._change("shutdown", PowerState.OFF, self._deadline())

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
        settings = self._settings
        virsh = ["env", "LC_ALL=C", *settings.virsh, "--quiet", "--connect", settings.uri]  # it translates
        argv = [*virsh, verb, "--domain", settings.domain, *options]
        return output_of(self.name, f"virsh {verb}", argv, deadline).strip()


def _address_in(table: str) -> str | None:
    """The guest agent also lists the guest's own loopback, and addresses made up before DHCP has answered."""
    rows = [line.split() for line in table.splitlines()]
    found = [ipaddress.ip_interface(row[-1]).ip for row in rows if row[-2:-1] in (["ipv4"], ["ipv6"])]
    usable = [ip for ip in found if not ip.is_link_local and str(ip) not in ("127.0.0.1", "::1")]
    return str(min(usable, key=lambda ip: ip.version)) if usable else None
