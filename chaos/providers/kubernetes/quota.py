"""How many pools a namespace's quotas have room for."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from chaos.providers.kubernetes import objects
from chaos.providers.kubernetes.spec import KubernetesSpec
from chaos.transports.kubernetes_api import Api, ApiError

_ONE_EACH = ("count/jobs.batch", "count/networkpolicies.networking.k8s.io")


@dataclass(frozen=True)
class Room:
    """For pools of one size, under one line of one quota."""

    limit: str
    ever: int
    """If the namespace were empty."""
    ours: int
    """If it held no pool of the harness's."""
    now: int


def _amount(text: str) -> Decimal:
    from kubernetes.utils.quantity import parse_quantity

    return Decimal(parse_quantity(text))


def _needs(spec: KubernetesSpec, pods: int, pools: int) -> dict[str, Decimal]:
    each = {"pods": Decimal(1), "count/pods": Decimal(1)}
    for kind, amounts in spec.resources.items():
        each |= {f"{kind}.{name}": _amount(amount) for name, amount in amounts.items()}
    each |= {name: each[f"requests.{name}"] for name in ("cpu", "memory")}
    return {name: pods * one for name, one in each.items()} | dict.fromkeys(_ONE_EACH, Decimal(pools))


def rooms(api: Api, spec: KubernetesSpec, pods: int, *, anchored: bool = False) -> Iterator[Room]:
    """An `anchored` pool needs room only for its pods. A quota that can't be read still refuses them."""
    try:
        quotas = api.list("resourcequotas")
    except ApiError as error:
        if error.status != 403 or error.passing:
            raise
        return
    # One with a scope may not be meant for our pods.
    quotas = [one for one in quotas if not (one["spec"].get("scopes") or one["spec"].get("scopeSelector"))]
    if not quotas:
        return
    needs = _needs(spec, pods, not anchored)
    taken = _needs(
        spec, *((0, 0) if anchored else (len(api.list(k, objects.OURS)) for k in ("pods", "jobs")))
    )
    for quota in quotas:
        for name, limit in quota["spec"].get("hard", {}).items():
            if need := needs.get(name):
                hard = _amount(limit)
                free = hard - _amount(quota.get("status", {}).get("used", {}).get(name, "0"))
                said = f"the quota {quota['metadata']['name']} allows {name} = {limit}"
                yield Room(said, *(int(one // need) for one in (hard, min(hard, free + taken[name]), free)))
