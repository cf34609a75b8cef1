"""Finds a node's daemon logs from its configuration, wherever they are and whatever they are called."""

import ntpath
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from chaos.hosts.base import RemoteFile
from chaos.logs.daemon import LOG_FILES, WINDOWS_STACK
from chaos.pool.live import Node

# Hidden files hold claim ids; the others are big, binary, or whole job ads.
_NOT_A_LOG = re.compile(
    r"(.*/)?(\..*|core.*|.*Lock|.*history.*|procd_pipe.*|job_queue.*|.*\.(gz|bz2|xz|zst))", re.IGNORECASE
)
_SUFFIX = re.compile(r"(\.[^/]+|-\d{8,10})?")
"""A slot's name, the mark of a rotation, or both."""
_NO_FILE = re.compile(r"|SYSLOG|[12]>|/dev/.*|NUL:?", re.IGNORECASE)


@dataclass(frozen=True)
class LogFile:
    daemon: str | None
    """None for a file in LOG that no daemon's setting names."""
    path: str
    name: str
    """What the evidence calls it: the daemon's stock name, and the file's own suffix."""
    size: int
    identity: str


@dataclass(frozen=True)
class _Place:
    daemon: str
    folder: str
    file: str
    name: str


def _paths(node: Node, daemon: str) -> Iterator[tuple[str, str]]:
    """Each path that the daemon may write, after the local name that it is set for."""
    config, subsystem = node.facts.config, daemon.upper()
    setting = f"{subsystem}_LOG"
    path = config.get(f"{subsystem}.{setting}", config.get(setting, ""))
    # The configuration was expanded for a tool. With $(SUBSYSTEM) or a prefix, a daemon may see another.
    if "TOOL" in path or any(name.startswith(f"{subsystem}.") for name in config):
        told = node.host.run(["condor_config_val", "-subsystem", subsystem, setting])
        path = told.text.strip() if told.status == 0 else path
    yield "", path
    for name, value in config.items():
        prefix, _, last = name.rpartition(".")
        if last == setting and prefix not in ("", subsystem):
            yield f".{prefix.lower()}", value


def _places(node: Node, home: str) -> list[_Place]:
    """The longest names first, so that `condor.starter` isn't taken for a rotated `condor`."""
    paths, places = ntpath if node.host.os == "windows" else posixpath, []
    for daemon, stock in LOG_FILES.items():
        for local, path in _paths(node, daemon):
            if not _NO_FILE.fullmatch(path):
                folder, file = paths.split(paths.normpath(paths.join(home, path)))
                places.append(_Place(daemon, folder, file, stock + local))
    return sorted(places, key=lambda place: (-len(place.file), place.file != place.name))


def log_files(node: Node) -> list[LogFile]:
    """Each file once, under a name of its own."""
    windows = node.host.os == "windows"
    home = (ntpath if windows else posixpath).normpath(node.setting("LOG"))
    at_home = node.host.list_files(home)
    found: dict[str, LogFile] = {}
    names: set[str] = set()

    def add(daemon: str | None, folder: str, file: RemoteFile, name: str) -> None:
        path = node.host.path(folder, file.name)
        wanted = WINDOWS_STACK.fullmatch(name) or not _NOT_A_LOG.fullmatch(name)
        if (key := path.lower() if windows else path) not in found and wanted:
            while name in names:
                name += ".other"
            names.add(name)
            found[key] = LogFile(daemon, path, name, file.size, f"{folder} {file.identity}")

    for place in _places(node, home):
        for file in at_home if place.folder == home else node.host.list_files(place.folder, place.file):
            start, suffix = file.name[: len(place.file)], file.name[len(place.file) :]
            if (
                start.lower() == place.file.lower() if windows else start == place.file
            ) and _SUFFIX.fullmatch(suffix):
                add(place.daemon, place.folder, file, place.name + suffix)
    for file in at_home:
        add(None, home, file, file.name)
    return list(found.values())
