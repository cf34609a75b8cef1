"""The hosts of a pool file as they are found, with the containers of a kept run that they have joined."""

import contextlib

from chaos.model.errors import PoolError
from chaos.pool.live import Node, each
from chaos.pool.power import PowerState
from chaos.pool.standing import STANDING_TAG, StandingPool
from chaos.providers.docker.provider import standing_containers
from chaos.providers.existing import locks
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.visits import visits
from chaos.providers.spec import PoolSpec


class StandingHosts(StandingPool):
    def __init__(self, spec: PoolSpec) -> None:
        self._remotes = {host.name: Remote(host) for host in spec.hosts}
        remotes = self._remotes.values()
        nodes = [remote.node for remote in remotes]
        submitter = next((r.access_point(STANDING_TAG) for r in remotes if r.spec.submit_as), None)
        if spec.join and (kept := [visit for visit in visits() if visit.kept and visit.overlaps(spec)]):
            containers = standing_containers(kept[0].tag)
            nodes, submitter = nodes + containers.nodes, containers.submitter or submitter
        super().__init__(nodes, submitter)

    def is_off(self, node: Node) -> bool:
        return node.name in self._remotes and self._remotes[node.name].power_state() is PowerState.OFF

    def holders(self) -> list[str]:
        def holder(node: Node) -> locks.Holder | None:
            with contextlib.suppress(PoolError):  # the probes report a node that has gone
                return locks.holder(node.host)
            return None

        return [str(found) for found in dict.fromkeys(filter(None, each(holder, self.nodes)))]

    def disconnect(self) -> None:
        super().disconnect()
        for remote in self._remotes.values():
            remote.disconnect()
