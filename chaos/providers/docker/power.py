"""A container's switch."""

from collections.abc import Callable

from tenacity import Retrying, retry_if_exception, retry_if_result, stop_after_delay, wait_fixed

from chaos.model.errors import PoolError
from chaos.pool.power import PowerState
from chaos.transports.docker import ENGINE_ERRORS, engine, explain

_STATES = {"running": PowerState.RUNNING, "paused": PowerState.PAUSED}
_STOP_SECONDS = 100


class ContainerPower:
    def __init__(self, container: str) -> None:
        self.container = container

    def state(self) -> PowerState:
        try:
            status = engine().inspect_container(self.container)["State"]["Status"]
        except ENGINE_ERRORS as error:
            raise PoolError(f"{self.container}: {explain(error)}") from None
        return _STATES.get(status, PowerState.OFF)

    def _switch(self, wanted: PowerState, action: Callable[[str], object]) -> None:
        try:
            if self.state() is PowerState.PAUSED and wanted is not PowerState.PAUSED:
                engine().unpause(self.container)
            if self.state() is not wanted:
                action(self.container)
        except ENGINE_ERRORS as error:
            raise PoolError(f"{self.container}: {explain(error)}") from None
        state = Retrying(
            retry=retry_if_result(lambda state: state is not wanted),
            stop=stop_after_delay(30),
            wait=wait_fixed(0.02),
            retry_error_callback=lambda _: None,
        )(self.state)
        if state is None:
            raise PoolError(f"{self.container}: still not {wanted} after 30 s")

    def start(self) -> None:
        self._switch(PowerState.RUNNING, engine().start)

    def kill(self) -> None:
        self._switch(PowerState.OFF, engine().kill)

    def stop(self) -> None:
        self._switch(PowerState.OFF, lambda container: engine().stop(container, timeout=_STOP_SECONDS))

    def pause(self) -> None:
        # The freezer of cgroup v1 gives up, and thaws the container again, if processes keep forking.
        gave_up = retry_if_exception(lambda error: "unable to freeze" in str(error))
        freezing = Retrying(retry=gave_up, stop=stop_after_delay(30), reraise=True)
        freezing(self._switch, PowerState.PAUSED, engine().pause)
