from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from chaos.workloads.base import Bundle, Site
from chaos.workloads.gated import EVENT_LOG, JOB, GatedWorkload


@dataclass(frozen=True)
class Canary(GatedWorkload):
    """Proves that jobs run with file transfer: one on each of `machines`, or else of the systems."""

    kind: ClassVar[str] = "canary"
    machines: Sequence[str] = ()

    def bundle(self, site: Site) -> Bundle:
        sites = [site, *site.others]
        places = [
            replace(one, machines=[machine])
            for machine in self.machines
            for one in sites
            if machine in one.machines
        ]
        jobs = [self._commands(place, "canary$(Process)", gate="0", more={}) for place in places or sites]
        # A file may have one queue statement, so what differs between the jobs is chosen by a macro.
        lines = []
        for number, (key, value) in enumerate(jobs[0].items()):
            if all(job[key] == value for job in jobs):
                lines.append(f"{key} = {value}")
            else:
                lines += [f"chaos_{number}_{proc} = {job[key]}" for proc, job in enumerate(jobs)]
                lines.append(f"{key} = $(chaos_{number}_$(Process))")
        files = {name: data for one in places or sites for name, data in self.files(one).items()}
        files["canary.sub"] = "\n".join([*lines, f"queue {len(jobs)}", ""]).encode()
        tasks = self.tokens(site, (f"canary{proc}" for proc in range(len(jobs))))
        return Bundle(files, "canary.sub", EVENT_LOG, [JOB], tasks=tasks)
