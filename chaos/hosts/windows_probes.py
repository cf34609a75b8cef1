"""Interprets what the Windows probes saw. Each must have seen something that is always there."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from chaos.model.errors import PoolError

RUN_ACCOUNTS = r"condor-(reuse-)?slot\d+(_\d+)?|condor-run-\d+"
"""The accounts that HTCondor makes for jobs, unless STARTD_RESOURCE_PREFIX or SLOTn_USER is set."""

Row = dict[str, Any]
_SYSTEM = "S-1-5-18"
_SETTING = re.compile(r"^([\w.]+) (?:= ?(.*)|@=(\w+)\n((?s:.*?))\n@\3)$", re.MULTILINE)


def facts(node: str, told: Mapping[str, Any]) -> Row:
    settings = _SETTING.findall(told["config"].replace("\r\n", "\n"))
    config = {name: line or lines for name, line, _, lines in settings}
    version = re.search(r"CondorVersion: (\S+)", told["version"])
    if "LOG" not in config or version is None:
        raise PoolError(f"{node}: HTCondor's tools printed no LOG or no version. Check its installation.")
    return {**told, "config": config, "version": version[1]}


def processes(node: str, told: Sequence[Mapping[str, Any]]) -> list[Row]:
    """A process belongs to its ancestor's job, or else to the one job that its run account is running."""
    if not any(row["probe"] and row["user"] for row in told):
        raise PoolError(f"{node}: the process probe didn't see itself and its owner, so it can't be trusted.")
    rows = {row["pid"]: _tidied(row) for row in told}
    for row in sorted(rows.values(), key=lambda row: int(row["started"])):
        _inherit(row, rows)
    # HTCondor itself tracks by login. A process from before the job began is left over from another.
    for row in rows.values():
        if row["tag"] is None and re.fullmatch(RUN_ACCOUNTS, row["user"], re.IGNORECASE):
            peers = [peer for peer in rows.values() if peer["user"] == row["user"] and peer["job"]]
            jobs = {(peer["job"], peer["tag"]) for peer in peers}
            if len(jobs) == 1 and any(int(peer["started"]) <= int(row["started"]) for peer in peers):
                row["job"], row["tag"] = jobs.pop()
    return list(rows.values())


def _tidied(told: Mapping[str, Any]) -> Row:
    row = {key: value for key, value in told.items() if key != "probe"}
    name = "chaos_agent" if told["probe"] else re.sub(r"(?i)\.exe$", "", row["name"])
    return {**row, "name": name, "user": row["user"].rpartition("\\")[2]}


def _inherit(row: Row, rows: Mapping[int, Row]) -> None:
    ancestor = row
    for _ in range(64):
        parent = rows.get(ancestor["ppid"])
        # Windows keeps a dead parent's pid, which a younger process may have by now.
        if ancestor["tag"] is not None or parent is None or int(parent["started"]) > int(ancestor["started"]):
            break
        ancestor = parent
    row["job"], row["tag"] = ancestor["job"], ancestor["tag"]


@dataclass(frozen=True)
class Trace:
    """One place where a run account's profile shows."""

    kind: str
    name: str
    account: str
    folder: str
    sid: str = ""
    """Empty for a folder that nothing points to."""
    in_use: bool = False
    """It is part of the profile that an account which still exists has loaded."""


def traces(node: str, told: Mapping[str, Any], accounts: str) -> list[Trace]:
    """A TEMP folder that no key points to can't be told from another user's, and is left out."""
    _require_system(node, told)
    pattern = re.compile(accounts, re.IGNORECASE)

    def named(folder: str) -> str | None:
        """Windows adds .HOST, .000 or both to a name that is taken."""
        parts = PureWindowsPath(folder).name.split(".")
        stems = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
        return next((stem for stem in stems if pattern.fullmatch(stem)), None)

    keys = [(key["name"], key["name"].removesuffix(".bak"), key["path"]) for key in told["keys"]]
    # For each SID, the later the truer: a .bak key is a profile that Windows has given up.
    places = [
        *((sid, path) for key, sid, path in keys if key != sid),
        *((row["sid"], row["path"]) for row in told["profiles"]),
        *((sid, path) for key, sid, path in keys if key == sid),
    ]
    places = [(sid, path) for sid, path in (*_hive_folders(told), *places) if path]
    live = {row["sid"]: row["name"] for row in told["accounts"]}
    # A deleted account's name survives only in its folder's.
    owners = {sid: account for sid, path in places if (account := named(path))}
    owners |= {sid: name for sid, name in live.items() if pattern.fullmatch(name)}
    loaded = live.keys() & {hive.removesuffix("_Classes") for hive in told["hives"]}
    folder_of = dict(places)
    # A folder that a deleted account's key still names may be its successor's by now.
    sid_of = {path.lower(): sid for sid, path in sorted(places, key=lambda p: p[0] in live) if sid in owners}

    def trace(kind: str, name: str, sid: str, folder: str) -> Trace:
        current = sid in loaded and folder.lower() == folder_of.get(sid, "").lower()
        given_up = kind == "profile_key" and name.endswith(".bak")
        return Trace(kind, name, owners[sid], folder, sid, current and not given_up)

    found = []
    for name in sorted(told["folders"]):
        path = str(PureWindowsPath(told["root"], name))
        if sid := sid_of.get(path.lower()):
            found.append(trace("folder", path, sid, path))
        elif account := named(path):
            found.append(Trace("folder", path, account, path))
    for hive in sorted(told["hives"]):
        if (sid := hive.removesuffix("_Classes")) in owners:
            found.append(trace("hive", f"HKEY_USERS\\{hive}", sid, folder_of.get(sid, "")))
    found += [
        trace("profile_key", f"ProfileList\\{key}", sid, path) for key, sid, path in keys if sid in owners
    ]
    for row in told["profiles"]:
        if row["sid"] in owners:
            found.append(trace("profile", row["path"] or row["sid"], row["sid"], row["path"]))
    return found


def _hive_folders(told: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The profile that each loaded hive's file lies in, which is known even if its key has gone."""
    root = PureWindowsPath(told["root"])
    below = re.escape("\\".join(root.parts[1:]))
    for row in told.get("hive_files", ()):
        hive = re.fullmatch(r"(?i)\\REGISTRY\\USER\\(S-[\d-]+)(?:_Classes)?", row["name"])
        folder = re.match(rf"(?i)\\Device\\[^\\]+\\{below}\\([^\\]+)\\", row["path"])
        if hive and folder:
            yield hive[1], str(root / folder[1])


def _require_system(node: str, told: Mapping[str, Any]) -> None:
    seen = {
        "the Default or Public folder": {"default", "public"} & {name.lower() for name in told["folders"]},
        "SYSTEM's hive": _SYSTEM in told["hives"],
        "SYSTEM's ProfileList key": any(key["name"] == _SYSTEM for key in told["keys"]),
        "SYSTEM's Win32_UserProfile": any(row["sid"] == _SYSTEM for row in told["profiles"]),
        "any local account": told["accounts"],
    }
    if missing := [what for what, there in seen.items() if not there]:
        raise PoolError(f"{node}: the profile probe didn't see {missing[0]}, so it can't be trusted.")
