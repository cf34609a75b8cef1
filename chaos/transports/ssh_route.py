"""Works out from the settings and ssh_config how to reach a host, and which keys it may show."""

import getpass
import glob
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from chaos.model.errors import InputError
from chaos.model.text import read_text

_MOST_HOPS = 8
_MOST_INCLUDES = 16
_KEYWORD = re.compile(r"\s*(host|match|include)[\s=]+(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class SshSettings:
    """What is left at None comes from ssh_config, and then from OpenSSH's defaults.

    Of ssh_config, these are read: HostName, Port, User, IdentityFile, IdentitiesOnly, UserKnownHostsFile,
    HostKeyAlias, ProxyJump, ProxyCommand and Include. paramiko has no host certificates, GSSAPI, DSA or
    SHA-1 RSA. Nothing turns the check of host keys off.
    """

    host: str
    port: int | None = None
    user: str | None = None
    key_file: Path | None = None
    passphrase: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    """Goes to this host alone, never to a jump host."""
    agent: bool = True
    """Unless there is a password, try the agent and, with no key file, the usual keys in ~/.ssh."""
    jump: "str | SshSettings | None" = None
    """As ProxyJump has it (`user@host:port`, comma-separated), or a jump host with credentials of its own."""
    known_hosts: Path | None = None
    key_alias: str | None = None
    """The name that its key has in known_hosts, for a host whose address changes."""
    config_file: Path | None = None
    sudo: bool = True
    """False if the login account itself may inject faults."""
    sudo_password: str | None = field(default=None, repr=False)
    windows: bool = False


@dataclass(frozen=True)
class Hop:
    settings: SshSettings
    address: str
    port: int
    user: str
    key_files: tuple[Path, ...]
    agent: bool
    known_hosts: tuple[Path, ...]
    key_alias: str | None
    proxy_command: str | None

    def __str__(self) -> str:
        return f"{self.address} port {self.port}"


def route(settings: SshSettings, depth: int = 0) -> list[Hop]:
    """The jump hosts in order, and last the host itself."""
    if depth > _MOST_HOPS:
        raise InputError(f"{settings.host}: its jump hosts form a loop. Check ProxyJump in ssh_config.")
    config, identities = _look_up(settings)
    port = str(settings.port or config.get("port", 22))
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise InputError(f"{settings.host}: '{port}' is not a port. Give a number from 1 to 65535.")
    for given in (settings.key_file, settings.known_hosts):
        if given and not given.expanduser().is_file():
            raise InputError(f"{given}: no such file, named for {settings.host}. Check the path.")
    keys = [settings.key_file] if settings.key_file else [Path(name) for name in identities]
    known = config.get("userknownhostsfile", "~/.ssh/known_hosts").split()
    known_hosts = [settings.known_hosts] if settings.known_hosts else [*known, "/etc/ssh/ssh_known_hosts"]
    hop = Hop(
        settings,
        address=config.get("hostname", settings.host),
        port=int(port),
        user=settings.user or config.get("user") or getpass.getuser(),
        key_files=tuple(key.expanduser() for key in keys if key.expanduser().is_file()),
        # Each key offered counts against sshd's MaxAuthTries.
        agent=settings.agent and not (settings.password or (keys and config.get("identitiesonly") == "yes")),
        known_hosts=tuple(Path(name).expanduser() for name in known_hosts),
        key_alias=settings.key_alias or config.get("hostkeyalias"),
        proxy_command=config.get("proxycommand"),
    )
    jump = settings.jump or config.get("proxyjump", "none")
    if jump == "none":
        return [hop]
    return [*route(_jump_host(jump, settings) if isinstance(jump, str) else jump, depth + 1), hop]


def _look_up(settings: SshSettings) -> tuple[dict[str, str], list[str]]:
    import paramiko

    path = (settings.config_file or Path("~/.ssh/config")).expanduser()
    if settings.config_file is None and not path.exists():
        return {}, []
    try:
        found = paramiko.SSHConfig.from_text("\n".join(_lines(path, settings.host))).lookup(settings.host)
    except (paramiko.SSHException, ValueError) as error:
        raise InputError(f"{path}: {error}. Correct it, or name another ssh_config.") from None
    return dict(found), list(found.get("identityfile", []))


def _lines(path: Path, host: str, block: str = "Host *", depth: int = 0) -> Iterator[str]:
    """With each Include that applies to `host` written out, since paramiko follows none."""
    import paramiko

    if depth > _MOST_INCLUDES:
        raise InputError(f"{path}: its Include lines form a loop. Break it.")
    for line in read_text(path).split("\n"):
        found = _KEYWORD.fullmatch(line)
        if not found or found[1].lower() != "include":
            block = line if found else block
            yield line
        elif "applies" in paramiko.SSHConfig.from_text(f"{block}\nApplies yes").lookup(host):
            for pattern in shlex.split(found[2], comments=True):
                anchored = Path("~/.ssh").expanduser() / Path(pattern).expanduser()
                for name in filter(Path.is_file, map(Path, sorted(glob.glob(str(anchored))))):
                    yield from _lines(name, host, block, depth + 1)
                    yield block


def _jump_host(chain: str, target: SshSettings) -> SshSettings:
    before, _, last = chain.rpartition(",")
    try:
        parts = urlsplit("ssh://" + last.strip().removeprefix("ssh://"))
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or parts.password:
        raise InputError(f"{target.host}: its jump host isn't of the form user@host:port. Correct it.")
    written = parts.netloc.rpartition("@")[2]
    return SshSettings(
        written[: len(host)]
        if written.lower().startswith(host)
        else host,  # ssh_config aliases keep their case
        port,
        parts.username,
        key_file=target.key_file,
        passphrase=target.passphrase,
        agent=target.agent,
        jump=before or None,
        known_hosts=target.known_hosts,
        config_file=target.config_file,
    )
