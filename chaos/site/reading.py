"""A node's configuration as its own HTCondor reads it. The harness never parses a site's files itself."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from chaos.hosts.base import Host
from chaos.logs.secrets import redact_text
from chaos.model.errors import PoolError

# `NAME = value`, or `NAME @=tag` with the value on the lines up to `@tag`; then what -verbose adds.
_SETTING = re.compile(
    r"^([\w.]+) (?:@=(\w+)\n((?s:.*?))^@\2$|= ?(.*))(?:\n # at: (.*))?(?:\n # (?!default: ).*)*"
    r"(?:\n # default: ?(.*))?",
    re.MULTILINE,
)
_PACKAGED = ("/etc/condor/", "/usr/share/condor/")


class Refused(PoolError):
    """HTCondor can't read the configuration."""


@dataclass(frozen=True)
class Setting:
    value: str = field(repr=False)
    """Expanded."""
    raw: str = field(default="", repr=False)
    file: str = ""
    """Empty for a default, or for what HTCondor detected."""
    line: int = 0
    default: str = ""


def items(value: str) -> list[str]:
    """The members of one of HTCondor's lists."""
    return re.findall(r"[^\s,]+", value)


def bare(name: str) -> str:
    """`SCHEDD.MAX_JOBS` is `MAX_JOBS` for one daemon."""
    return name.rpartition(".")[2]


@dataclass(frozen=True)
class Reading:
    settings: Mapping[str, Setting]
    """By their names in upper case."""
    sources: tuple[str, ...] = ()
    """The files and commands that were read, in order."""
    own: frozenset[str] = frozenset()
    """The names that the site sets, as opposed to HTCondor or its package."""

    def __getitem__(self, name: str) -> str:
        found = self.settings.get(name.upper())
        return found.value if found else ""

    def is_true(self, name: str) -> bool:
        return self[name].lower() in ("true", "t", "yes", "1")

    def matching(self, pattern: str) -> list[str]:
        """The site's own names that match, also where it sets them for one daemon."""
        return sorted(name for name in self.own if re.fullmatch(pattern, bare(name)))

    @property
    def daemons(self) -> list[str]:
        return list(dict.fromkeys(items((self["MASTER.DAEMON_LIST"] or self["DAEMON_LIST"]).upper())))


def parse(verbose: str, expanded: str, brought: Collection[str] | None = None) -> Reading:
    """From `condor_config_val -dump` with each option. `brought` is the site's files, if not all are."""
    values = {name.upper(): block or line for name, _, block, line, _, _ in _SETTING.findall(expanded)}
    settings = {}
    for name, _, block, line, origin, default in _SETTING.findall(verbose):
        place = re.match(r"(?!<)(.*?), line (\d+)", origin)
        file, number = (place[1], int(place[2])) if place else ("", 0)
        value = values.get(name.upper(), "").strip()
        settings[name.upper()] = Setting(value, (block or line).strip(), file, number, default)
    own = (
        name
        for name, found in settings.items()
        if found.file and (brought is None or found.file in brought or not found.file.startswith(_PACKAGED))
    )
    listed = expanded.rpartition("# Contributing configuration file(s):")[2]
    return Reading(settings, tuple(re.findall(r"^#\t(.+)$", listed, re.MULTILINE)), frozenset(own))


def read_configuration(host: Host, brought: Collection[str] | None = None) -> Reading:
    dumps = []
    for option in ("-verbose", "-expand"):
        told = host.run(["condor_config_val", "-dump", option])
        if told.status != 0:
            raise Refused(" ".join(redact_text((told.stderr + told.stdout).decode()).split())[:400])
        dumps.append(told.text)
    reading = parse(dumps[0], dumps[1], brought)
    if "LOG" not in reading.settings or not reading.sources:
        raise PoolError(f"{host.name}: condor_config_val printed no LOG, or none of its files")
    return reading
