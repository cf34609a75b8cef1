"""Copies a workload to the access point and submits it."""

import posixpath
from dataclasses import dataclass

from chaos.model.case import DagRecord, Role, Submission
from chaos.pool.live import Pool
from chaos.workloads.base import Bundle, Site, Workload


@dataclass(frozen=True)
class Submitted:
    workload: Workload
    record: Submission
    folder: str
    """On the access point."""
    bundle: Bundle

    @property
    def job_logs(self) -> list[str]:
        """The event logs, on the access point, that shadows write to. The first has the most events."""
        names = (
            [self.bundle.jobs_log, f"{self.bundle.main}.nodes.log"]
            if self.record.dag
            else [self.bundle.event_log]
        )
        return [f"{self.folder}/{name}" for name in names if name]


def submit(pool: Pool, workload: Workload, name: str) -> Submitted:
    access_point, folder = pool.access_point, f"{pool.work_folder}/{name}"
    execute = pool.with_role(Role.EXECUTE)[0].host
    bundle = workload.bundle(
        Site(pool.tag, folder, execute.path(execute.state_root, pool.tag), pool.machines)
    )
    for inner in bundle.folders:
        access_point.host.ask("make_folder", path=posixpath.normpath(f"{folder}/{inner}"), owner=None)
    executables = set(bundle.executables)
    for path, data in bundle.files.items():
        access_point.host.write(f"{folder}/{path}", data, mode=0o755 if path in executables else 0o644)

    place, file = posixpath.split(f"{folder}/{bundle.main}")
    kept, dag = f"jobs/{name}", None
    if workload.kind == "dag":
        cluster, procs = access_point.submit_dag(place, file, pool.tag), 1
        dag = DagRecord(
            f"{kept}/{bundle.main}.dagman.out",
            f"{kept}/{bundle.main}.nodes.log",
            tuple(bundle.dag_nodes),
            tuple(bundle.dag_edges),
            bundle.jobs_log and f"{kept}/{bundle.jobs_log}",
        )
    else:
        cluster, procs = access_point.submit(place, file, bundle.append)
    record = Submission(
        name, workload.kind, cluster, kept, f"{kept}/{bundle.event_log}", procs, dag, bundle.tasks
    )
    return Submitted(workload, record, folder, bundle)
