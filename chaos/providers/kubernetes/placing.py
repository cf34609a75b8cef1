"""Has Kubernetes place a pool's pods, and waits until they run."""

import contextlib
import random
import time
from collections.abc import Iterator, Sequence

from chaos.model.errors import PoolError, Unsupported
from chaos.providers.docker.build import one_builder
from chaos.providers.docker.labels import NODE
from chaos.providers.kubernetes import quota
from chaos.providers.kubernetes.namespace import Namespace
from chaos.providers.kubernetes.objects import Blueprint
from chaos.transports.kubernetes_api import ApiError, Json

_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "SignatureValidationFailed")


class NoRoom(PoolError):
    pass


class PodLost(PoolError):
    """It won't run, or no longer does."""


def node_of(pod: Json) -> str:
    return str(pod["metadata"]["labels"][NODE])


def address_of(pod: Json) -> str:
    for one in pod["status"].get("podIPs", ()):
        if ":" not in one["ip"]:
            return str(one["ip"])
    raise Unsupported("the cluster gives its pods no IPv4 address")


def _condition(pod: Json, name: str) -> Json:
    return next((one for one in pod["status"].get("conditions", ()) if one["type"] == name), {})


def is_ready(pod: Json) -> bool:
    return _condition(pod, "Ready").get("status") == "True"


def _troubles(pod: Json) -> Iterator[str]:
    status = pod["status"]
    if pod["metadata"].get("deletionTimestamp"):
        yield f"is being deleted. {_condition(pod, 'DisruptionTarget').get('message', '')}"
    for state in (one["state"] for one in status.get("containerStatuses", ())):
        reason, message = (state.get("waiting", {}).get(key, "") for key in ("reason", "message"))
        if reason in _PULL_FAILURES and "QPS" not in message:  # which is only the kubelet's own pace
            yield (
                f"couldn't pull its image: {message}. The workers must reach kubernetes.registry, "
                "and kubernetes.pull_secret must name a login if it needs one"
            )
        elif reason.endswith("Error"):
            yield f"couldn't be started: {message}"
        if ended := state.get("terminated"):
            yield f"ended with status {ended['exitCode']}: {ended.get('message') or ended.get('reason')}"
    if status.get("phase") in ("Failed", "Succeeded"):
        yield f"was ended by its worker: {status.get('message') or status.get('reason')}"


def trouble(made: Json, pods: Sequence[Json]) -> str:
    """What has become of a pod, given those that there are now. Empty if nothing has."""
    pod = next((one for one in pods if one["metadata"]["uid"] == made["metadata"]["uid"]), None)
    said = next(_troubles(pod), "") if pod else "was deleted"
    worker = (pod or made)["spec"].get("nodeName")
    return said and f"the pod of {node_of(made)}{f' on {worker}' if worker else ''} {said}".rstrip(". ")


def _wait(space: Namespace, seconds: float) -> None:
    if space.stopped():
        raise PoolError("the run was interrupted before the pool's pods had started")
    time.sleep(seconds)


def _start(space: Namespace, plan: Blueprint, bodies: Sequence[Json], *, queued: bool) -> list[Json]:
    """Unless it has `queued`, it gives up as soon as there is no room."""
    try:
        made = [space.create("pods", body) for body in bodies]
    except ApiError as error:
        raise NoRoom(str(error)) if "exceeded quota" in str(error) else error from None
    began, uids = time.monotonic(), {pod["metadata"]["uid"] for pod in made}
    while True:
        pods = [pod for pod in space.items("pods", plan.tag) if pod["metadata"]["uid"] in uids]
        for said in filter(None, (trouble(pod, pods) for pod in made)):
            raise PodLost(said)
        if all(map(is_ready, pods)):
            return pods
        waited = time.monotonic() - began
        for refusal in (_condition(pod, "PodScheduled") for pod in pods):
            if refusal.get("reason") == "Unschedulable" and (not queued or waited > space.patience):
                raise NoRoom(refusal.get("message", "no worker takes its pods"))
        if waited > space.patience:
            late = ", ".join(node_of(pod) for pod in pods if not is_ready(pod))
            raise PoolError(f"the pods of {late} didn't start within {space.patience:g} s")
        _wait(space, min(2, 0.3 + waited / 10))


def place(space: Namespace, plan: Blueprint, bodies: Sequence[Json], *, whole: bool = True) -> list[Json]:
    """Returns the running pods. A `whole` pool holds no pod while it waits for room under a quota."""
    if whole:
        try:
            return _start(space, plan, bodies, queued=False)
        except NoRoom:
            space.clear("pods", plan.tag)

    def fullness() -> Iterator[str]:
        for room in space.patiently(
            lambda: list(quota.rooms(space.api, plan.spec, len(bodies), anchored=True))
        ):
            if room.ever < 1:
                raise Unsupported(f"it needs {len(bodies)} pods, and {room.limit}")
            if room.now < 1:
                yield f"{room.limit}, and too much of that is in use"

    # Pools that found no room try one at a time. Otherwise each might hold a part of it, and none the whole.
    with one_builder(f"htcondor-chaos-room-{space.api.namespace}") if whole else contextlib.nullcontext():
        deadline = time.monotonic() + space.patience
        while True:
            try:
                for said in fullness():
                    raise NoRoom(said)
                return _start(space, plan, bodies, queued=True)
            except NoRoom as error:
                if time.monotonic() > deadline:
                    raise NoRoom(f"the cluster had no room for {space.patience:g} s: {error}") from None
            if whole:
                space.clear("pods", plan.tag)
            _wait(space, random.uniform(1, 3))  # another harness may be after the same room
