from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from chaos.scenario.changes import PoolChange
from chaos.workloads.base import Bundle, Site
from chaos.workloads.vanilla import Vanilla


@dataclass(frozen=True)
class Gpu(Vanilla):
    """Jobs that each ask for one GPU, and record which they got. Each core has a simulated one."""

    kind: ClassVar[str] = "gpu"
    program: ClassVar[str] = "gpu.py"
    linux_only: ClassVar[bool] = True

    def change(self) -> PoolChange:
        return PoolChange(gpus=True)

    def more_commands(self, site: Site) -> Mapping[str, Any]:
        return {"request_gpus": 1}

    def bundle(self, site: Site) -> Bundle:
        return replace(super().bundle(site), gpus=1)
