"""Gives the site's host names to the nodes of a pool, which may be more or fewer than the site's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from chaos.model.topology import Role
from chaos.site.folder import HOST_NAME
from chaos.site.reading import Reading, items


@dataclass(frozen=True)
class Named:
    role: Role
    name: str
    """What it calls itself, and what its address resolves to."""
    stands_for: str | None
    """The site's host whose place it takes: `name`, unless names were short. None if the role has none."""
    aliases: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.aliases


def _after(name: str, taken: Sequence[str]) -> str | None:
    """wn003 after wn002, since the site's wildcards are likely to cover it."""
    match = re.fullmatch(r"([^.]*?)(\d+)([^.\d]*(?:\..*)?)", name)
    if not match:
        return None
    numbers = range(int(match[2]) + 1, int(match[2]) + len(taken) + 2)
    later = (f"{match[1]}{number:0{len(match[2])}}{match[3]}" for number in numbers)
    return next(one for one in later if one not in taken)


def name_nodes(
    names: Mapping[Role, Sequence[str]], roles: Mapping[str, Role], domain: str
) -> dict[str, Named]:
    """`roles` is by node. A name that is listed for several roles goes to the first of those nodes."""
    listed = [name for role in Role for name in names.get(role, ())]
    named: dict[str, Named] = {}
    for node, role in roles.items():
        taken = [name for one in named.values() for name in one.names]
        theirs = names.get(role, ())
        free = [name for name in theirs if name not in taken]
        if free:
            spare = [name for name in free[1:] if listed.count(name) == 1 and role is not Role.EXECUTE]
            named[node] = Named(role, free[0], free[0], tuple(spare))
            continue
        like = theirs[-1] if theirs else None
        suffix = (like or next(iter(listed), "")).partition(".")[2] or domain
        plain = (
            f"{node}.{suffix}" if f"{node}.{suffix}" not in (*listed, *taken) else f"chaos-{node}.{suffix}"
        )
        named[node] = Named(role, (like and _after(like, [*listed, *taken])) or plain, like)
    return named


def host_of(address: str) -> str:
    """Without the port and the shared port's name."""
    return re.split(r"[:?]", address)[0].lower().rstrip(".")


def with_collector_names(named: Mapping[str, Named], readings: Mapping[Role, Reading]) -> dict[str, Named]:
    """The manager also answers to what the configuration calls it, which is often an alias."""
    taken = {part for one in named.values() for name in one.names for part in (name, name.partition(".")[0])}
    called = (
        host_of(address)
        for reading in readings.values()
        for address in items(f"{reading['CONDOR_HOST']} {reading['COLLECTOR_HOST']}")
    )
    more = [name for name in dict.fromkeys(called) if HOST_NAME.fullmatch(name)]
    more = [name for name in more if name not in taken and name.partition(".")[0] != "localhost"]
    return {
        node: replace(one, aliases=(*one.aliases, *more)) if one.role is Role.MANAGER else one
        for node, one in named.items()
    }
