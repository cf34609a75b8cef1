"""Provides the pool of a file with [[hosts]], for one case at a time."""

from collections.abc import Iterator, Sequence

from chaos.model.errors import ChaosError, Unsupported
from chaos.pool.provider import KeptPool, Line, Progress, Provider
from chaos.providers.docker.provider import DockerProvider, node_names
from chaos.providers.existing import healing
from chaos.providers.existing.checkup import check_hosts, require_roles, require_unused
from chaos.providers.existing.joined import JoinedPool
from chaos.providers.existing.pool import ExistingPool
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.standing import StandingHosts
from chaos.providers.existing.terms import terms
from chaos.providers.existing.visits import reserve, visits
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

_ONLY_IN_CONTAINERS = {
    "slots": "another slot layout",
    "cpus": "another number of cores",
    "folders": "folders of its own on the nodes",
    "points": "crash points in its daemons",
    "small_disks": "a small disk to fill",
    "delays": "a relay that holds packets back",
    "skews": "a wall clock that the harness may set wrong",
    "name_server": "a name server that the harness may break",
    "power_cuts": "a disk that the harness can make lose its unsynced writes",
    "file_faults": "a shared file system that the harness can break",
    "shared_file_system": "the harness's own shared file system",
    "fsync": "the harness's own setting of fsync",
    "managers": "several central managers",
    "access_points": "several access points",
    "schedd_failover": "a spare access point",
    "ccb": "execute nodes behind CCB",
    "flocking": "a second pool to flock to",
    "openmpi": "the harness's own Open MPI",
    "apptainer": "the harness's own Apptainer",
    "cgroups": "cgroups that the harness made",
    "memory_cgroups": "cgroups that the harness made",
    "packaged_unit": "the harness's stand-in for systemd",
    "gpus": "simulated GPUs",
    "web_server": "a web server on the access point",
}


class ExistingProvider(Provider):
    shared = True

    def __init__(self, spec: PoolSpec, progress: Progress) -> None:
        self._spec, self._progress = spec, progress
        self._docker = DockerProvider(spec, progress) if spec.join else None
        self._prepared = False
        self._last: ExistingPool | None = None

    def wake(self) -> None:
        if self._docker:
            self._docker.wake()

    def prepare(self) -> None:
        if self._prepared:
            return
        require_roles(self._spec)
        for host in self._spec.hosts:
            Remote(host).require_files()
        require_unused(self._spec)
        reserve(self._spec)
        if self._docker:
            self._docker.prepare()
        self._prepared = True

    def terms(self) -> list[str]:
        return terms(self._spec)

    def side_by_side(self, wanted: int | None) -> int:
        return 1

    def pool(self, tag: str, change: PoolChange, *, keep: bool = False) -> ExistingPool:
        self.prepare()
        for key, what in _ONLY_IN_CONTAINERS.items():
            if getattr(change, key) and getattr(change, key) != getattr(PoolChange(), key):
                raise Unsupported(f"it needs {what}, which existing machines can't be given")
        if change.config and not self._docker:
            raise Unsupported("it changes the pool's configuration, and an existing pool keeps its own")
        if self._last and self._last.refused:  # more tries could lock the account
            raise Unsupported("an earlier case's login was refused")
        try:
            require_unused(self._spec)  # an earlier case may have been kept, or have left it dirty
        except ChaosError as error:
            raise Unsupported(str(error)) from None
        self._last = (
            JoinedPool(self._spec, self._docker.image, tag, change, keep=keep)
            if self._docker
            else ExistingPool(self._spec, tag, change, keep=keep)
        )
        return self._last

    def release(self) -> None:
        return None

    def doctor(self) -> Iterator[Line]:
        yield from self._docker.doctor() if self._docker else ()
        yield from check_hosts(self._spec)

    def standing(self) -> StandingHosts:
        return StandingHosts(self._spec)

    def heal_pool(self, dead_run: str | None) -> list[str]:
        return healing.heal_hosts(self._spec, dead_run, self._progress)

    @classmethod
    def kept(cls) -> list[KeptPool]:
        return [
            KeptPool(cls, visit.tag, visit.spec.name, node_names(visit.tag) if visit.spec.join else ())
            for visit in visits()
            if visit.kept
        ]

    @classmethod
    def shell(cls, tag: str, node: str, command: Sequence[str], *, root: bool, terminal: bool) -> list[str]:
        """Only on the containers that the hosts have joined. The user has a login to the rest."""
        return DockerProvider.shell(tag, node, command, root=root, terminal=terminal)

    @classmethod
    def down(cls, tag: str, progress: Progress) -> list[str]:
        left = []
        for visit in (visit for visit in visits() if visit.tag == tag):
            if visit.take():
                progress(f"Cleaning up after {tag} ({visit.spec.name}).")
                left += healing.end_visit(visit)
            else:
                progress(f"Sparing {tag}: its harness is running.")
        return left

    @classmethod
    def heal(cls, progress: Progress) -> list[str]:
        return healing.heal_visits(visits(), progress)
