"""Marks the negotiator's accounts with one user's priority factor, and reads the mark back."""

import re

from chaos.model.duties import MARKED_FACTOR, MARKED_USER
from chaos.pool.live import Node

_SECONDS = 10


def _userprio(node: Node, *options: str) -> str:
    """Asks the node's own negotiator. The collectors may still list one that is gone."""
    told = node.host.run(["condor_userprio", "-name", node.machine, *options], timeout=_SECONDS)
    return told.check(node.name, "condor_userprio").text


def mark(node: Node) -> None:
    _userprio(node, "-setfactor", MARKED_USER, f"{MARKED_FACTOR:g}")


def marked_factor(node: Node) -> float:
    """0 if the negotiator doesn't know the user."""
    listing = _userprio(node, "-allusers", "-long", "-legacy", "-negotiator")
    if entry := re.search(rf'(?m)^Name(\d+) = "{re.escape(MARKED_USER)}"', listing):
        factor = re.search(rf"(?m)^PriorityFactor{entry[1]} = ([\d.eE+]+)", listing)
        return float(factor[1]) if factor else 0
    return 0


def has_mark(node: Node) -> bool:
    """Whether the node's copy of the accounts has it."""
    return MARKED_USER.encode() in (node.host.read(f"{node.setting('SPOOL')}/Accountantnew.log") or b"")
