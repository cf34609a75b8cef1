"""A file that the harness adds to a node's configuration: where it goes, and whether it has the last word."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from chaos.hosts.base import Action, Host
from chaos.logs.secrets import redact_setting
from chaos.model.errors import PoolError, Unsupported
from chaos.pool.live import Node

_DUMPED = re.compile(r"^([\w.]+) (?:= ?(.*)|@=(\w+)\n(?s:.*?)^@\3)\n # at: (.*)$", re.MULTILINE)
_ASSIGNED = re.compile(r"\s*([\w.]+)\s*(?:=\s*(.*?)|@=(\w+))\s*")
_DAEMONS = ("MASTER", "STARTD", "STARTER", "SCHEDD", "SHADOW", "COLLECTOR", "NEGOTIATOR")
_ONLY_ADDS = ("_ATTRS", "_DEBUG")
_DEFAULT = "<Default>"


def config_path(node: Node, name: str) -> str:
    """In the last folder of LOCAL_CONFIG_DIR."""
    folders = node.setting("LOCAL_CONFIG_DIR").replace(",", " ").split()
    if not folders:
        raise Unsupported(f"{node.name} has no LOCAL_CONFIG_DIR to put a configuration in")
    return node.host.path(folders[-1].rstrip("/"), name)


def removal(host: Host, path: str) -> list[Action]:
    """Of a file that is yet to be written, and of the folders that writing it will make."""
    actions = [host.remove(path)]
    for folder in map(str, PurePosixPath(path).parents if host.os == "linux" else ()):
        if host.ask("file_mode", path=folder) is not None:
            break
        actions.append(Action("remove_empty_folder", {"path": folder}))
    return actions


def _assignments(text: str) -> dict[str, str]:
    """Without those under an `if`, which may rightly have no effect."""
    found, depth = {}, 0
    lines = iter(text.replace("\\\n", "").splitlines())
    for line in lines:
        if not (match := _ASSIGNED.fullmatch(line)):
            depth += {"if": 1, "endif": -1}.get("".join(line.lower().split()[:1]), 0)
            continue
        if match[3]:
            any(inner.strip() == f"@{match[3]}" for inner in lines)
        if not depth:
            found[match[1].upper()] = match[2] or ""
    return found


def _keeps(name: str, ours: str, value: str | None) -> bool:
    if value is None:
        return False
    if name.endswith(_ONLY_ADDS):
        wanted = {word for word in ours.replace(",", " ").split() if not word.startswith("$")}
        return wanted <= set(value.replace(",", " ").split())
    return value.strip().lower() == ours.lower()


def overridden(path: str, text: str, dump: str) -> Iterator[str]:
    """The settings of our file that lose to others. `dump` is from `condor_config_val -dump -verbose`."""
    told = {match[1].upper(): (match[2], match[4]) for match in _DUMPED.finditer(dump)}
    ours = _assignments(text)
    for name, wanted in ours.items():
        for key in (name, *(f"{daemon}.{name}" for daemon in _DAEMONS)):
            value, source = told.get(key, (None, _DEFAULT))
            if key != name and (source == _DEFAULT or key in ours):
                continue
            if PurePosixPath(source.partition(", line ")[0]) != PurePosixPath(path) and not _keeps(
                name, wanted, value
            ):
                shown = f" = {redact_setting(key, value)[:80]}" if value else ""
                yield f"{key}{shown} ({'its default' if source == _DEFAULT else source})"


def require_in_force(node: Node, path: str, text: str) -> None:
    """HTCondor reads LOCAL_CONFIG_FILE after LOCAL_CONFIG_DIR, and prefers STARTD.START to START."""
    if node.host.os != "linux":
        return
    told = node.host.run(["condor_config_val", "-dump", "-verbose"])
    if told.status != 0:
        said = " ".join(told.stderr.decode().split())[:300]
        raise PoolError(f"{node.name}: HTCondor refuses the configuration that was to be added: {said}")
    if lost := list(overridden(path, text, told.text)):
        raise PoolError(
            f"{node.name}: the harness's settings in {path} lose to {'; '.join(lost[:5])}. "
            "Move these to a file of LOCAL_CONFIG_DIR that is read earlier, with no daemon's name as prefix."
        )
