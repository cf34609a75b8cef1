"""GPUs that exist only for HTCondor, whose own discovery tool can make them up."""

from collections.abc import Sequence

from chaos.model.topology import Role
from chaos.pool.live import Node
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

_DISCOVERY = """
MACHINE_RESOURCE_INVENTORY_GPUs = $(LIBEXEC)/condor_gpu_discovery -properties -simulate:2,$INT(NUM_CPUS)
"""


class Gpus(Equipment):
    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return spec.docker.gpus or change.gpus or "gpus" in change.wishes

    def config(self, node: Node) -> str:
        return _DISCOVERY if Role.EXECUTE in node.roles else ""

    def not_tested(self, sentences: Sequence[str]) -> Sequence[str]:
        return [
            *sentences,
            "The GPUs were simulated. HTCondor handed them out, and no job could compute on one.",
        ]
