"""Keeps a site's authentication and authorization in force among nodes that have none of its credentials."""

import re
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase

from chaos.model.topology import Role
from chaos.site.names import Named
from chaos.site.reading import Reading, items

_LEVELS = "READ|WRITE|DAEMON|NEGOTIATOR|ADMINISTRATOR|CONFIG|OWNER|CLIENT|ADVERTISE_[A-Z]+"
_TOKENS = {"IDTOKENS", "IDTOKEN", "TOKEN", "TOKENS"}
_AVAILABLE = {*_TOKENS, "PASSWORD", "FS", "CLAIMTOBE", "ANONYMOUS", "NTSSPI"}
_ADDRESS = re.compile(r"\d+\.[\d.*/]+|.*:.*")
_LOOPBACK = re.compile(r"127\..*|\[?::1\]?|localhost(\..*)?")
# The lists that a role's daemons have to pass: on whose node, and each with the ones it falls back on.
_GATES = {
    Role.MANAGER: [(Role.SUBMIT, "NEGOTIATOR"), (Role.MANAGER, "NEGOTIATOR"), (Role.MANAGER, "DAEMON WRITE")],
    Role.SUBMIT: [(Role.MANAGER, "ADVERTISE_SCHEDD DAEMON WRITE"), (Role.EXECUTE, "DAEMON WRITE")],
    Role.EXECUTE: [
        (Role.MANAGER, "ADVERTISE_STARTD DAEMON WRITE"),
        (Role.MANAGER, "ADVERTISE_MASTER DAEMON WRITE"),
    ],
}


def _split(entry: str) -> tuple[str, str]:
    """An entry of an ALLOW list is user/host, or either alone."""
    user, slash, host = entry.partition("/")
    if slash and not _ADDRESS.fullmatch(user):
        return user, host.lower()
    return (entry, "*") if "@" in entry else ("*", entry.lower())


def _twins(entry: str, nodes: Collection[Named], network: str) -> Iterator[str]:
    user, host = _split(entry)
    if _LOOPBACK.fullmatch(host):
        return
    if _ADDRESS.fullmatch(host):
        yield f"{user}/{network}"
        return
    for node in nodes:
        covered = any(fnmatchcase(name, host) for name in node.names)
        if not covered and (node.stands_for is None or fnmatchcase(node.stands_for, host)):
            yield f"{user}/{node.name}"


def admissions(reading: Reading, nodes: Collection[Named], network: str) -> dict[str, list[str]]:
    """What each ALLOW list needs so that a node without the site's name or address has that host's rights."""
    added = {}
    for name in reading.matching(rf"(HOST)?ALLOW_({_LEVELS})(_[A-Z_]+)?"):
        if twins := [twin for entry in items(reading[name]) for twin in _twins(entry, nodes, network)]:
            added[name] = list(dict.fromkeys(twins))
    return added


def methods(reading: Reading) -> dict[str, str]:
    """The lists that name a method for which the pool has no credentials, with tokens in its place."""
    changed = {}
    for name in reading.matching(r"SEC_\w+_AUTHENTICATION_METHODS"):
        listed = items(reading[name].upper())
        kept = [method for method in listed if method in _AVAILABLE]
        if kept != listed:
            tokens = [] if _TOKENS & {*kept} else ["IDTOKENS"]
            # ANONYMOUS always succeeds, so nothing after it is tried.
            changed[name] = ", ".join(sorted([*kept, *tokens], key=lambda method: method == "ANONYMOUS"))
    return changed


def daemon_identity(role: Role, readings: Mapping[Role, Reading], trust_domain: str) -> str:
    """Whom the role's token is for. The site's own tokens are never seen, so its lists have to tell."""
    gates = []
    for keeper, levels in _GATES[role]:
        if keeper in readings:
            lists = (readings[keeper][f"ALLOW_{level}"] for level in levels.split())
            gates.append([_split(entry)[0] for entry in items(next(filter(None, lists), "*"))])
    listed = (
        re.sub(r"^\*@", "condor@", user).replace("@*", f"@{trust_domain}") for gate in gates for user in gate
    )
    candidates = [f"condor@{trust_domain}", *(user for user in listed if "@" in user and "*" not in user)]
    return max(
        candidates, key=lambda one: sum(any(fnmatchcase(one, user) for user in gate) for gate in gates)
    )
