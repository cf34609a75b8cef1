"""Whether a namespace can run a pool. It starts three pods for a moment, and leaves nothing."""

from collections.abc import Iterator

from chaos.model.errors import InputError
from chaos.pool.provider import Line
from chaos.pool.settings import keepalive
from chaos.providers.docker import build
from chaos.providers.docker.checkup import check_engine
from chaos.providers.docker.spec import DISTROS
from chaos.providers.kubernetes import quota, registry, trial
from chaos.providers.kubernetes.namespace import Namespace
from chaos.providers.kubernetes.objects import Blueprint
from chaos.providers.spec import PoolSpec
from chaos.transports.kubernetes_api import ApiError


def closure(conditions: trial.Conditions) -> Line:
    """Whether pools are closed off from each other and from the outside, and by what."""
    if not conditions.no_policy:
        return True, "a NetworkPolicy closes each pool off"
    if not conditions.no_filter:
        return True, f"{conditions.no_policy}, so the pods close themselves off with nftables"
    return False, (
        f"pools aren't closed off: {conditions.no_policy}, and to close themselves off the pods need "
        f"{conditions.no_filter}"
    )


def _pools(space: Namespace) -> Iterator[Line]:
    for found in space.pools():
        if found.abandoned:
            yield False, f"pool {found.tag} was left by a dead harness. Run: htcondor-chaos heal --pool FILE"
        else:
            yield True, f"pool {found.tag} ({found.pool}) is {'kept' if found.kept else 'in use'}"


def _lines(spec: PoolSpec, space: Namespace, pods: int) -> Iterator[Line]:
    api, table = space.api, spec.kubernetes
    assert table
    version = api.request("GET", "/version").get("gitVersion")
    yield True, f"Kubernetes {version} at {api.server}, context {api.context}, namespace {api.namespace}"
    trial.require_rights(api)
    for rights, loss in (
        (trial.EVICTING, "EvictPod is skipped"),
        (trial.CLAIMING, "cases with a persistent spool or crash points are skipped"),
        (trial.COUNTING, "a quota isn't counted"),
    ):
        if missing := trial.lacking(api, rights):
            yield True, f"{loss}, for lack of {missing}"
    yield from _pools(space)
    if room := min(quota.rooms(api, table, pods), key=lambda one: one.ours, default=None):
        yield room.ours > 0, f"{room.limit}, which leaves room for {max(0, room.ours)} pools of {pods} pods"
    if no_filter := trial.admitted(api, Blueprint(table, "doctor", "none", True, keepalive("short", 1))):
        yield True, f"faults of the network are skipped, since they need {no_filter}"
    answers, said = next(check_engine(spec.docker))
    yield answers, f"for the image: {said}"
    if not answers or (room and room.now < 1):
        return
    local = spec.docker.image or ("" if spec.docker.os in DISTROS else build.image_name(spec.docker))
    if not (image := local and registry.published(table, local)):
        yield True, f"the first run will push the image to {table.push_to or table.registry}, and try a pod"
        return
    conditions = trial.examine(space, table, image)
    yield True, f"the workers pull {image}"
    closed, said = closure(conditions)
    yield closed or not spec.site, said + ("" if closed else ". A site is refused")


def check_namespace(spec: PoolSpec, space: Namespace, pods: int) -> Iterator[Line]:
    try:
        yield from _lines(spec, space, pods)
    except InputError as error:
        yield False, str(error)
    except ApiError as error:
        yield False, trial.unreached(space.api, error)
