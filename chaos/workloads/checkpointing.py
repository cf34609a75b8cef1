from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from chaos.workloads.base import Bundle, Site
from chaos.workloads.vanilla import Vanilla


@dataclass(frozen=True)
class Checkpointing(Vanilla):
    """Jobs that each save `checkpoints` checkpoints before they wait at the gate.

    A run that doesn't begin from the last one saved fails the case.
    """

    kind: ClassVar[str] = "checkpointing"
    program: ClassVar[str] = "checkpointing.py"
    linux_only: ClassVar[bool] = True
    checkpoints: int = 2

    def more_commands(self, site: Site) -> Mapping[str, Any]:
        return {"checkpoint_exit_code": 85, "transfer_checkpoint_files": "checkpoint"}

    def arguments(self, words: str) -> str:
        return f"{words} checkpoints={self.checkpoints}"

    def bundle(self, site: Site) -> Bundle:
        return replace(super().bundle(site), checkpoints=self.checkpoints)
