"""Starts a command on a POSIX host as the right account, and knows for certain whether it started.

A small shell prints a mark and waits for a line before it runs the command. So whatever a login script
prints is dropped, a password goes only to sudo's own prompt, and nothing has run unless that line was sent.
"""

from collections.abc import Sequence

from chaos.model.errors import Unsupported
from chaos.transports.base import NotStarted, Refused, Unknown
from chaos.transports.deadline import Deadline
from chaos.transports.stream import Stream

_MARK = "htcondor-chaos-is-ready"
_PROMPT = "htcondor-chaos-needs-the-password"
# The last `exit` keeps the shell alive to report a signal as 128 + n. SSH would send no status at all.
_GATE = f'echo {_MARK}; read -r go || exit 125; "$@"; exit $?'


def command_for(
    node: str, argv: Sequence[str], *, login: str, user: str | None, sudo: bool, has_password: bool
) -> list[str]:
    """Without `sudo`, the login account itself is the one that injects faults."""
    gated = ["/bin/sh", "-c", _GATE, "sh", *argv]
    account = user or ("root" if sudo else login)
    if account == login:
        return gated
    if login == "root":  # needs no sudo, which small hosts don't have
        return [
            "/bin/sh",
            "-c",
            'PATH=$PATH:/usr/sbin:/sbin exec runuser -u "$@"',
            "sh",
            account,
            "--",
            *gated,
        ]
    if not sudo:
        raise Unsupported(f"{node}: {login} can't act as {account} without sudo. Turn sudo on for this host.")
    asking = ["-S", "-p", _PROMPT] if has_password else ["-n"]
    return ["sudo", *asking, "-H", "-u", account, "--", *gated]


def let_start(stream: Stream, *, password: str | None, deadline: Deadline) -> None:
    """Take a command made by `command_for` through sudo and its gate. Closes the stream if that fails."""
    try:
        _reach_gate(stream, password, deadline)
        stream.send(b"\n", timeout=deadline.left)
    except BaseException:
        stream.close()
        raise


def _reach_gate(stream: Stream, password: str | None, deadline: Deadline) -> None:
    mark, prompt = f"{_MARK}\n".encode(), _PROMPT.encode()
    try:
        seen = stream.skip_to(mark, prompt=prompt, deadline=deadline)
        if seen == prompt:
            stream.send(f"{password}\n".encode(), timeout=deadline.left)
            seen = stream.skip_to(mark, prompt=prompt, deadline=deadline)
    except (TimeoutError, Unknown):
        raise NotStarted(
            f"{stream.node}: no shell started within {deadline.seconds:g} s. Check that the host isn't hung."
        ) from None
    if seen == prompt:
        raise Refused(f"{stream.node}: sudo rejected the password. Check this host's sudo password.")
    if seen is None:
        said = " ".join(stream.errors().split())
        if "sudo" in said or "runuser" in said:
            raise Refused(
                f"{stream.node}: can't change account: {said} "
                "Allow it in sudoers, or give this host's sudo password."
            )
        raise NotStarted(f"{stream.node}: the session ended before a shell started. {said}".strip())
