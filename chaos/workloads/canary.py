from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from chaos.condor.classads import quote
from chaos.workloads.base import Bundle, Site
from chaos.workloads.gated import EVENT_LOG, JOB, GatedWorkload


@dataclass(frozen=True)
class Canary(GatedWorkload):
    """Proves that the pool runs a job with file transfer: one on each of `machines`, or one anywhere."""

    kind: ClassVar[str] = "canary"
    machines: Sequence[str] = ()

    def bundle(self, site: Site) -> Bundle:
        count, choices = len(self.machines) or 1, ", ".join(map(quote, self.machines))
        aimed = {"requirements": f"TARGET.Machine == {{{choices}}}[$(Process)]"} if self.machines else {}
        description = self.description(site, "canary$(Process)", gate="0", queue=count, more=aimed)
        tasks = self.tokens(site, (f"canary{proc}" for proc in range(count)))
        return Bundle(
            self.files(site) | {"canary.sub": description}, "canary.sub", EVENT_LOG, [JOB], tasks=tasks
        )
