"""Says how a pool that the harness made differs from the site's."""

import re
from collections.abc import Iterable, Iterator, Sequence

from chaos.model.case import Override
from chaos.site.fitting import NEEDED, listed
from chaos.site.reading import items

NO_CGROUPS = "The nodes have no cgroups, so none limited a job's memory or kept track of its processes."
NO_SITE = "The pool had the harness's configuration and not a site's. Bring yours with --site DIR."
NO_NAMES = "The nodes had the harness's host names, keys and folders. Keep yours in force with --site DIR."
_CLAUSES = {
    "short timers": "the timers were short",
    "suits a container": "the nodes are small containers",
    "run accounts": "jobs ran under the harness's accounts",
    "the experiment": "the experiment asks for it",
    "the pool file": "the pool file asks for it",
    NEEDED: "the pool had to form",
}
_WIDTH = 60


def _meaning(value: str) -> list[str]:
    words = {"t": "true", "yes": "true", "f": "false", "no": "false"}
    return [words.get(word, word) for word in items(value if "/" in value else value.lower())]


def replaces(name: str, theirs: str, ours: str) -> bool:
    """Not if it only spells their value differently, or adds to their list."""
    if f"$({name.lower()})" in ours.lower():
        return False
    old, new = _meaning(theirs), _meaning(ours)
    is_list = re.search(r"_(LIST|ATTRS|EXPRS|NAMES|JOBLIST)$|ALLOW_", name.upper()) is not None
    return not (old == new or (is_list and {*old} <= {*new}))


def _shown(value: str) -> str:
    value = " ".join(value.split())
    return "empty" if not value else value if len(value) <= _WIDTH else f"{value[: _WIDTH - 3]}..."


def _either(values: Iterable[str]) -> str:
    """It may differ from node to node."""
    return " or ".join(list(dict.fromkeys(map(_shown, values)))[:3])


def _sentence(reason: str, made: Sequence[Override], *, defaults: bool) -> Iterator[str]:
    theirs = [one for one in made if one.replaced is not None and one.name.upper() != "BASE_CGROUP"]
    parts = []
    for name in dict.fromkeys(one.name for one in theirs):
        same = [one for one in theirs if one.name == name]
        ours, was = _either(one.value for one in same), _either(one.replaced or "" for one in same)
        parts.append(f"{name} was {ours} instead of {was}")
    said = {one.name for one in theirs}
    names = list(dict.fromkeys(one.name for one in made if one.replaced is None and one.name not in said))
    if names and reason != NEEDED and (defaults or reason == "short timers"):
        parts.append(f"HTCondor's default was changed for {listed(names, 3)}")
    if parts:
        clause = _CLAUSES.get(reason, reason)
        yield f"{clause[0].upper()}{clause[1:]}, so {'; '.join(parts)}."


def sentences(overrides: Iterable[Override], *, defaults: bool) -> list[str]:
    """One for each reason. `defaults` says that every override is known to have changed its setting."""
    by_reason: dict[str, list[Override]] = {}
    for one in overrides:
        by_reason.setdefault(one.reason, []).append(one)
    return [said for reason, made in by_reason.items() for said in _sentence(reason, made, defaults=defaults)]
