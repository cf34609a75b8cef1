"""The clock that jumps: a folder in memory that every node mounts, a library, and a timekeeper."""

import contextlib
import json
import shutil
from collections.abc import Mapping, Sequence
from ipaddress import IPv4Address
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from docker.errors import NotFound
from docker.types import Mount

from chaos.model.errors import PoolError
from chaos.pool.jumping import page
from chaos.pool.jumping.clock import JumpingClock, Survey
from chaos.pool.live import Node
from chaos.pool.pace import Jump
from chaos.providers.docker import labels, sight
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import ENGINE_ERRORS, engine, explain

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

IN_NODE = "/dev/htcondor-chaos-clock"
_PREFIX = "htcondor-chaos-clock-"


def folder_of(tag: str) -> Path:
    """Only root can enter it from this machine."""
    return sight.MEMORY / f"{_PREFIX}{tag}"


class Timekeeping(Equipment):
    _running: ClassVar[dict[str, JumpingClock]] = {}

    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        self._shared = str(folder_of(pool.tag) / "shared")
        self._clock = pool.clock = JumpingClock(self._survey)

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        asked = isinstance(spec.clock, Jump) and not spec.hosts
        return asked and not change.real_clock and not sight.obstacle()

    def prepare(self) -> None:
        folder = folder_of(self.pool.tag)
        try:
            folder.mkdir(0o700)
            (folder / "labels.json").write_text(json.dumps(self.pool.labels))
            page.lay_out(self._shared)
            self._clock.start(self._shared)
        except OSError as error:
            raise PoolError(f"The pool's clock couldn't be set up in {folder}: {error.strerror}.") from None
        self._running[self.pool.tag] = self._clock

    def host_config(self, node: Node) -> Mapping[str, Any]:
        return {"mounts": [Mount(IN_NODE, self._shared, type="bind")]}

    def libraries(self, node: Node) -> Sequence[str]:
        return ["jump"]

    def booted(self, node: Node) -> None:
        self._clock.forget_containers()

    def _processes(self) -> dict[str, tuple[str, int]]:
        """By name, the id and first process of each container that runs and has a network."""
        client, found = engine(), {}
        try:
            for one in client.containers(filters={"label": f"{labels.RUN}={self.pool.tag}"}):
                with contextlib.suppress(NotFound):
                    told = client.inspect_container(one["Id"])
                    if told["State"]["Pid"] and told["HostConfig"]["NetworkMode"] != "none":
                        found[told["Name"].lstrip("/")] = one["Id"], told["State"]["Pid"]
        except ENGINE_ERRORS as error:
            raise PoolError(explain(error)) from None
        return found

    def _survey(self, shared: page.Page) -> Survey:
        pool, running, off = self.pool, self._processes(), set()
        for node in pool.nodes:
            is_off = pool.named(node.name) not in running
            for address in {pool.address_of(node, seen_from=other) for other in pool.nodes}:
                shared.switch(int(IPv4Address(address)), off=is_off)
                off |= {address} if is_off else set()
        cgroups, hold = [], 0.0
        for container, pid in running.values():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
                cgroups.append(sight.cgroup_of(container, pid))
                hold = max(hold, sight.resending_seconds(pid, off))
        return Survey(cgroups, hold)

    @classmethod
    def release(cls, tag: str) -> None:
        if clock := cls._running.pop(tag, None):
            clock.stop()

    @classmethod
    def remove(cls, tag: str) -> list[str]:
        shutil.rmtree(folder_of(tag), ignore_errors=True)
        return [f"folder {folder_of(tag)}"] if folder_of(tag).exists() else []

    @classmethod
    def abandoned(cls) -> list[str]:
        found = []
        for folder in sight.MEMORY.glob(f"{_PREFIX}*"):
            with contextlib.suppress(OSError, ValueError):  # another user's, or one that is being made
                if folder.lstat().st_uid == 0:
                    one = labels.Labelled(json.loads((folder / "labels.json").read_text()))
                    found += [one.tag] if one.abandoned else []
        return found
