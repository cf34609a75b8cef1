"""Finds out what a namespace lets a pool do, by asking and by trying."""

import contextlib
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.model.topology import Topology
from chaos.pool.forming import holds_within
from chaos.pool.live import each
from chaos.pool.settings import keepalive
from chaos.providers.docker import labels
from chaos.providers.kubernetes import objects, placing
from chaos.providers.kubernetes.namespace import Namespace
from chaos.providers.kubernetes.objects import Blueprint
from chaos.providers.kubernetes.spec import KubernetesSpec
from chaos.transports.kubernetes import PodTransport
from chaos.transports.kubernetes_api import Api, ApiError, Json

ROLE = objects.FILES / "role.yaml"
NEEDED = {
    "pods": ("create", "list", "delete"),
    "pods/exec": ("create", "get"),
    "jobs": ("create", "list", "patch", "delete"),
    "networkpolicies": ("create", "list", "delete"),
}
EVICTING = {"pods/eviction": ("create",)}
CLAIMING = {"persistentvolumeclaims": ("create", "list", "delete")}
COUNTING = {"resourcequotas": ("list",)}
_POLICY_SECONDS = 4
"""A network plugin takes a moment to put a new policy into force."""
_LISTEN = (
    "import socket, sys; s = socket.socket(); s.bind(('', 9618)); s.listen(64); print(flush=True); input()"
)
_CALL = "import socket, sys; socket.create_connection((sys.argv[1], 9618), 2)"


@dataclass(frozen=True)
class Conditions:
    image: str
    """As the workers call it."""
    no_filter: str
    """Why pods can't filter their own packets. Empty if they can."""
    no_policy: str
    """Why a NetworkPolicy doesn't close a pool off. Empty if it does."""
    no_eviction: str
    no_claims: str


def lacking(api: Api, rights: Mapping[str, Sequence[str]]) -> str:
    """Those of the rights that the account doesn't have, in words."""
    asked = [(verb, resource) for resource, verbs in rights.items() for verb in verbs]
    answers = each(lambda right: api.may(*right), asked)
    missing = ", ".join(" ".join(right) for right, has in zip(asked, answers, strict=True) if not has)
    return missing and f"the right to {missing} in namespace {api.namespace}"


def require_rights(api: Api) -> None:
    if missing := lacking(api, NEEDED):
        raise InputError(
            f"The account of context {api.context} lacks {missing}. Check kubernetes.namespace, "
            f"or have it given the Role in {ROLE}"
        )


def admitted(api: Api, plan: Blueprint) -> str:
    """Why the namespace takes pods only without NET_ADMIN, or "". Raises InputError if it takes neither."""
    refusals = []
    for net_admin in (True, False):
        try:
            api.create("pods", replace(plan, net_admin=net_admin).pod("trial"), trial=True)
            break
        except ApiError as error:
            if error.passing:
                raise
            if "exceeded quota" in str(error):  # which is checked last, and may pass
                break
            refusals.append(str(error).partition("is forbidden: ")[2] or str(error))
    else:
        advice = ""
        if "PodSecurity" in refusals[1]:
            advice = " HTCondor starts as root, so its Pod Security level must be baseline or privileged."
        elif "must specify limits" in refusals[1]:
            advice = " Set kubernetes.cpu_limit and kubernetes.memory_limit."
        raise InputError(f"Namespace {api.namespace} refuses the pool's pods: {refusals[1]}.{advice}")
    if not refusals:
        return ""
    by = "its Pod Security level" if "PodSecurity" in refusals[0] else refusals[0]
    return f"the capability NET_ADMIN, which namespace {api.namespace} refuses ({by})"


@contextlib.contextmanager
def _three_pods(space: Namespace, plan: Blueprint) -> Iterator[dict[str, Json]]:
    """Two under a pool's policy, and one outside it."""
    try:
        owner = space.open(labels.labels_for(plan.tag, "trial"), Topology(), plan.spec.expires_after)
        plan = replace(plan, owner=owner)
        space.create("networkpolicies", plan.policy())
        bodies = [plan.pod("one"), plan.pod("two"), plan.pod("stranger", inside=False)]
        yield {placing.node_of(pod): pod for pod in placing.place(space, plan, bodies)}
    finally:
        space.remove(plan.tag)


def _try_network(api: Api, pods: dict[str, Json]) -> tuple[bool, str]:
    """Whether the policy holds both ways, and what nft says if it can't be used."""
    shells = {name: PodTransport(name, api, pod["metadata"]["name"]) for name, pod in pods.items()}

    def reaches(pair: Sequence[str]) -> bool:
        argv = ["python3", "-I", "-c", _CALL, placing.address_of(pods[pair[1]])]
        return shells[pair[0]].run(argv, timeout=60).status == 0

    with contextlib.ExitStack() as stack:
        for name in ("two", "stranger"):
            listener = shells[name].open(["python3", "-I", "-c", _LISTEN], timeout=60)
            stack.callback(listener.close)
            if not listener.receive(timeout=60):
                raise PoolError(f"python3 didn't run in a pod: {listener.errors()}")
        if not holds_within(30, lambda: reaches(("one", "two")), step=0.5):
            raise PoolError("two pods of one pool can't reach each other")
        crossings = [("stranger", "two"), ("one", "stranger")]
        closed = holds_within(_POLICY_SECONDS, lambda: not any(each(reaches, crossings)), step=2)
    told = shells["one"].run(["sh", "-c", "PATH=$PATH:/usr/sbin:/sbin nft list tables"], timeout=60)
    return closed, told.stderr.decode(errors="replace").strip() or "it fails" if told.status else ""


def examine(space: Namespace, spec: KubernetesSpec, image: str) -> Conditions:
    """Starts three pods, and removes them. Raises InputError if no pool could run."""
    api = space.api
    plan = Blueprint(spec, f"trial-{secrets.token_hex(4)}", image, True, keepalive("short", 1))
    try:
        no_filter = admitted(api, plan)
        with _three_pods(space, replace(plan, net_admin=not no_filter)) as pods:
            closed, nft_said = _try_network(api, pods)
        # Policies add up, so another one may let through what ours doesn't.
        theirs = api.list("networkpolicies", f"!{labels.RUN}")
        opening = ", ".join(one["metadata"]["name"] for one in theirs if one["spec"].get("egress"))
        return Conditions(
            image,
            no_filter or (nft_said and f"nft in a pod, where it says: {nft_said}"),
            (opening and f"the NetworkPolicy {opening} may let pods out")
            if closed
            else "the cluster doesn't enforce a pool's NetworkPolicy",
            lacking(api, EVICTING),
            lacking(api, CLAIMING),
        )
    except (PoolError, Unsupported, TimeoutError) as error:
        raise InputError(f"Namespace {api.namespace} can't run a pool: {error}.") from None


def unreached(api: Api, error: ApiError) -> str:
    said = "its login is refused, and may have run out" if error.status == 401 else error
    return f"Context {api.context} can't be used: {said}. Check {api.kubeconfig}."
