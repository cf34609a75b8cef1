"""The folders that HTCondor gives each job its own copy of, which it can't do in a plain container.

The starter skips these mounts in silence unless it has CAP_SYS_ADMIN (vanilla_proc.cpp).
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from chaos.checks import codes
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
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
    state = evidence.after.nodes.get(node.name) if evidence.after else None
    if evidence.case.shared or node.os != "linux" or not items or (state and state.can_mount):
        return list(items), []
    folders = _private_folders(evidence.config(node.name))
    private = {
        item.name
        for item in items
        if item.kind == "file" and any(map(PurePosixPath(item.name).is_relative_to, folders))
    }
    if not private:
        return list(items), []
    more = f" and {len(private) - 1} more" if len(private) > 1 else ""
    warning = codes.MOUNTS_NOT_PRIVATE(
        f"Jobs left {min(private)}{more}. The configuration gives each job its own "
        f"{', '.join(folders)}, but this pool's unprivileged containers can't do that.",
        node=node.name,
        count=len(private),
    )
    return [item for item in items if item.kind != "file" or item.name not in private], [warning]
