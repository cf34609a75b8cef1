from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from chaos.condor.classads import quote
from chaos.scenario.changes import PoolChange
from chaos.workloads.base import Site
from chaos.workloads.vanilla import Vanilla

IMAGE = "/opt/htcondor-chaos/image"
"""A folder on each execute node. It borrows the node's /usr, so that nothing has to be pulled."""
BINDS = "ChaosBinds"
"""The job's attribute that lists what is mounted in its container."""


@dataclass(frozen=True)
class Apptainer(Vanilla):
    """Jobs that run in an Apptainer container, and fail if they find themselves outside it."""

    kind: ClassVar[str] = "apptainer"
    program: ClassVar[str] = "contained.py"
    linux_only: ClassVar[bool] = True

    def change(self) -> PoolChange:
        return PoolChange(apptainer=True)

    def more_commands(self, site: Site) -> Mapping[str, Any]:
        return {
            "container_image": f"{IMAGE}/",
            "transfer_container": "false",
            # The last two have the pool's clock. HTCondor leaves out one that isn't there.
            f"My.{BINDS}": quote(f"/usr {site.run_folder} /etc/htcondor-chaos /dev/htcondor-chaos-clock"),
        }
