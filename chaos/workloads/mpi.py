from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from chaos.scenario.changes import PoolChange
from chaos.workloads.base import Site
from chaos.workloads.gated import INPUT, JOB
from chaos.workloads.parallel import Parallel

SCRIPTS = "/opt/htcondor-chaos/openmpi"
"""On each execute node: HTCondor's `openmpiscript`, and the same in `mended/` with what Open MPI 5 needs."""
_SETTINGS = {
    # Ranks share the machine's cores with the whole pool, and have no fast network to look for.
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "HWLOC_PLUGINS_PATH": "/nonexistent",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "HOME": "/",  # mpirun doesn't start without one
    "PATH": "/usr/bin:/bin",
}


@dataclass(frozen=True)
class Mpi(Parallel):
    """One Open MPI program, started by HTCondor's `openmpiscript`.

    Each rank works on the input that its neighbour sends it, and they exchange messages again after the gate.
    """

    kind: ClassVar[str] = "mpi"
    program: ClassVar[str] = "rank.py"
    linux_only: ClassVar[bool] = True
    stock_script: bool = False
    """Use `openmpiscript` as HTCondor ships it, which hangs with Open MPI 5 and later."""

    def change(self) -> PoolChange:
        return PoolChange(openmpi=True, dedicated=True)

    def arguments(self, words: str) -> str:
        return f"{self.program} {words}"

    def more_commands(self, site: Site) -> Mapping[str, Any]:
        return {
            "executable": f"{SCRIPTS}/{'' if self.stock_script else 'mended/'}openmpiscript",
            "stream_error": "true",  # a job that hangs would never return what mpirun said
            "transfer_executable": "false",
            "transfer_input_files": f"{self.program}, {JOB}, {INPUT}",
            "environment": '"{}"'.format(" ".join(f"{name}={value}" for name, value in _SETTINGS.items())),
            "request_memory": 256 + 4 * self.input_size // (1 << 20),
        }
