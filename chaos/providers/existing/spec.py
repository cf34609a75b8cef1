"""The part of a pool file that names existing machines. docs/reference/pool-file.md describes every key."""

import os
from collections.abc import Iterator, Sequence
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from chaos.model.errors import InputError, nearest
from chaos.model.text import read_text
from chaos.pool.tables import Table

MOST_HOSTS = 200
LOCAL_FILES = ("key_file", "known_hosts", "ssh_config", "ca_file", "msi")
SECRETS = ("password", "passphrase", "sudo_password", "token")
_ONLY_FOR = {
    "ssh": ("key_file", "passphrase", "known_hosts", "ssh_config", "jump", "agent"),
    "winrm": ("auth", "https", "ca_file"),
    "windows": ("msi", "msi_on_host"),
    "linux": ("sudo", "sudo_password"),
}

Port = Annotated[int, Field(ge=1, le=65535)]
Seconds = Annotated[float, Field(gt=0, le=86400)]
Word = Annotated[str, Field(pattern=r"^[^\s\"-][^\s\"]*$")]


class Secret(Table):
    """Where a secret is. The pool file never holds one, so it can be stored and shown."""

    env: str | None = None
    file: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_source(cls, given: Any) -> Any:
        if not isinstance(given, dict) or len([value for value in given.values() if value]) != 1:
            raise ValueError('say where the secret is: { env = "VARIABLE" } or { file = "PATH" }')
        return given

    def read(self, what: str) -> str:
        text = os.environ.get(self.env, "") if self.env else read_text(Path(str(self.file))).rstrip("\n")
        if not text:
            source = f"the environment variable {self.env}" if self.env else self.file
            raise InputError(f"{what}: {source} holds nothing. Put the secret there.")
        return text


class LibvirtSpec(Table):
    domain: Annotated[str, Field(min_length=1)]
    uri: str = "qemu:///system"
    snapshot: str | None = None
    address_source: Literal["lease", "agent", "arp"] = "lease"
    virsh: list[str] = ["virsh"]


class CommandSpec(Table):
    up: Annotated[list[str], Field(min_length=1)]
    down: list[str] = []
    kill: list[str] = []
    pause: list[str] = []
    revert: list[str] = []
    address: list[str] = []
    state: list[str] = []
    folder: str | None = None


class HostSpec(Table):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$")]
    address: Word | None = None
    roles: Annotated[list[Literal["manager", "submit", "execute"]], Field(min_length=1)] = ["execute"]
    os: Literal["linux", "windows"] = "linux"
    transport: Literal["ssh", "winrm", "local"] = "ssh"
    port: Port | None = None
    user: str | None = None
    password: Secret | None = None

    key_file: str | None = None
    passphrase: Secret | None = None
    known_hosts: str | None = None
    ssh_config: str | None = None
    jump: str | None = None
    agent: bool = True
    sudo: bool = True
    sudo_password: Secret | None = None

    auth: Literal["ntlm", "kerberos"] = "ntlm"
    https: bool = False
    ca_file: str | None = None

    submit_as: Word | None = None
    work_folder: Annotated[str, Field(pattern=r"^/[\w./-]*$")] | None = None

    libvirt: LibvirtSpec | None = None
    command: CommandSpec | None = None
    boot_timeout: Seconds = 600

    msi: str | None = None
    msi_on_host: str | None = None
    manager: Word | None = None
    config: str = ""
    token: Secret | None = None

    @property
    def has_provider(self) -> bool:
        return bool(self.libvirt or self.command)

    @property
    def reverts(self) -> bool:
        return bool((self.libvirt and self.libvirt.snapshot) or (self.command and self.command.revert))

    @property
    def finds_address(self) -> bool:
        return not self.address and bool(self.libvirt or (self.command and self.command.address))

    @property
    def installs(self) -> bool:
        return bool(self.msi or self.msi_on_host)

    @property
    def is_set_up(self) -> bool:
        """Whether the harness changes its HTCondor for each case."""
        return bool(self.installs or self.manager or self.config or self.token)

    @property
    def place(self) -> str:
        """The same for one machine in two pool files, as far as the files can tell."""
        if self.libvirt:
            return f"{self.libvirt.uri} {self.libvirt.domain}"
        return "local" if self.transport == "local" else f"{self.address or self.name} {self.port}".lower()


class Allow(Table):
    hosts: list[str] = []
    faults: list[str] = []
    schedd: bool = False
    manager: bool = False


class Join(Table):
    address: str
    publish_on: str | None = None
    manager_port: Port = 9618
    submit_port: Port = 9619

    @field_validator("address", "publish_on")
    @classmethod
    def _ipv4(cls, text: str | None) -> str | None:
        try:
            return None if text is None else str(IPv4Address(text))
        except ValueError:
            raise ValueError("give an IPv4 address of the machine that runs Docker") from None


def _host_mistakes(host: HostSpec, *, joins: bool) -> Iterator[str]:
    for kind, keys in _ONLY_FOR.items():
        if kind not in (host.os, host.transport):
            yield from (
                f"{key} is only for {kind}. Remove it" for key in keys if key in host.model_fields_set
            )
    if (host.os, host.transport) in (("linux", "winrm"), ("windows", "local")):
        yield f'transport "{host.transport}" can\'t reach {host.os}. Correct os or transport'
    if host.os == "windows" and host.roles != ["execute"]:
        yield 'a Windows host can only be an execute node. Set roles = ["execute"]'
    if "submit" in host.roles and host.submit_as in (None, "root"):
        yield 'name the ordinary account that submits the jobs: submit_as = "NAME"'
    if "submit" not in host.roles and (host.submit_as or host.work_folder):
        yield 'submit_as and work_folder are for the access point. Add "submit" to its roles, or remove them'
    if host.libvirt and host.command:
        yield "has both libvirt and command. Keep one"
    if host.msi and host.msi_on_host:
        yield "has both msi and msi_on_host. Keep one"
    if host.is_set_up and host.roles != ["execute"]:
        yield "only a plain execute node can be configured. Remove manager, config and token"
    if joins and (host.roles != ["execute"] or host.manager or host.token):
        yield "with [join], Docker provides the manager, the access point and the token. Remove them here"
    if host.installs and not (joins or host.manager):
        yield 'a new installation needs a pool. Set manager = "NAME", or add [join]'


def mistakes(hosts: Sequence[HostSpec], allow: Allow, join: Join | None) -> Iterator[str]:
    """What is wrong between keys, each with what to do."""
    names = [host.name for host in hosts]
    for host in hosts:
        yield from (f"host {host.name}: {what}." for what in _host_mistakes(host, joins=join is not None))
        if names.count(host.name) > 1 or (join and host.name in ("cm", "ap")):
            yield f"hosts: the name '{host.name}' is taken. Give each host its own."
    if not hosts and (join or allow != Allow()):
        yield "[join] and [allow] are about existing machines. Add a [[hosts]] table for each."
    if sum("submit" in host.roles for host in hosts) > 1:
        yield "hosts: more than one has the role submit. Keep the one that the jobs are submitted on."
    if join and join.manager_port == join.submit_port:
        yield "join: manager_port and submit_port are the same. Each container needs its own."
    for name in allow.hosts:
        if name not in names:
            yield f"allow.hosts: there is no host '{name}'. {nearest(name, names)}"
