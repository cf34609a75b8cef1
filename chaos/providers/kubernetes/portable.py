"""What a pod can be given. All else skips the case, also whatever is added to the harness later."""

from collections.abc import Iterable, Iterator
from dataclasses import fields

from chaos.model.errors import Unsupported
from chaos.pool import pace
from chaos.providers.docker import equipment
from chaos.providers.docker.spec import DockerSpec
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

_PORTABLE = {
    *("debian", "image", "packages", "version", "os", "download_url", "image_repository"),
    *("config", "run_accounts", "slots", "cpus", "lease", "execute_nodes", "folders", "small_disks"),
    *("real_clock", "dedicated", "orphans", "persistent_spool", "fsync", "wishes", "outside", "points"),
    *("managers", "access_points", "flocking", "gpus", "web_server", "name_server", "skews", "packaged_unit"),
}
"""Keys of the [docker] table, and fields of PoolChange."""
_PORTABLE_EQUIPMENT = {
    *("Managers", "MoreAccessPoints", "Flocking", "Gpus", "Urls", "NameServer", "Skews", "PackagedUnit"),
    *("Outside", "Neighbours", "Points"),
}
"""They add only files, settings and commands, but for the volume of the last, which the pool makes itself."""


def _asked(names: Iterable[str], given: object, plain: object) -> Iterator[str]:
    for name in (name for name in names if name not in _PORTABLE):
        value, default = getattr(given, name), getattr(plain, name)
        if value != default and not (value is False and default is None):
            yield name


def require_portable(spec: PoolSpec, change: PoolChange) -> None:
    asked = [
        *_asked((one.name for one in fields(change)), change, type(change)()),
        *_asked(DockerSpec.model_fields, spec.docker, DockerSpec()),
    ]
    asked += ["a clock that jumps"] * pace.is_required(spec.clock)
    spec = spec.model_copy(update={"clock": pace.fallen_back(spec.clock)})
    wanted = (kind for kind in equipment.kinds() if kind.wanted(spec, change))
    asked = asked or [
        kind.__module__.rpartition(".")[2] for kind in wanted if kind.__name__ not in _PORTABLE_EQUIPMENT
    ]
    if asked:
        named = " and ".join(dict.fromkeys(asked))
        raise Unsupported(f"it needs {named}, which a pool has in Docker and not on Kubernetes")
    if change.persistent_spool and set(change.small_disks) - {"EXECUTE"}:
        raise Unsupported("a pod's disk can't be both small and persistent")
