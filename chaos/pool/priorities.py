"""Marks the negotiator's accounts with one user's priority factor, and reads the mark back."""

import re

from chaos.model.duties import MARKED_FACTOR, MARKED_USER
from chaos.model.errors import PoolError
from chaos.pool.live import Node
from chaos.site.names import host_of
from chaos.site.reading import items

_SECONDS = 10


def own_collector(machine: str, collectors: str) -> list[str]:
    """As a tool's options. Left to itself, the tool may draw a dead manager and wait a minute for it."""
    return next((["-pool", one] for one in items(collectors) if host_of(one) == machine.lower()), [])


def _userprio(node: Node, *options: str) -> str:
    """Asks the node's own negotiator. The collectors may still list one that is gone."""
    pool = own_collector(node.machine, node.setting("COLLECTOR_HOST"))
    told = node.host.run(["condor_userprio", *pool, "-name", node.machine, *options], timeout=_SECONDS)
    return told.check(node.name, "condor_userprio").text


def mark(node: Node) -> None:
    _userprio(node, "-setfactor", MARKED_USER, f"{MARKED_FACTOR:g}")


def marked_factor(node: Node) -> float:
    """0 if the negotiator doesn't know the user."""
    # Without -grouprollup, 25.14.1 lists nobody for a negotiator that is named.
    factors = read_factors(_userprio(node, "-allusers", "-long", "-legacy", "-negotiator", "-grouprollup"))
    if not factors:  # it always has the group <none>
        raise PoolError(f"condor_userprio on {node.name} listed no priority factor")
    return factors.get(MARKED_USER, 0)


def read_factors(listing: str) -> dict[str, float]:
    """23.9.6 prints one ad with numbered attributes, and 25.14.1 an ad for each user."""
    factors: dict[str, float] = {}
    for ad in listing.split("\n\n"):
        names = dict(re.findall(r'(?m)^Name(\d*) = "(.*)"$', ad))
        found = re.findall(r"(?m)^PriorityFactor(\d*) = ([\d.eE+]+)$", ad)
        factors |= {names[number]: float(factor) for number, factor in found if number in names}
    return factors


def has_mark(node: Node) -> bool:
    """Whether the node's copy of the accounts has it."""
    return MARKED_USER.encode() in (node.host.read(f"{node.setting('SPOOL')}/Accountantnew.log") or b"")
