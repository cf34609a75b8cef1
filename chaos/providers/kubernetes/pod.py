"""One node's pod: its power switch, its removal, and its return.

Kubernetes can't switch a pod off or pause it, so that is done to the processes inside, and remembered here.
"""

import contextlib
import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from chaos.model.errors import PoolError, Unsupported
from chaos.pool.forming import holds_within
from chaos.pool.orchestrator import Removal
from chaos.pool.power import PowerState
from chaos.pool.settings import OWN_FOLDER
from chaos.providers.kubernetes import objects
from chaos.transports.base import Result, Unknown
from chaos.transports.kubernetes import PodTransport
from chaos.transports.kubernetes_api import ApiError, Json

if TYPE_CHECKING:
    from chaos.providers.kubernetes.pool import KubernetesPool

_STOP_SECONDS = 100
_LAST_COPY = 10
_COPY = f"""
[ -e {OWN_FOLDER}/stopped ] && status={_LAST_COPY} || status=0
tar -C / --numeric-owner --ignore-failed-read --exclude='*/.*_address*' --exclude='*/.*claim_id*' -czf - "$@"
[ $? -le 1 ] && exit $status
"""


class Pod:
    """A `PodSwitch`."""

    def __init__(self, pool: "KubernetesPool", node: str) -> None:
        self._pool, self._node = pool, node
        self._name = objects.name_of(pool.tag, node)
        self._state = PowerState.RUNNING
        self._switching = threading.RLock()
        self._ending = ""
        self.made: Json | None = None
        """The pod that should be running. None before its start, and once a fault has removed it."""
        self.witnesses = b""
        """The archive of the logs and records that its last pod had."""

    def transport(self, *, even_off: bool = False) -> PodTransport:
        def awake() -> bool:
            return self.made is not None and (even_off or self._state is PowerState.RUNNING)

        def refusal() -> str:
            return self._pool.disturbance or (
                "" if awake() else f"it is {self._state}" if self.made else "it has no pod"
            )

        def on_break(why: str) -> None:
            if awake():
                self._pool.disturb(f"the way into the pod of {self._node} failed: {why}")

        return PodTransport(self._node, self._pool.space.api, self._name, refusal=refusal, on_break=on_break)

    def run(self, script: str, *arguments: str, stdin: bytes = b"", timeout: float = 60) -> Result:
        """Whatever the state of its switch."""
        argv = ["sh", "-c", script, "sh", *arguments]
        return self.transport(even_off=True).run(argv, stdin=stdin, timeout=timeout).check(self._node, "sh")

    def flip(self, position: str, timeout: float = 60) -> None:
        self.run(f'exec sh {OWN_FOLDER}/switch.sh "$1"', position, timeout=timeout)

    def state(self) -> PowerState:
        return self._state

    def _go_on(self) -> None:
        if self._state is PowerState.PAUSED:
            self.flip("go_on")
            self._state = PowerState.RUNNING

    def start(self) -> None:
        with self._switching:
            self._go_on()
            if self.made is None:
                self._state = PowerState.RUNNING
                self._pool.bring_back(self._node)
            elif self._state is PowerState.OFF:
                self.flip("boot")
                self._state = PowerState.RUNNING

    def _switch(self, state: PowerState, position: str) -> None:
        was, self._state = self._state, state  # first, so that no new command slips in
        try:
            self.flip(position)
        except PoolError:
            self._state = was
            raise

    def kill(self) -> None:
        with self._switching:
            if self._state is not PowerState.OFF:
                self._switch(PowerState.OFF, "off")

    def stop(self) -> None:
        with self._switching:
            self._go_on()
            if self._state is not PowerState.OFF:
                with contextlib.suppress(Unknown):  # as an init system loses patience
                    self.flip("shut_down", _STOP_SECONDS)
                self.kill()

    def pause(self) -> None:
        with self._switching:
            if self._state is PowerState.RUNNING:
                self._switch(PowerState.PAUSED, "pause")

    def require(self, removal: Removal) -> None:
        if removal.evict and self._pool.conditions.no_eviction:
            raise Unsupported(f"an eviction needs {self._pool.conditions.no_eviction}")

    def _copy(self, paths: Sequence[str]) -> int | None:
        """Returns the status of `_COPY`, or None if the pod ended first."""
        shell = PodTransport(self._node, self._pool.space.api, self._name)
        with contextlib.suppress(PoolError):
            told = shell.run(["sh", "-c", _COPY, "sh", *(path.lstrip("/") for path in paths)], timeout=60)
            if told.status in (0, _LAST_COPY):
                self.witnesses = told.stdout
                if told.status == _LAST_COPY:
                    shell.run(["rm", f"{OWN_FOLDER}/copying"], timeout=60)
                return told.status
        return None

    def _is_gone(self, pod: Json) -> bool:
        pods = self._pool.space.items("pods", self._pool.tag)
        return all(one["metadata"]["uid"] != pod["metadata"]["uid"] for one in pods)

    def remove(self, removal: Removal) -> None:
        """The checks need its witnesses, so they are copied until its last moment."""
        with self._switching:
            if (pod := self.made) is None:
                return
            self._go_on()
            api, paths = self._pool.space.api, self._pool.witnesses(self._node)
            self.run(f'cd {OWN_FOLDER} && touch "$@"', "copying", *(["deaf"] if removal.overrun else []))
            if self._copy(paths) is None:
                raise PoolError(f"{self._node}: its logs couldn't be copied before its removal")
            was, self._state, began = self._state, PowerState.OFF, time.monotonic()
            try:
                if removal.evict:
                    api.evict(pod, grace=removal.grace)
                else:
                    api.delete("pods", pod, grace=removal.grace)
            except ApiError as error:
                self._state = was
                if error.passing and error.status != 429:  # which is a disruption budget's refusal
                    self._pool.disturb(str(error))
                raise
            self.made = None
            deadline = began + removal.grace + 60
            while (status := self._copy(paths)) == 0 and time.monotonic() < deadline:
                time.sleep(0.2)
            took = time.monotonic() - began
            if status != _LAST_COPY and took < removal.grace - 1:
                self._pool.disturb(f"the pod of {self._node} was lost before its grace period was over")
            elif not holds_within(60, lambda: self._is_gone(pod), step=0.3):
                self._pool.disturb(f"the pod of {self._node} outlived its grace period by a minute")
            self._ending = (
                f"after HTCondor had stopped in {took:.1f} s"
                if status == _LAST_COPY
                else f"when its grace period of {removal.grace} s had run out"
            )

    def removed(self) -> str | None:
        names = (one["metadata"]["name"] for one in self._pool.space.items("pods", self._pool.tag))
        return self._ending if self.made is None and self._name not in names else None
