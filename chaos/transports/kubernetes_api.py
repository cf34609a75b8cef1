"""One namespace of a Kubernetes cluster, through the official client.

The client reads the kubeconfig, logs in and connects. Objects stay plain JSON, since loading its classes
for them takes 30 MB and a second.
"""

import json
import os
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode

from chaos.model.errors import InputError, PoolError, nearest

Json = dict[str, Any]
GROUPS = {"jobs": "batch", "networkpolicies": "networking.k8s.io"}
"""All other kinds are in the core group."""
_SECONDS = 30
_CONNECTIONS = 32
_STARTING_SECONDS = 60
"""An API server that has just come back refuses everyone, until it has read the accounts and roles."""


class ApiError(PoolError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        """HTTP's, or 0 if there was no answer."""

    @property
    def passing(self) -> bool:
        """The API server is away, starting, or too busy."""
        return self.status in (0, 429) or self.status >= 500 or "not yet ready to handle" in str(self)


def _configuration(kubeconfig: str, context: str) -> Any:
    try:
        from kubernetes import client, config
    except ImportError:
        raise InputError(
            "A pool with a [kubernetes] table needs Kubernetes' client. "
            "Install it with: pip install 'htcondor-chaos[kubernetes]'"
        ) from None
    configuration = client.Configuration()
    try:
        merged = config.kube_config.KubeConfigMerger(kubeconfig).config
        if merged is None:
            raise InputError(f"kubernetes.kubeconfig: there is no kubeconfig at {kubeconfig}. Name yours.")
        known = [one["name"] for one in (merged.safe_get("contexts") and merged["contexts"]) or ()]
        if context not in known:
            raise InputError(
                f"kubernetes.context: {kubeconfig} has no context '{context}'. {nearest(context, known)}"
            )
        config.load_kube_config(kubeconfig, context, configuration, persist_config=False)
    except InputError:
        raise
    except Exception as error:  # what else it says may quote a line with a token
        said = error if isinstance(error, config.ConfigException | OSError) else "it isn't a kubeconfig"
        raise InputError(f"kubernetes.kubeconfig: {kubeconfig} can't be used: {said}.") from None
    configuration.connection_pool_maxsize = _CONNECTIONS
    return configuration


class Api:
    """Safe to use from several threads."""

    def __init__(self, kubeconfig: str, context: str, namespace: str) -> None:
        self.kubeconfig = kubeconfig or os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
        self.context, self.namespace = context, namespace
        self._configuration = _configuration(self.kubeconfig, context)
        self.server: str = self._configuration.host
        self.told_time = datetime.now(UTC)
        """By the API server's own clock, as of its last answer."""
        self._last_away = float("-inf")
        self._connections: dict[int, Any] = {}

    @property
    def _http(self) -> Any:
        """By process, since a forked one must not talk on its parent's connections."""
        from kubernetes.client.rest import RESTClientObject

        if os.getpid() not in self._connections:
            self._connections[os.getpid()] = RESTClientObject(self._configuration).pool_manager
        return self._connections[os.getpid()]

    def _login(self) -> dict[str, str]:
        """Asked each time, since the client renews a token that has run out."""
        settings = self._configuration.auth_settings().values()
        return {one["key"]: one["value"] for one in settings if one["value"]}

    def _path(self, kind: str, *more: str) -> str:
        group = f"apis/{GROUPS[kind]}" if kind in GROUPS else "api"
        return "/".join((f"/{group}/v1/namespaces", self.namespace, kind, *more))

    def request(self, method: str, path: str, body: Mapping[str, Any] | None = None, **query: str) -> Json:
        from urllib3.exceptions import HTTPError

        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            answer = self._http.request(
                method,
                f"{self.server}{path}?{urlencode(query)}",
                body=None if body is None else json.dumps(body),
                headers=self._login() | {"Content-Type": kind, "Accept": "application/json"},
                timeout=_SECONDS,
                retries=False,
            )
        except (HTTPError, OSError) as error:
            cause, self._last_away = error.__cause__ or error, time.monotonic()
            raise ApiError(0, f"the API server at {self.server} doesn't answer: {cause}") from None
        if date := answer.headers.get("Date"):
            self.told_time = parsedate_to_datetime(date)
        try:
            told: Json = json.loads(answer.data)
        except ValueError:
            said = answer.data[:200].decode(errors="replace").strip()
            raise ApiError(max(400, answer.status), f"{self.server} answered: {said}") from None
        if answer.status >= 300:
            said = told.get("message") or f"HTTP status {answer.status}"
            denied = answer.status == 401 or (answer.status == 403 and " cannot " in said)
            starting = denied and time.monotonic() < self._last_away + _STARTING_SECONDS
            raise ApiError(503 if starting else answer.status, said)
        return told

    def create(self, kind: str, body: Mapping[str, Any], *, trial: bool = False) -> Json:
        """A trial goes through every check of the cluster's, and stores nothing."""
        return self.request("POST", self._path(kind), body, **({"dryRun": "All"} if trial else {}))

    def list(self, kind: str, selector: str = "") -> Sequence[Json]:
        return self.request("GET", self._path(kind), labelSelector=selector)["items"] or ()

    def patch(self, kind: str, name: str, body: Mapping[str, Any]) -> Json:
        return self.request("PATCH", self._path(kind, name), body)

    def delete(self, kind: str, item: Json, *, grace: int = 0) -> None:
        """That very object, and not a later one of its name. One that is gone is no error."""
        options = {
            "gracePeriodSeconds": grace,
            "propagationPolicy": "Background",
            "preconditions": {"uid": item["metadata"]["uid"]},
        }
        try:
            self.request("DELETE", self._path(kind, item["metadata"]["name"]), options)
        except ApiError as error:
            if error.status not in (404, 409):
                raise

    def evict(self, pod: Json, *, grace: int) -> None:
        name, uid = pod["metadata"]["name"], pod["metadata"]["uid"]
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": name},
            "deleteOptions": {"gracePeriodSeconds": grace, "preconditions": {"uid": uid}},
        }
        self.request("POST", self._path("pods", name, "eviction"), eviction)

    def may(self, verb: str, resource: str) -> bool:
        """Every account may ask this about itself."""
        kind, _, part = resource.partition("/")
        asked = {"verb": verb, "group": GROUPS.get(kind, ""), "resource": kind, "subresource": part}
        review = {"spec": {"resourceAttributes": asked | {"namespace": self.namespace}}}
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        return bool(self.request("POST", path, review)["status"]["allowed"])

    def connect(self, pod: str, argv: Sequence[str]) -> Any:
        """The WebSocket of a command that has been started. This call has no deadline."""
        from kubernetes.stream.ws_client import create_websocket
        from websocket import WebSocketBadStatusException, WebSocketException

        query = [*((name, "true") for name in ("stdin", "stdout", "stderr")), *(("command", a) for a in argv)]
        url = f"ws{self.server.removeprefix('http')}{self._path('pods', pod, 'exec')}?{urlencode(query)}"
        headers = self._login() | {"sec-websocket-protocol": "v5.channel.k8s.io,v4.channel.k8s.io"}
        try:
            return create_websocket(self._configuration, url, headers)
        except WebSocketBadStatusException as error:
            try:
                said = json.loads(error.resp_body)["message"]
            except (ValueError, KeyError, TypeError):
                said = f"HTTP status {error.status_code}"
            raise ApiError(error.status_code, said) from None
        except (WebSocketException, OSError) as error:
            raise ApiError(0, f"the API server at {self.server} doesn't answer: {error}") from None
