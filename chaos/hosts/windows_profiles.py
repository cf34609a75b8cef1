"""Removes run accounts' profiles, in whatever form Windows left them, and sees that they have gone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath

from chaos.hosts.base import Host
from chaos.hosts.windows_probes import RUN_ACCOUNTS, Trace, traces
from chaos.model.errors import PoolError

_MARKER = "htcondor-chaos-marker"
_DELETING_SECONDS = 120

Profile = Sequence[Trace]
"""The traces that share a folder."""


def _look(host: Host) -> tuple[str, list[Profile]]:
    """The folder that holds all profiles, and those of the run accounts."""
    told, grouped = host.ask("profiles"), defaultdict(list)
    for trace in traces(host.name, told, RUN_ACCOUNTS):
        grouped[trace.folder.lower() or trace.sid].append(trace)
    return told["root"], list(grouped.values())


def remove_of_run(host: Host, tag: str) -> None:
    """A deletion that half failed takes the marker with it, so the jobs' own records are asked too."""
    records = host.ask("attempts", folder=host.path(host.state_root, tag), optional=True)
    used = {PureWindowsPath(str(record.get("profile") or "")).name.lower() for record in records} - {""}
    try:
        root, profiles = _look(host)
    except PoolError:
        if used:
            raise
        return  # a run whose jobs had no profile has left none, whatever is wrong with the probe
    if not profiles:
        return
    busy = {process.user.lower() for process in host.processes()}

    def is_ours(profile: Profile) -> bool:
        folder = profile[0].folder
        if folder and (marker := host.read(host.path(folder, _MARKER), 0, 200)):
            return marker == tag.encode()
        # The slot's next job gets a new profile under the same name.
        taken = any(trace.in_use and trace.account.lower() in busy for trace in profile)
        return PureWindowsPath(folder).name.lower() in used and not taken

    _delete(host, root, list(filter(is_ours, profiles)))


def remove_of_account(host: Host, account: str) -> None:
    if not re.fullmatch(RUN_ACCOUNTS, account, re.IGNORECASE):
        raise PoolError(f"{host.name}: {account} isn't one of HTCondor's run accounts.")
    root, profiles = _look(host)
    own = [profile for profile in profiles if profile[0].account.lower() == account.lower()]
    if any(trace.kind == "hive" for profile in own for trace in profile):
        raise PoolError(
            f"{host.name}: the profile of {account} is still loaded. End what holds it, or reboot."
        )
    _delete(host, root, own)


def _delete(host: Host, root: str, profiles: Sequence[Profile]) -> None:
    said = [_attempt(host, root, profile) for profile in profiles]
    left = {trace.name for profile in _look(host)[1] for trace in profile} if profiles else set()
    stuck = [
        f"{profile[0].folder or profile[0].name} ({why or 'it is still there'})"
        for profile, why in zip(profiles, said, strict=True)
        if left & {trace.name for trace in profile}
    ]
    if stuck:
        raise PoolError(
            f"{host.name}: can't delete {', '.join(stuck)}. Reboot the node, then run htcondor-chaos heal."
        )


def _attempt(host: Host, root: str, profile: Profile) -> str:
    """Returns what went wrong."""

    def names(kind: str) -> list[str]:
        return [trace.name.rpartition("\\")[2] for trace in profile if trace.kind == kind]

    # A key may point anywhere, so only a folder that was listed among the profiles is deleted by its path.
    folder = next(iter(names("folder")), "")
    given = {
        "account": profile[0].account,
        "in_use": any(trace.in_use for trace in profile),
        "hives": sorted(names("hive"), reverse=True),
        "sids": [trace.sid for trace in profile if trace.kind == "profile"],
        "keys": names("profile_key"),
        "folder": folder and str(PureWindowsPath(root, folder)),
    }
    try:
        complaints = host.call("delete_profile", given, timeout=_DELETING_SECONDS)
    except PoolError as error:
        complaints = [str(error).removeprefix(f"{host.name}: delete_profile: ")]
    return "; ".join(complaint.strip().rstrip(".") for complaint in complaints)
