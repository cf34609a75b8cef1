"""Provides a new pool of containers for each case."""

import os
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property

from chaos.hosts.linux import LinuxHost
from chaos.model.errors import InputError
from chaos.model.topology import Role
from chaos.pool import pace
from chaos.pool.live import Node
from chaos.pool.provider import KeptPool, Line, Progress, Provider
from chaos.pool.release import Release
from chaos.pool.settings import OWNER, NodeSettings
from chaos.pool.standing import LINUX_MODULES, STANDING_TAG, StandingPool
from chaos.providers.docker import equipment, labels, machine
from chaos.providers.docker.cgroup_support import allows_cgroups
from chaos.providers.docker.checkup import check_engine
from chaos.providers.docker.image import Image, node_image
from chaos.providers.docker.layout import HOME, access_point_of, place_of, role_of, roles_of
from chaos.providers.docker.pool import DockerPool
from chaos.providers.docker.sight import obstacle
from chaos.providers.docker.surveying import survey_site
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.site.survey import Survey
from chaos.transports.docker import DockerTransport, NoEngine

_FAILOVER_LEASE = 120
"""It has to outlast the lock, and the minute in which the schedd of a new master can't be reached."""


def side_by_side(spec: PoolSpec) -> int:
    """A pool's load grows with its nodes and its rate. See docs/background/performance.md."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    load = (
        len(roles_of(spec, PoolChange()))
        / 4
        * (0.67 if pace.is_required(spec.clock) else max(0.3, spec.clock / 15))
    )
    return max(1, min(16, int(cores / load)))


def _labelled() -> list[labels.Labelled]:
    try:
        return labels.labelled()
    except NoEngine:
        if shutil.which("docker") or os.environ.get("DOCKER_HOST"):
            raise
        return []  # a machine that only ever reaches existing hosts


def node_names(tag: str) -> tuple[str, ...]:
    return tuple(sorted(filter(None, labels.containers_of(tag))))


def standing_containers(tag: str) -> StandingPool:
    containers = {name: container for name, container in labels.containers_of(tag).items() if name}
    nodes = []
    for name, container in sorted(containers.items()):
        host = LinuxHost(DockerTransport(name, container), modules=LINUX_MODULES)
        nodes.append(Node(name, (role_of(name),), host, ""))
    places = [place_of(node.name) for node in nodes]
    ways = {name: DockerTransport(name, container) for name, container in containers.items()}
    submitter = access_point_of(places, ways.__getitem__, OWNER, STANDING_TAG) if "ap" in ways else None
    return StandingPool(nodes, submitter)


class DockerProvider(Provider):
    shared = False

    def __init__(self, spec: PoolSpec, progress: Progress) -> None:
        self._spec, self._progress = spec, progress

    def wake(self) -> None:
        machine.ensure_engine(self._progress)

    @cached_property
    def image(self) -> Image:
        for role in Role:
            NodeSettings(self._spec, PoolChange(), role)  # a bad file of the user's stops us here
        self.wake()
        clock = self._spec.clock  # whichever clock isn't real needs an image that loads our libraries
        return node_image(self._spec.docker, 1 if pace.is_real(clock) else max(2, clock), self._progress)

    @cached_property
    def survey(self) -> Survey | None:
        return survey_site(self._spec, self.image) if self._spec.site else None

    def prepare(self) -> None:
        _ = self.image, self.survey

    def why_no_jumps(self) -> str | None:
        self.wake()
        return obstacle()

    def terms(self) -> list[str]:
        return []

    def side_by_side(self, wanted: int | None) -> int:
        return wanted or side_by_side(self._spec)

    def _has_cgroups(self) -> bool:
        if self._spec.docker.cgroups is not None:
            return self._spec.docker.cgroups
        reading = self.survey.readings.get(Role.EXECUTE) if self.survey else None
        return bool(reading and reading["BASE_CGROUP"]) and allows_cgroups(self.image.name)

    def pool(self, tag: str, change: PoolChange, *, keep: bool = False) -> DockerPool:
        if not change.cgroups and self._has_cgroups():
            change |= PoolChange(cgroups=True)
        if self._spec.docker.schedd_failover or change.schedd_failover:
            change |= PoolChange(lease=_FAILOVER_LEASE)
        return DockerPool(self._spec, self.image, tag, change, keep=keep, survey=self.survey)

    def release(self) -> Release:
        return Release(self._spec, self.image)

    def doctor(self) -> Iterator[Line]:
        return check_engine(self._spec.docker)

    def standing(self) -> StandingPool:
        kept = [found.tag for found in self.kept() if found.pool == self._spec.name]
        if len(kept) != 1:
            raise InputError(
                f"This needs a pool file with [[hosts]], or one kept pool, and {self._spec.name} has "
                f"{len(kept)}. See docs/how-to/test-existing-machines.md."
            )
        return standing_containers(kept[0])

    def heal_pool(self, dead_run: str | None) -> list[str]:
        raise InputError(
            f"Pool {self._spec.name} has no [[hosts]]. For Docker pools, run heal without --pool."
        )

    @classmethod
    def kept(cls) -> list[KeptPool]:
        return [KeptPool(cls, one.tag, one.pool, node_names(one.tag)) for one in _labelled() if one.kept]

    @classmethod
    def shell(cls, tag: str, node: str, command: Sequence[str], *, root: bool, terminal: bool) -> list[str]:
        if not shutil.which("docker"):
            raise InputError("shell needs the docker command. Install Docker's command-line client.")
        submits = role_of(node) is Role.SUBMIT and not root
        options = ["--user", OWNER, "--workdir", HOME] if submits else ["--user", "root"]
        options += ["--interactive", "--tty"] if terminal else ["--interactive"]
        return ["docker", "exec", *options, labels.containers_of(tag)[node], *(command or ["bash"])]

    @classmethod
    def down(cls, tag: str, progress: Progress) -> list[str]:
        for found in (found for found in _labelled() if found.tag == tag):
            progress(f"Removing {tag} ({found.pool}).")
        return equipment.remove(tag)

    @classmethod
    def heal(cls, progress: Progress) -> list[str]:
        left = []
        for pool in _labelled():
            if pool.abandoned:
                progress(f"Removing {pool.tag}, whose harness is gone.")
                left += equipment.remove(pool.tag)
            else:
                progress(
                    f"Sparing {pool.tag}: {'it was kept' if pool.kept else 'its harness may be running'}."
                )
        for tag in sorted({tag for kind in equipment.kinds() for tag in kind.abandoned()}):
            progress(f"Removing what {tag} left on this machine.")
            left += equipment.remove(tag)
        return left
