"""Daemons' addresses, which HTCondor calls sinful strings."""

import re

_WITH_OPTIONS = re.compile(r"<([\w.:\[\]-]{1,300}:\d{1,5})\?[^<>\s]{0,2000}(?:>|$)")


def abridged(text: str) -> str:
    """With each address cut down to its host and port. The rest can be longer than the message."""
    return _WITH_OPTIONS.sub(r"<\1>", text)
