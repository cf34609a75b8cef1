"""Provides a new pool of pods for each case."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property

from chaos.hosts.linux import LinuxHost
from chaos.model.errors import InputError, Unsupported, nearest
from chaos.model.topology import Role
from chaos.pool import pace
from chaos.pool.live import Node
from chaos.pool.provider import KeptPool, Line, Progress, Provider
from chaos.pool.settings import OWNER
from chaos.pool.standing import LINUX_MODULES, STANDING_TAG, StandingPool
from chaos.providers.docker.layout import access_point_of, roles_of
from chaos.providers.docker.provider import DockerProvider
from chaos.providers.kubernetes import checkup, notes, objects, quota, registry, trial
from chaos.providers.kubernetes.namespace import Namespace
from chaos.providers.kubernetes.pool import KubernetesPool
from chaos.providers.kubernetes.portable import require_portable
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.kubernetes import PodTransport, as_account
from chaos.transports.kubernetes_api import Api, ApiError

_WITHOUT_QUOTA = 4
_BY_HAND_SECONDS = 10
"""How long a command that somebody is watching waits for the API server."""


def _remove(note: notes.Note) -> list[str]:
    try:
        space = Namespace(Api(note.kubeconfig, note.context, note.namespace), _BY_HAND_SECONDS)
        left = space.remove(note.pool.tag)
    except InputError as error:
        left = [f"pool {note.pool.tag}: {error}"]
    return [f"{one}. If that cluster is gone, remove {notes.path_of(note.pool.tag)}" for one in left]


class KubernetesProvider(Provider):
    """Docker only builds the image, and tries a site's configuration."""

    shared = False
    remote = True

    def __init__(self, spec: PoolSpec, progress: Progress) -> None:
        spec = spec.model_copy(update={"clock": pace.fallen_back(spec.clock)})
        assert spec.kubernetes
        self._spec, self._table, self._progress = spec, spec.kubernetes, progress
        self._docker = DockerProvider(spec, progress)
        self._pods = len(roles_of(spec, PoolChange()))

    @cached_property
    def _api(self) -> Api:
        return Api(self._table.kubeconfig, self._table.context, self._table.namespace)

    @cached_property
    def _conditions(self) -> trial.Conditions:
        try:
            trial.require_rights(self._api)
        except ApiError as error:
            raise InputError(trial.unreached(self._api, error)) from None
        self._docker.prepare()
        self._heal_own()  # they may fill the quota
        image = registry.publish(self._table, self._docker.image.name, self._progress)
        conditions = trial.examine(Namespace(self._api, self._table.patience), self._table, image)
        closed, said = checkup.closure(conditions)
        if self._spec.site and not closed:
            raise InputError(f"A site's pool could reach that site's own machines, since {said}.")
        if conditions.no_policy:
            self._progress(f"{said[0].upper()}{said[1:]}.")
        return conditions

    def wake(self) -> None:
        self._docker.wake()

    def prepare(self) -> None:
        _ = self._conditions

    def terms(self) -> list[str]:
        return []

    def side_by_side(self, wanted: int | None) -> int:
        with contextlib.suppress(ApiError):  # whoever asks next is told why
            rooms = [] if wanted else [room.ours for room in quota.rooms(self._api, self._table, self._pods)]
            return wanted or max(1, min(rooms, default=_WITHOUT_QUOTA))
        return _WITHOUT_QUOTA

    def pool(self, tag: str, change: PoolChange, *, keep: bool = False) -> KubernetesPool:
        require_portable(self._spec, change)
        conditions, docker = self._conditions, self._docker
        if (change.persistent_spool or change.points) and conditions.no_claims:
            raise Unsupported(f"it needs a volume, and so {conditions.no_claims}")
        return KubernetesPool(
            self._spec,
            docker.image,
            tag,
            change,
            keep=keep,
            survey=docker.survey,
            api=self._api,
            conditions=conditions,
        )

    def release(self) -> None:
        return None

    def doctor(self) -> Iterator[Line]:
        return checkup.check_namespace(self._spec, Namespace(self._api, 60), self._pods)

    def standing(self) -> StandingPool:
        kept = [
            note for note in notes.notes().values() if note.pool.kept and note.pool.pool == self._spec.name
        ]
        if len(kept) != 1:
            raise InputError(f"This needs one kept pool, and {self._spec.name} has {len(kept)}.")
        api, tag = Api(kept[0].kubeconfig, kept[0].context, kept[0].namespace), kept[0].pool.tag

        def way(node: str) -> PodTransport:
            return PodTransport(node, api, objects.name_of(tag, node))

        places = kept[0].topology
        nodes = [Node(p.name, p.roles, LinuxHost(way(p.name), modules=LINUX_MODULES), "") for p in places]
        return StandingPool(nodes, access_point_of(places, way, OWNER, STANDING_TAG))

    def heal_pool(self, dead_run: str | None) -> list[str]:
        space, left = Namespace(self._api, _BY_HAND_SECONDS), []
        try:
            pools = space.pools()
        except ApiError as error:
            raise InputError(trial.unreached(self._api, error)) from None
        if dead_run and dead_run not in (tags := [found.tag for found in pools]):
            raise InputError(f"--run: the namespace has no pool {dead_run}. {nearest(dead_run, tags)}")
        for found in pools:
            if found.tag == dead_run or found.abandoned:
                self._progress(f"Removing {found.tag}, whose harness is gone.")
                left += space.remove(found.tag)
            else:
                why = "it was kept" if found.kept else "its harness may be running. If not, pass it as --run"
                self._progress(f"Sparing {found.tag}: {why}.")
        return left or self._heal_own()  # which forgets those that have expired, or were healed elsewhere

    def _heal_own(self) -> list[str]:
        """What dead harnesses of this machine have left in the namespace."""
        left, api = [], self._api
        for tag, note in notes.notes().items():
            here = (note.kubeconfig, note.context, note.namespace) == (
                api.kubeconfig,
                api.context,
                api.namespace,
            )
            if here and note.pool.abandoned:
                self._progress(f"Removing {tag}, whose harness is gone.")
                left += _remove(note)
        return left

    @classmethod
    def kept(cls) -> list[KeptPool]:
        return [
            KeptPool(cls, tag, note.pool.pool, tuple(sorted(place.name for place in note.topology)))
            for tag, note in notes.notes().items()
            if note.pool.kept
        ]

    @classmethod
    def shell(cls, tag: str, node: str, command: Sequence[str], *, root: bool, terminal: bool) -> list[str]:
        if not shutil.which("kubectl"):
            raise InputError("shell needs the kubectl command. Install it.")
        note = notes.notes()[tag]
        user = OWNER if Role.SUBMIT in note.topology[node].roles and not root else None
        return [
            *("env", f"KUBECONFIG={note.kubeconfig}", "kubectl", f"--context={note.context}"),
            *(f"--namespace={note.namespace}", "exec", "--stdin", *(["--tty"] if terminal else [])),
            *(objects.name_of(tag, node), "--", *as_account(user, command or ["bash"])),
        ]

    @classmethod
    def down(cls, tag: str, progress: Progress) -> list[str]:
        if not (note := notes.notes().get(tag)):
            return []
        progress(f"Removing {tag} ({note.pool.pool}).")
        return _remove(note)

    @classmethod
    def heal(cls, progress: Progress) -> list[str]:
        left = []
        for tag, note in notes.notes().items():
            if note.pool.abandoned:
                progress(f"Removing {tag}, whose harness is gone.")
                left += _remove(note)
            else:
                progress(
                    f"Sparing {tag}: {'it was kept' if note.pool.kept else 'its harness may be running'}."
                )
        return left
