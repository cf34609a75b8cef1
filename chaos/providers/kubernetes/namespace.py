"""The pools in a namespace: their leases, and their removal. Only objects with our labels are touched."""

import contextlib
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from chaos.model.topology import Topology
from chaos.pool.forming import holds_within
from chaos.providers.docker.labels import RUN, Labelled
from chaos.providers.kubernetes import notes, objects
from chaos.transports.kubernetes_api import Api, ApiError, Json

T = TypeVar("T")
_LEASE = "htcondor-chaos.lease"
_RENEWALS_PER_LEASE = 6
_KINDS = ("pods", "persistentvolumeclaims", "networkpolicies", "jobs")
_REMOVAL_SECONDS = 60


@dataclass(frozen=True)
class Found:
    tag: str
    pool: str
    kept: bool
    abandoned: bool


class Namespace:
    def __init__(self, api: Api, patience: float, stopped: Callable[[], bool] = lambda: False) -> None:
        """`patience` is how long to wait for an API server that is away, and for room, unless `stopped`."""
        self.api, self.patience, self.stopped = api, patience, stopped
        self._renewing: dict[str, threading.Event] = {}

    def patiently(self, call: Callable[[], T]) -> T:
        away = retry_if_exception(
            lambda error: isinstance(error, ApiError) and error.passing and not self.stopped()
        )
        limit = stop_after_delay(self.patience)
        return Retrying(retry=away, stop=limit, wait=wait_random(0.5, 2), reraise=True)(call)

    def items(self, kind: str, tag: str) -> list[Json]:
        return list(self.patiently(lambda: self.api.list(kind, objects.selector(tag))))

    def create(self, kind: str, body: Json) -> Json:
        def attempt() -> Json:
            try:
                return self.api.create(kind, body)
            except ApiError as error:
                if "exceeded quota" in str(error) and kind != "pods":  # which need room for all at once
                    raise ApiError(429, str(error)) from None
                if error.status != 409:
                    raise
                # An earlier attempt got through, and its answer was lost.
                for item in self.api.list(kind, objects.selector(body["metadata"]["labels"][RUN])):
                    if item["metadata"]["name"] == body["metadata"]["name"]:
                        return item
                raise ApiError(429, str(error)) from None  # or a quota's count was being changed

        return self.patiently(attempt)

    def open(self, labels: Mapping[str, str], topology: Topology, lease: int) -> str:
        """Makes a pool's anchor, and returns its uid. It is renewed until `remove`, unless it is kept."""
        api, pool = self.api, Labelled(labels)
        notes.Note(notes.NOTE_FORMAT, api.kubeconfig, api.context, api.namespace, labels, topology).save()
        about = {**labels, _LEASE: str(lease)}
        made = self.create("jobs", objects.anchor(pool.tag, about, None if pool.kept else lease))["metadata"]
        began, over = time.time(), self._renewing.setdefault(pool.tag, threading.Event())

        def renew() -> None:
            while not over.wait(lease / _RENEWALS_PER_LEASE):
                later = {"spec": {"activeDeadlineSeconds": int(time.time() - began) + lease}}
                with contextlib.suppress(ApiError):  # the next one is still in time
                    api.patch("jobs", made["name"], later)

        if not pool.kept:
            threading.Thread(target=renew, name=f"lease {pool.tag}", daemon=True).start()
        return str(made["uid"])

    def _is_silent(self, anchor: Json) -> bool:
        """Its harness has missed half a lease's renewals, by the cluster's own clock."""
        deadline, about = anchor["spec"].get("activeDeadlineSeconds"), anchor["metadata"]
        if deadline is None:
            return False
        age = (self.api.told_time - datetime.fromisoformat(about["creationTimestamp"])).total_seconds()
        return bool(age > deadline - int(about.get("annotations", {}).get(_LEASE, 0)) / 2)

    def pools(self) -> list[Found]:
        """Also those of other machines, whose harness is judged by its lease alone."""
        found, own = [], notes.notes()
        for anchor in self.api.list("jobs", f"{objects.OURS},{RUN}"):
            about = Labelled(anchor["metadata"].get("annotations", {}) | anchor["metadata"]["labels"])
            dead = own[about.tag].pool.abandoned if about.tag in own else self._is_silent(anchor)
            found.append(Found(about.tag, about.pool, about.kept, dead))
        return found

    def _sweep(self, kind: str, tag: str) -> list[str]:
        """Deletes what there is, and returns its names. No pod waits for its worker, which may be lost."""
        try:
            there = self.api.list(kind, objects.selector(tag))
        except ApiError as error:
            if error.status == 403 and kind == "persistentvolumeclaims" and not error.passing:
                return []  # without that right, none was made
            raise
        for item in there:
            self.api.delete(kind, item)
        return [f"{kind}/{item['metadata']['name']}" for item in there]

    def clear(self, kind: str, tag: str) -> list[str]:
        """Returns what is left of that kind."""
        left: list[str] = []

        def gone() -> bool:
            left[:] = self.patiently(lambda: self._sweep(kind, tag))
            return not left

        # The first round may have used up the time in waiting for the API server.
        _ = gone() or holds_within(_REMOVAL_SECONDS, gone, step=0.3)
        return left

    def remove(self, tag: str) -> list[str]:
        """Returns what is left."""
        self._renewing.pop(tag, threading.Event()).set()
        try:
            left = [name for kind in _KINDS for name in self.clear(kind, tag)]
        except ApiError as error:
            left = [f"pool {tag} ({error})"]
        if not left:
            notes.path_of(tag).unlink(missing_ok=True)
        return [f"{name} in namespace {self.api.namespace} of context {self.api.context}" for name in left]
