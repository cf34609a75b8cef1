"""What a provider can do to a node, or equips it for. A fault asks for these, never for a provider."""

from enum import StrEnum


class Capability(StrEnum):
    KILL = "kill"
    """Switch it off at once, and on again."""
    STOP = "stop"
    """Shut it down in good order, and switch it on again."""
    PAUSE = "pause"
    """Freeze it, and let it go on."""
    FIREWALL = "firewall"
    """Filter its packets with nftables."""
    SHAPING = "shaping"
    """Slow its packets with tc."""
    REPLACE = "replace"
    """Make it anew with another version of HTCondor."""


POWER = frozenset({Capability.KILL, Capability.STOP, Capability.PAUSE})
