"""Execute nodes that track jobs by cgroups, which lie inside the container's own."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaos.model.errors import PoolError, Unsupported
from chaos.model.topology import Role
from chaos.pool import differences
from chaos.pool.forming import holds_within
from chaos.pool.live import Node, each
from chaos.pool.power import Power, PowerState
from chaos.pool.settings import OWN_FOLDER
from chaos.providers.docker import cgroup_support, labels
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.site.fitting import NO_PRIVATE_MOUNTS
from chaos.transports.docker import ENGINE_ERRORS, DockerTransport, engine, explain

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

_SCRIPT = f"{OWN_FOLDER}/cgroups.sh"
_STOP_SECONDS = 100
# Under v1 a frozen process outlives SIGKILL, and its container with it. The kill comes first, so that
# no job wakes and no starter freezes one anew. It reaches the processes of this container alone.
_END_ALL = (
    "kill -KILL -1; find /sys/fs/cgroup/freezer -mindepth 2 -name freezer.state "
    """-exec sh -c 'for file; do echo THAWED >"$file"; done' sh {} +"""
)


def _end_processes(container: str) -> None:
    """All but process 1, if the container has cgroups of v1."""
    with contextlib.suppress(*ENGINE_ERRORS):
        engine().unpause(container)
    script = f"[ -e {_SCRIPT} ] && [ -d /sys/fs/cgroup/freezer ] && {{ {_END_ALL}; }}"
    try:
        if DockerTransport(container, container).run(["sh", "-c", script], timeout=30).status == 0:
            return
    except PoolError:
        pass
    _thaw_from_outside(container)


def _thaw_from_outside(container: str) -> None:
    """For one whose process 1 was killed by someone else, and so runs no command. It takes root."""
    with contextlib.suppress(*ENGINE_ERRORS):
        identity = engine().inspect_container(container)["Id"]
        for own in Path("/sys/fs/cgroup/freezer").glob(f"*/*{identity}*"):
            for state in own.rglob("freezer.state"):
                state.write_text("THAWED")


class _ThawingPower:
    def __init__(self, power: Power, container: str) -> None:
        self._power, self._container = power, container

    def state(self) -> PowerState:
        return self._power.state()

    def start(self) -> None:
        self._power.start()

    def pause(self) -> None:
        self._power.pause()

    def kill(self) -> None:
        if self.state() is not PowerState.OFF:
            _end_processes(self._container)
        self._power.kill()

    def stop(self) -> None:
        """The engine's own stop would end in a SIGKILL with no thaw."""
        if self.state() is PowerState.OFF:
            return
        self.start()
        try:
            engine().kill(self._container, "SIGTERM")
        except ENGINE_ERRORS as error:
            raise PoolError(f"{self._container}: {explain(error)}") from None
        if not holds_within(_STOP_SECONDS, lambda: self.state() is PowerState.OFF):
            self.kill()


class Cgroups(Equipment):
    version: int | None = None
    """By default the engine's. A machine that has both can be made to use v2, which has no controllers."""

    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        self._tracks = pool.change.cgroups
        self._roles = {*pool.change.memory_cgroups, *([Role.EXECUTE] if self._tracks else [])}
        self._hierarchy = cgroup_support.hierarchy(pool.image.name, self.version)
        if "memory" not in self._hierarchy.controllers and self.version is None:
            raise Unsupported("it needs cgroups, and the engine gives a container no memory controller")

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return change.cgroups or bool(change.memory_cgroups)

    def _has_them(self, node: Node) -> bool:
        return bool(self._roles.intersection(node.roles))

    def power(self, node: Node, power: Power) -> Power:
        thaws = self._has_them(node) and self._hierarchy.version == 1
        return _ThawingPower(power, self.pool.named(node.name)) if thaws else power

    def host_config(self, node: Node) -> Mapping[str, Any]:
        return cgroup_support.rights() if self._has_them(node) else {}

    def files(self, node: Node) -> Mapping[str, bytes]:
        return {_SCRIPT: cgroup_support.mounting_script().encode()} if self._has_them(node) else {}

    def config(self, node: Node) -> str:
        if not self._tracks or Role.EXECUTE not in node.roles:
            return ""
        survey = self.pool.survey
        reading = survey.readings.get(Role.EXECUTE) if survey else None
        return f"BASE_CGROUP = {(reading and reading['BASE_CGROUP']) or 'htcondor'}"

    def boot(self, node: Node) -> str:
        if not self._has_them(node):
            return ""
        mounting = f"sh {_SCRIPT} {self._hierarchy.version} || exit 1"
        return mounting + (
            f"\nend_all() {{ {_END_ALL}; }}\ntrap end_all EXIT" if self._hierarchy.version == 1 else ""
        )

    def not_tested(self, sentences: Sequence[str]) -> Sequence[str]:
        untrue = (differences.NO_CGROUPS, NO_PRIVATE_MOUNTS) if self._tracks else ()
        return [said for said in sentences if said not in untrue]

    @classmethod
    def release(cls, tag: str) -> None:
        with contextlib.suppress(*ENGINE_ERRORS):  # the removal reports what stays
            live = engine().containers(filters={"label": f"{labels.RUN}={tag}"})
            modes = {one["Id"]: engine().inspect_container(one["Id"])["HostConfig"] for one in live}
            each(
                _end_processes, [one for one, config in modes.items() if "SYS_ADMIN" in str(config["CapAdd"])]
            )
