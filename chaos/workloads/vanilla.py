from dataclasses import dataclass
from typing import ClassVar

from chaos.workloads.base import Bundle, Site
from chaos.workloads.gated import EVENT_LOG, JOB, GatedWorkload


@dataclass(frozen=True)
class Vanilla(GatedWorkload):
    """One cluster of independent jobs. With `max_materialize`, the schedd makes only so many at a time."""

    kind: ClassVar[str] = "vanilla"
    jobs: int = 4
    max_materialize: int = 0
    """Above 0, the schedd materializes the jobs late, this many at a time."""

    @property
    def width(self) -> int:
        return min(self.jobs, self.max_materialize or self.jobs)

    @property
    def form(self) -> str:
        return "vanilla"

    def bundle(self, site: Site) -> Bundle:
        late = {"max_materialize": self.max_materialize} if self.max_materialize else {}
        description = self.description(site, "job$(Process)", gate="1", queue=self.jobs, more=late)
        return Bundle(
            self.files(site) | {"vanilla.sub": description},
            "vanilla.sub",
            EVENT_LOG,
            executables=[self.program or JOB],
            tasks=self.tokens(site, (f"job{proc}" for proc in range(self.jobs))),
        )
