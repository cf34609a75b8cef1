"""Disks that can lose unsynced writes, for the nodes whose power a case may cut."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docker.types import Mount

from chaos.model.errors import PoolError, Unsupported
from chaos.model.topology import Place
from chaos.pool.live import Node, each
from chaos.pool.settings import OWN_FOLDER
from chaos.providers.docker import labels, libraries, loop
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.volatile_disk import VolatileDisk
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

DISKS = Path("/var/lib/htcondor-chaos-disks")
"""On this machine: a folder for each pool, and in it one for each node."""
_LABELS = "labels.json"
_PARTS = ("spool", "queue", "execute", "event_log")
"""The daemons' logs and the jobs' own records are evidence, and so stay off the disk."""
_LIBRARY = "synced"
_SPARED = "A power cut spared the daemons' logs, the job history, and folders that nodes share."


def _pools() -> list[Path]:
    return sorted(DISKS.iterdir()) if os.access(DISKS, os.R_OK) else []


class VolatileDisks(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        if lacking := loop.lacking():
            raise Unsupported(f"a power cut needs {lacking}")
        self._disks: dict[str, VolatileDisk] = {}

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return bool(change.power_cuts)

    def place(self, place: Place) -> Place:
        """A volume that nodes share stands for a file server, which keeps its power."""
        if set(place.roles).isdisjoint(self.pool.change.power_cuts):
            return place
        others = {one.name for other in self.pool.topology if other != place for one in other.volumes}
        names = {f"{place.name}-{part}" for part in _PARTS} - others
        own = [one for one in place.volumes if one.name in names and not one.megabytes]
        parts = {one.folder: one.name for one in own}
        self._disks[place.name] = VolatileDisk(DISKS / self.pool.tag / place.name, parts)
        return replace(place, volumes=tuple(one for one in place.volumes if one not in own))

    def prepare(self) -> None:
        folder = DISKS / self.pool.tag
        try:
            DISKS.mkdir(mode=0o700, exist_ok=True)
            # `heal` must never meet the folder without the name of its owner.
            (DISKS / f"{folder.name}.{_LABELS}").write_text(json.dumps(self.pool.labels))
            folder.mkdir()
            each(VolatileDisk.make, self._disks.values())
        except (OSError, PoolError) as error:
            raise Unsupported(f"a power cut needs a loop device, and none could be made: {error}") from None
        for name, disk in self._disks.items():
            self.pool.node(name).disk = disk

    def host_config(self, node: Node) -> Mapping[str, Any]:
        if not (disk := self._disks.get(node.name)):
            return {}
        binds = {**disk.parts, f"{OWN_FOLDER}/synced": disk.notes}
        return {"mounts": [Mount(inside, str(outside), type="bind") for inside, outside in binds.items()]}

    def libraries(self, node: Node) -> Sequence[str]:
        return [_LIBRARY] if node.name in self._disks else []

    def files(self, node: Node) -> Mapping[str, bytes]:
        """On a real clock, an image of the user's own comes with no library of ours."""
        image = self.pool.image
        if node.name not in self._disks or _LIBRARY in image.libraries:
            return {}
        compiled = libraries.compiled(self.pool.spec.docker, image.progress)
        return {libraries.path_of(_LIBRARY): compiled[_LIBRARY]}

    def not_tested(self, sentences: Sequence[str]) -> Sequence[str]:
        return [*sentences, _SPARED]

    @classmethod
    def remove(cls, tag: str) -> list[str]:
        left = []
        for owner in (path for path in _pools() if path.name == f"{tag}.{_LABELS}"):
            folder = DISKS / tag
            for disk in folder.glob("*"):
                try:
                    loop.LoopFileSystem(disk).unmount()
                    shutil.rmtree(disk)
                except (OSError, PoolError) as error:
                    left.append(f"disk {disk}: {error}")
            if not left:
                shutil.rmtree(folder, ignore_errors=True)
                owner.unlink(missing_ok=True)
        return left

    @classmethod
    def abandoned(cls) -> list[str]:
        tags = []
        for owner in (path for path in _pools() if path.name.endswith(f".{_LABELS}")):
            try:
                pool = labels.Labelled(json.loads(owner.read_text()))
            except (OSError, ValueError):  # it is being written or removed
                continue
            tags += [pool.tag] if pool.abandoned else []
        return tags
