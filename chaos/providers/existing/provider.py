"""Provides the pool of a file with [[hosts]], for one case at a time."""

from collections.abc import Callable

from chaos.model.errors import ChaosError, InputError, LeftBehind, Unsupported
from chaos.providers.docker.pool import DockerProvider
from chaos.providers.existing.joined import JoinedPool
from chaos.providers.existing.pool import ExistingPool
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.visits import reserve, visits
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

_ONLY_IN_CONTAINERS = {
    "slots": "another slot layout",
    "cpus": "another number of cores",
    "folders": "folders of its own on the nodes",
    "small_disks": "a small disk to fill",
}


def require_unused(spec: PoolSpec) -> None:
    """As far as this machine knows. The locks on the hosts answer for other machines."""
    for visit in (visit for visit in visits() if visit.overlaps(spec)):
        if visit.live:
            raise InputError(f"Pool {spec.name} is in use by run {visit.tag}. Wait for it to end.")
        if visit.kept:
            raise InputError(f"Pool {spec.name} was kept. Run: htcondor-chaos down --pool {visit.tag}")
        raise LeftBehind(f"Pool {spec.name} was left dirty by run {visit.tag}. Run: htcondor-chaos heal")


def require_roles(spec: PoolSpec) -> None:
    roles = {role for host in spec.hosts for role in host.roles}
    if "execute" not in roles:
        raise InputError(
            f"Pool {spec.name} has no host with the role execute. Add one for the jobs to run on."
        )
    if "submit" not in roles and not spec.join:
        raise InputError(f"Pool {spec.name} has no host with the role submit. Add one, or add [join].")


class ExistingProvider:
    shared = True

    def __init__(self, spec: PoolSpec, progress: Callable[[str], None]) -> None:
        require_roles(spec)
        for host in spec.hosts:
            Remote(host).require_files()
        require_unused(spec)
        reserve(spec)
        self._spec = spec
        self._last: ExistingPool | None = None
        self._image = DockerProvider(spec, progress).image if spec.join else None

    def side_by_side(self, wanted: int | None) -> int:
        return 1

    def pool(self, tag: str, change: PoolChange, *, keep: bool = False) -> ExistingPool:
        for key, what in _ONLY_IN_CONTAINERS.items():
            if getattr(change, key):
                raise Unsupported(f"it needs {what}, which existing machines can't be given")
        if change.config and not self._image:
            raise Unsupported("it changes the pool's configuration, and an existing pool keeps its own")
        if self._last and self._last.refused:  # more tries could lock the account
            raise Unsupported("an earlier case's login was refused")
        try:
            require_unused(self._spec)  # an earlier case may have been kept, or have left it dirty
        except ChaosError as error:
            raise Unsupported(str(error)) from None
        self._last = (
            JoinedPool(self._spec, self._image, tag, change, keep=keep)
            if self._image
            else ExistingPool(self._spec, tag, change, keep=keep)
        )
        return self._last
