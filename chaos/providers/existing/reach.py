"""Turns a pool file's host into a node. Nothing is contacted until the node is asked something."""

import contextlib
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from chaos.condor.access_point import AccessPoint
from chaos.hosts.base import Host
from chaos.hosts.linux import LinuxHost
from chaos.hosts.windows import WindowsHost
from chaos.model.case import Role
from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.pool.capabilities import Capability
from chaos.pool.forming import holds_within
from chaos.pool.live import Node
from chaos.pool.power import PowerState
from chaos.pool.standing import GREETING_SECONDS, LINUX_MODULES
from chaos.providers.existing.command import CommandMachine, CommandSettings
from chaos.providers.existing.libvirt import LibvirtMachine, LibvirtSettings
from chaos.providers.existing.spec import LOCAL_FILES, HostSpec, Secret
from chaos.transports.base import Channel, NotStarted, Refused, Result, StreamingTransport, Transport, Unknown

_NO_LOGIN_SECONDS = 45
Machine = LibvirtMachine | CommandMachine


def _path(name: str | None) -> Path | None:
    return Path(name) if name else None


def _transport(spec: HostSpec, address: str) -> Transport:
    def secret(key: str) -> str | None:
        source: Secret | None = getattr(spec, key)
        return source.read(f"host {spec.name}: {key}") if source else None

    if spec.transport == "local":
        from chaos.transports.local import LocalSettings, LocalTransport

        return LocalTransport(spec.name, LocalSettings(spec.sudo, secret("sudo_password")))
    if spec.transport == "winrm":
        from chaos.transports.winrm import WinRmSettings, WinRmTransport

        login = (spec.user, secret("password"), spec.auth)
        return WinRmTransport(
            spec.name, WinRmSettings(address, *login, spec.https, spec.port, _path(spec.ca_file))
        )
    from chaos.transports.ssh import SshSettings, SshTransport

    settings = SshSettings(
        address,
        spec.port,
        spec.user,
        key_file=_path(spec.key_file),
        passphrase=secret("passphrase"),
        password=secret("password"),
        agent=spec.agent,
        jump=spec.jump,
        known_hosts=_path(spec.known_hosts),
        key_alias=spec.name if spec.finds_address else None,
        config_file=_path(spec.ssh_config),
        sudo=spec.sudo,
        sudo_password=secret("sudo_password"),
        windows=spec.os == "windows",
    )
    return SshTransport(spec.name, settings)


def _withheld(spec: HostSpec) -> dict[Capability, str]:
    commands = {Capability.KILL: "kill", Capability.STOP: "down", Capability.PAUSE: "pause"}
    return {Capability.REPLACE: f"a node that the harness made, which {spec.name} isn't"} | {
        capability: f"a '{key}' command for {spec.name}"
        for capability, own in commands.items()
        for key in ("state", own)
        if spec.command and not getattr(spec.command, key)
    }


def _machine(spec: HostSpec) -> Machine | None:
    if vm := spec.libvirt:
        where = (vm.domain, vm.uri, vm.snapshot, vm.address_source)
        return LibvirtMachine(spec.name, LibvirtSettings(*where, tuple(vm.virsh), spec.boot_timeout))
    if spec.command:
        commands = {key: tuple(argv) for key, argv in spec.command if key != "folder"}
        settings = CommandSettings(**commands, folder=_path(spec.command.folder), timeout=spec.boot_timeout)
        return CommandMachine(spec.name, settings)
    return None


class _Following:
    """A transport to a VM that asks the provider for the address again whenever the VM isn't reached."""

    def __init__(self, spec: HostSpec, machine: Machine) -> None:
        self.name = spec.name
        self._spec, self._machine = spec, machine
        self._current: Transport | None = None
        self._finding = threading.Lock()

    def _found(self) -> StreamingTransport:
        with self._finding:
            self._current = self._current or _transport(self._spec, self._machine.address())
            return cast(StreamingTransport, self._current)

    def run(
        self, argv: Sequence[str], *, timeout: float, stdin: bytes = b"", user: str | None = None
    ) -> Result:
        try:
            return self._found().run(argv, timeout=timeout, stdin=stdin, user=user)
        except NotStarted:
            self.close()
            raise

    def open(self, argv: Sequence[str], *, timeout: float, user: str | None = None) -> Channel:
        try:
            return self._found().open(argv, timeout=timeout, user=user)
        except NotStarted:
            self.close()
            raise

    def close(self) -> None:
        current, self._current = self._current, None
        if current:
            current.close()


class _Switch:
    """A connection that died with its VM would take a whole deadline to say so, so each change drops it."""

    def __init__(self, machine: Machine, remote: "Remote") -> None:
        self._machine, self._remote = machine, remote

    def state(self) -> PowerState:
        return self._machine.state()

    def start(self) -> None:
        self._machine.start()
        self._remote.disconnect()

    def kill(self) -> None:
        if self._remote.spec.os == "linux" and self._remote.power_state() in (None, PowerState.RUNNING):
            # The logs and the jobs' own records are evidence, and would go with the page cache.
            with contextlib.suppress(PoolError):
                self._remote.host.call("sync", {})
        self._machine.kill()
        self._remote.disconnect()

    def stop(self) -> None:
        host, spec = self._remote.host, self._remote.spec
        if isinstance(host, WindowsHost) and spec.libvirt and self.state() is PowerState.RUNNING:
            # Windows may ignore the power button, or answer it by hibernating its services.
            with contextlib.suppress(PoolError):
                host.perform(host.shut_down())
                holds_within(spec.boot_timeout / 2, lambda: self.state() is PowerState.OFF, step=1)
        self._machine.stop()
        self._remote.disconnect()

    def pause(self) -> None:
        self._machine.pause()


class Remote:
    """One host of the pool file."""

    def __init__(self, spec: HostSpec) -> None:
        self.spec, self.name = spec, spec.name
        self.machine = _machine(spec)
        # Made in any case, since that finds a missing secret or key before anything is touched.
        self._transport = _transport(spec, spec.address or spec.name)
        self.login_ports: Sequence[int] = getattr(self._transport, "ports", ())
        if self.machine and spec.finds_address:
            self._transport = _Following(spec, self.machine)
        self._access_points: list[AccessPoint] = []
        self.host = self._host()
        roles = tuple(role for role in Role if role in spec.roles)
        self.node = Node(
            spec.name,
            roles,
            self.host,
            "",
            self.machine and _Switch(self.machine, self),
            withheld=_withheld(spec),
            boot_seconds=spec.boot_timeout,
        )

    def _host(self) -> Host:
        if self.spec.os == "windows":
            return WindowsHost(self._transport)
        return LinuxHost(cast(StreamingTransport, self._transport), modules=LINUX_MODULES)

    def require_files(self) -> None:
        for key in LOCAL_FILES:
            if (name := getattr(self.spec, key)) and not Path(name).is_file():
                raise InputError(f"host {self.name}: {key}: there is no file {name}. Check the path.")
        if self.spec.token:
            self.spec.token.read(f"host {self.name}: token")

    def access_point(self, tag: str) -> AccessPoint:
        made = AccessPoint(cast(StreamingTransport, self._transport), str(self.spec.submit_as), tag)
        self._access_points.append(made)
        return made

    def power_state(self) -> PowerState | None:
        """None if no provider can tell."""
        with contextlib.suppress(Unsupported):
            return self.machine.state() if self.machine else None
        return None

    def is_running(self) -> bool:
        """Where no provider can tell, by whether it answers."""
        if state := self.power_state():
            return state is PowerState.RUNNING
        try:
            self.greet()
        except Refused:
            raise
        except PoolError:
            return False
        return True

    def greet(self) -> None:
        """First contact, which is given up soon."""
        self.host.call("now", {}, timeout=GREETING_SECONDS)

    def await_boot(self, *, just_started: bool) -> None:
        """Linux turns ordinary logins away at the end of its boot. A longer refusal isn't waited out."""
        refusals: list[float] = []

        def passing(error: BaseException) -> bool:
            if isinstance(error, Refused) and just_started and self.spec.os == "linux":
                refusals.append(time.monotonic())
                return refusals[-1] - refusals[0] < _NO_LOGIN_SECONDS
            return isinstance(error, NotStarted | Unknown)

        Retrying(
            retry=retry_if_exception(passing),
            stop=stop_after_delay(self.spec.boot_timeout),
            wait=wait_fixed(1),
            reraise=True,
        )(self.greet)

    def disconnect(self) -> None:
        for host in (self.host, *(access_point.host for access_point in self._access_points)):
            host.close()
        self._transport.close()
