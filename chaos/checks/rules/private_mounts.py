"""The folders that HTCondor gives each job its own copy of, which it can't do in the harness's containers.

The starter skips these mounts in silence unless it has CAP_SYS_ADMIN (vanilla_proc.cpp).
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from chaos.model import stored
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence, config_file
from chaos.model.findings import Finding, Severity
from chaos.model.snapshot import Belonging

_LIST = re.compile(r'"?(/[^"()]*)"?')


def _private_folders(config: Mapping[str, str]) -> list[str]:
    """An expression depends on the job, so it makes no folder private for certain."""

    def setting(name: str) -> str:
        return config.get(f"STARTER.{name}", config.get(name, "")).strip()

    listed = _LIST.fullmatch(setting("MOUNT_UNDER_SCRATCH"))
    folders = listed[1].replace(",", " ").split() if listed else []
    private_shm = setting("MOUNT_PRIVATE_DEV_SHM").lower() in ("", "true")
    return [*folders, "/dev/shm"] if private_shm else folders


def set_aside(
    evidence: Evidence, node: NodeRecord, items: Sequence[Belonging]
) -> tuple[list[Belonging], list[Finding]]:
    """The leftovers that a real node would have too, and a warning about the others, if there are any."""
    if evidence.case.shared or node.os != "linux" or not items:
        return list(items), []
    folders = _private_folders(stored.load_optional(config_file(evidence.folder, node.name), dict) or {})
    private = {
        item.name
        for item in items
        if item.kind == "file" and any(map(PurePosixPath(item.name).is_relative_to, folders))
    }
    if not private:
        return list(items), []
    more = f" and {len(private) - 1} more" if len(private) > 1 else ""
    warning = Finding(
        "profiles",
        Severity.WARNING,
        "mounts_not_private",
        f"Jobs left {min(private)}{more}. The configuration gives each job its own "
        f"{', '.join(folders)}, but this pool's unprivileged containers can't do that.",
        node.name,
        count=len(private),
        advice="Where HTCondor runs as root on a real machine, these files go with the job's scratch folder.",
    )
    return [item for item in items if item.kind != "file" or item.name not in private], [warning]
