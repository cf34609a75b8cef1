"""A pool as it is found. It takes no lock and changes nothing, so it can be looked at during a run."""

from collections.abc import Sequence

from chaos.condor.access_point import AccessPoint
from chaos.model.errors import PoolError
from chaos.model.topology import Role
from chaos.pool.clock import PoolClock
from chaos.pool.live import Node, Pool, each
from chaos.pool.timers import Timers

LINUX_MODULES = ("chaos.hosts.remote.existing",)
GREETING_SECONDS = 20
STANDING_TAG = "audit"


class StandingPool(Pool):
    shared = True

    def __init__(self, nodes: Sequence[Node], submitter: AccessPoint | None) -> None:
        super().__init__(STANDING_TAG, PoolClock())
        self.nodes, self.submitter = list(nodes), submitter
        self.unreached: dict[str, str] = {}
        """Why each node that `bring_up` left out didn't answer."""
        if submitter:
            self.access_point = submitter

    def is_off(self, node: Node) -> bool:
        return False

    def holders(self) -> list[str]:
        """The runs that have taken it."""
        return []

    @property
    def timers(self) -> Timers:
        answers = self.submitter and self.with_role(Role.SUBMIT)
        return super().timers if answers else Timers.of(node.facts.config for node in self.nodes)

    def _greet(self, node: Node) -> str | None:
        if self.is_off(node):
            return "it is switched off."
        try:
            node.host.call("now", {}, timeout=GREETING_SECONDS)
            node.facts = node.host.facts()
        except PoolError as error:
            return str(error).removeprefix(f"{node.name}: ")
        return None

    def bring_up(self) -> None:
        said = zip(self.nodes, each(self._greet, self.nodes), strict=True)
        self.unreached = {node.name: why for node, why in said if why is not None}
        self.nodes = [node for node in self.nodes if node.name not in self.unreached]
        for member in self.submitter.members if self.submitter else ():
            for node in (
                node for node in self.nodes if node.name in member.logins and len(member.logins) > 1
            ):
                if node.daemons("schedd"):
                    member.move_to(node.name)

    def teardown(self) -> list[str]:
        self.disconnect()
        return []
