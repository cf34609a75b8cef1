"""Counts the commands that a daemon refused, by who sent them."""

import re
from dataclasses import dataclass, field

from chaos.logs.messages import Message

NEEDLES = (b"PERMISSION DENIED to ", b"required authentication of ")
_DENIED = re.compile(
    rb"PERMISSION DENIED to (?P<user>.{1,300}?) from host (?P<host>\S{1,300}) "
    rb"for (?:command \d+ \()?(?P<command>.{1,200}?)\)?, access level (?P<level>\w+)"
)
_UNKNOWN = re.compile(rb"DC_AUTHENTICATE: required authentication of (?P<host>\S{1,300}) failed")
_MOST_KINDS = 1000
_MOST_KEPT = 2


@dataclass
class Denial:
    host: bytes
    command: bytes
    """Empty if the peer couldn't authenticate. So are `user` and `level`."""
    user: bytes
    level: bytes
    last: Message
    first: list[Message] = field(default_factory=list)
    count: int = 0


class Denials:
    def __init__(self) -> None:
        self.kinds: dict[tuple[bytes, ...], Denial] = {}

    def feed(self, message: Message) -> None:
        if not (found := _DENIED.search(message.text) or _UNKNOWN.search(message.text)):
            return
        said = found.groupdict()
        host, command, user, level = (said.get(name, b"") for name in ("host", "command", "user", "level"))
        if (host, command, user, level) not in self.kinds and len(self.kinds) >= _MOST_KINDS:
            host, user = b"other hosts", user and b"others"
        denial = self.kinds.setdefault(
            (host, command, user, level), Denial(host, command, user, level, message)
        )
        denial.count += 1
        denial.last = message
        if len(denial.first) < _MOST_KEPT:
            denial.first.append(message)
