from dataclasses import dataclass
from typing import ClassVar

from chaos.workloads.base import Bundle, Site
from chaos.workloads.gated import EVENT_LOG, JOB, GatedWorkload


@dataclass(frozen=True)
class Parallel(GatedWorkload):
    """One parallel-universe job of `procs` procs, each with `ranks` ranks."""

    kind: ClassVar[str] = "parallel"
    ranks: int = 2
    procs: int = 1

    @property
    def slots_needed(self) -> int:
        return self.ranks * self.procs

    @property
    def form(self) -> str:
        return "parallel"

    def bundle(self, site: Site) -> Bundle:
        commands = {
            "universe": "parallel",
            "machine_count": self.ranks,
            # By default the others are killed when rank 0 exits, and would return no token.
            "My.ParallelShutdownPolicy": '"WAIT_FOR_ALL"',
        }
        if self.procs > 1:
            # The job needs no spool, and would leave one behind: see known_bugs/parallel_spool_left.
            commands["My.JobRequiresSandbox"] = "false"
        description = self.description(site, "rank$(Node)", gate="1", queue=self.procs, more=commands)
        return Bundle(
            self.files(site) | {"parallel.sub": description},
            "parallel.sub",
            EVENT_LOG,
            executables=[self.program or JOB],
            tasks=self.tokens(site, (f"rank{rank}" for rank in range(self.slots_needed))),
        )
