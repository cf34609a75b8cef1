"""Copies a workload to the access point and submits it."""

import posixpath
from dataclasses import dataclass, replace

from chaos.condor.access_point import AccessPoint
from chaos.hosts.base import Host
from chaos.model.case import DagRecord, Submission
from chaos.model.errors import Unsupported
from chaos.pool.live import Node, Pool
from chaos.workloads.base import Bundle, Site, Workload
from chaos.workloads.gated import GatedWorkload

Clusters = tuple[tuple[int, int], ...]
"""Each with its number of jobs."""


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


def access_point_for(pool: Pool, workload: Workload, turn: int = 0) -> AccessPoint:
    """Only the first has a dedicated scheduler, which a user's own files may need too."""
    members = pool.access_point.members
    able = members[:1] if workload.form == "parallel" else members
    if not workload.access_point:
        return able[turn % len(able)] if isinstance(workload, GatedWorkload) else able[0]
    for member in (member for member in able if member.name == workload.access_point):
        return member
    names = " or ".join(member.name for member in able)
    raise Unsupported(
        f"{workload} names the access point {workload.access_point}, but only {names} can take it"
    )


def nodes_for(pool: Pool, workload: Workload) -> list[Node]:
    """The execute nodes that it runs on, which are all of one system. The pool needn't be up."""
    barred = {place.name for place in pool.topology if place.flocked and workload.form == "parallel"}
    for system in workload.systems:
        if nodes := [node for node in pool.job_nodes if node.host.os == system and node.name not in barred]:
            return nodes
    systems = " or ".join(system.capitalize() for system in workload.systems)
    raise Unsupported(f"{workload} needs a {systems} execute node, and the pool has none")


def _site(pool: Pool, workload: Workload, folder: str, access_point: AccessPoint) -> Site:
    def of(nodes: list[Node]) -> Site:
        host, machines = nodes[0].host, [node.machine for node in nodes]
        return Site(pool.tag, folder, host.path(host.state_root, pool.tag), machines, host.os)

    chosen = nodes_for(pool, workload)
    others = [node for node in pool.job_nodes if node not in chosen]
    return replace(
        of(chosen),
        others=[of(others)] if others else [],
        access_point=pool.node(access_point.host.name).machine,
    )


def _copy(host: Host, bundle: Bundle, folder: str) -> None:
    for inner in bundle.folders:  # before the files, which a private folder must hide from the start
        host.ask("make_folder", path=(path := posixpath.normpath(f"{folder}/{inner}")), owner=None)
        if inner in bundle.modes:
            host.ask("set_file_mode", path=path, mode=bundle.modes[inner])
    modes = {**dict.fromkeys(bundle.executables, 0o755), **bundle.modes}
    for name, data in bundle.files.items():
        host.write(f"{folder}/{name}", data, mode=modes.get(name, 0o644))


def _for_the_site(pool: Pool, workload: Workload) -> Workload:
    """A user's own jobs stay as they are."""
    return workload.with_commands(pool.submit_commands) if isinstance(workload, GatedWorkload) else workload


def _require_owners_account(pool: Pool, workload: Workload) -> None:
    """No other could write to the jobs' folder. An existing pool has its own ways."""
    change = workload.change()
    wanted = change.shared_file_system or "shared_file_system" in change.wishes
    if wanted and not pool.shared and not any(node.owner for node in pool.job_nodes):
        raise Unsupported(
            f"{workload} needs to run as its owner on a shared file system, and no execute node lets it. "
            "Give all nodes one UID_DOMAIN, and leave STARTER_ALLOW_RUNAS_OWNER on"
        )


def submit(
    pool: Pool, workload: Workload, name: str, via: AccessPoint | None = None, queued: Clusters = ()
) -> Submitted:
    """`queued` is what the schedd took of a submission that was cut off, which then is only described."""
    access_point, folder = via or access_point_for(pool, workload), f"{pool.work_folder}/{name}"
    _require_owners_account(pool, workload)
    bundle = _for_the_site(pool, workload).bundle(_site(pool, workload, folder, access_point))
    if not queued:
        _copy(access_point.host, bundle, folder)
        for disk in (node.disk for node in pool.nodes if node.disk):
            disk.flush()  # a user's files, and the pool's own, would be long since on disk
    start = posixpath.dirname(bundle.main) if bundle.start is None else bundle.start
    place, file = posixpath.normpath(f"{folder}/{start}"), posixpath.relpath(bundle.main, start or ".")
    kept, dag = f"jobs/{name}", None
    if workload.kind == "dag":
        clusters = queued or ((access_point.submit_dag(place, file, pool.tag, bundle.append), 1),)
        dag = DagRecord(
            f"{kept}/{bundle.main}.dagman.out",
            f"{kept}/{bundle.main}.nodes.log",
            tuple(bundle.dag_nodes),
            tuple(bundle.dag_edges),
            bundle.jobs_log and f"{kept}/{bundle.jobs_log}",
            bundle.scripts_log and f"{kept}/{bundle.scripts_log}",
        )
    elif queued:
        clusters = queued
    elif bundle.spool:
        clusters = access_point.submit_file(place, file, bundle.append, spool=True)
    elif bundle.tasks:
        clusters = (access_point.submit_built_in(place, file),)
    else:
        clusters = access_point.submit_file(place, file, bundle.append)
    record = Submission(
        name,
        workload.form,
        clusters[0][0],
        kept,
        f"{kept}/{bundle.event_log}",
        sum(jobs for _, jobs in clusters),
        dag,
        bundle.tasks,
        schedd=access_point.name,
        clusters=clusters,
        outputs=bundle.outputs,
        checkpoints=bundle.checkpoints,
        gpus=bundle.gpus,
        output_size=workload.output_size
        if isinstance(workload, GatedWorkload) and not workload.program
        else 0,
    )
    return Submitted(workload, record, folder, bundle)
