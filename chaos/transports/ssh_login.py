"""Opens one authenticated SSH connection, and says plainly why if it can't."""

import logging
import socket
from contextlib import ExitStack, suppress
from typing import Any

import paramiko
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey

from chaos.model.text import MEBIBYTE, read_text
from chaos.transports.base import NotStarted, Refused
from chaos.transports.deadline import Deadline
from chaos.transports.ssh_route import Hop

# Otherwise paramiko's thread prints a traceback for each dropped connection.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class Connection:
    def __init__(self, node: str, hops: list[Hop], deadline: Deadline) -> None:
        with ExitStack() as opened:
            through: paramiko.Transport | None = None
            for hop in hops:
                through = _log_in(node, hop, through, deadline, opened)
            assert through is not None
            self.transport = through
            self.close = opened.pop_all().close


def silence(node: str, hop: Hop, deadline: Deadline) -> NotStarted:
    return NotStarted(
        f"{node}: no answer over SSH from {hop} within {deadline.seconds:g} s. "
        "Check that the host is up and not hung."
    )


def _log_in(
    node: str, hop: Hop, through: paramiko.Transport | None, deadline: Deadline, opened: ExitStack
) -> paramiko.Transport:
    client = opened.enter_context(paramiko.SSHClient())
    client.set_missing_host_key_policy(_RefuseUnknown(node, hop))
    _trust(client.get_host_keys(), hop)
    # Just past the deadline: paramiko reports a slow login as a rejected one.
    patience = deadline.left + 1
    keys: Any = [str(key) for key in hop.key_files] or None  # older stubs of paramiko allow no list
    try:
        link = _dial(hop, through, patience)
        opened.callback(link.close)
        client.connect(
            hop.key_alias or hop.address,
            22 if hop.key_alias else hop.port,
            username=hop.user,
            password=hop.settings.password,
            passphrase=hop.settings.passphrase,
            key_filename=keys,
            allow_agent=hop.agent,
            look_for_keys=hop.agent and not hop.key_files,
            sock=link,
            timeout=patience,
            banner_timeout=patience,
            auth_timeout=patience,
            channel_timeout=patience,
        )
    except paramiko.BadHostKeyException as error:
        raise Refused(
            f"{node}: the host key of {hop} has changed to {error.key.fingerprint}. "
            f"If the host was rebuilt, replace its line in {hop.known_hosts[0]}."
        ) from None
    except paramiko.ssh_exception.IncompatiblePeer as error:
        raise Refused(f"{node}: {hop}: {error}. Enable a current algorithm in its sshd.") from None
    except (paramiko.SSHException, OSError, EOFError, ValueError) as error:
        reached = client.get_transport()
        if deadline.left == 0:
            raise silence(node, hop, deadline) from None
        # paramiko raises the error of the last key that it tried, whatever its type.
        if reached and reached.initial_kex_done and (reached.is_active() or _is_rejection(error)):
            raise Refused(
                f"{node}: {hop} rejected the login as {hop.user}. "
                "Check the user name and the password, or the key and its passphrase."
            ) from None
        reason = getattr(error, "strerror", None) or str(error) or "the connection was closed"
        raise NotStarted(
            f"{node}: can't reach {hop} over SSH: {reason}. Check that sshd runs there."
        ) from None
    transport = client.get_transport()
    assert transport is not None
    transport.set_keepalive(30)
    return transport


def _is_rejection(error: Exception) -> bool:
    return isinstance(error, paramiko.AuthenticationException) and "transport shut down" not in str(error)


def _dial(hop: Hop, through: paramiko.Transport | None, seconds: float) -> Any:
    if through is not None:
        return through.open_channel(
            "direct-tcpip", (hop.address, hop.port), ("127.0.0.1", 0), timeout=seconds
        )
    if hop.proxy_command:
        return paramiko.ProxyCommand(hop.proxy_command)
    link = socket.create_connection((hop.address, hop.port), seconds)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return link


def _trust(keys: paramiko.HostKeys, hop: Hop) -> None:
    """paramiko's own loader gives up at the first `@cert-authority` or `@revoked` line."""
    texts = (read_text(path, limit=32 * MEBIBYTE) for path in hop.known_hosts if path.is_file())
    lines = [line.split() for text in texts for line in text.split("\n")]
    revoked = {words[3] for words in lines if len(words) > 3 and words[0] == "@revoked"}
    name = hop.key_alias or (hop.address if hop.port == 22 else f"[{hop.address}]:{hop.port}")
    for words in lines:
        if len(words) < 3 or words[0][0] in "#@" or words[2] in revoked:
            continue
        with suppress(InvalidHostKey, paramiko.SSHException, ValueError, AssertionError):
            hashed = words[0].startswith("|1|") and keys.hash_host(name, words[0]) == words[0]
            if hashed or name in words[0].split(","):
                entry = HostKeyEntry.from_line(" ".join(words[:3]))
                if entry is not None and entry.key is not None:
                    keys.add(name, entry.key.get_name(), entry.key)


class _RefuseUnknown(paramiko.MissingHostKeyPolicy):
    def __init__(self, node: str, hop: Hop) -> None:
        self._node = node
        self._hop = hop

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        raise Refused(
            f"{self._node}: the host key of {self._hop} is unknown ({key.fingerprint}). "
            f"If that is the right key, add it to {self._hop.known_hosts[0]}, as one login with ssh does."
        )
