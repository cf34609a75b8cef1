"""Which faults may hit which hosts, and whose jobs a host is running."""

import re
from collections.abc import Sequence

from chaos.hosts.base import Host
from chaos.model.case import Role
from chaos.model.errors import Unsupported
from chaos.model.snapshot import Process
from chaos.pool.forming import holds_within
from chaos.pool.live import Node
from chaos.providers.existing.spec import Allow, HostSpec

ON_OUR_JOBS = frozenset({"suspend", "hold", "remove", "vacate", "unwritable_log"})
"""These act as the submitting user on our own jobs, and leave the daemons alone.

It is a list and not a trait, so that no fault can exempt itself from the pool file's [allow].
"""
_GUARDED = {"condor_schedd": "schedd", "condor_collector": "manager", "condor_negotiator": "manager"}
_STARTER_SECONDS = 60
"""The canary's own starter may still be leaving, and on Windows it deletes a profile first."""


def _roles(node: Node) -> set[Role]:
    """A host may run more daemons than the pool file says."""
    daemons = set(re.findall(r"\w+", node.facts.config.get("DAEMON_LIST", "").upper()))
    found = {"SCHEDD": Role.SUBMIT, "COLLECTOR": Role.MANAGER, "NEGOTIATOR": Role.MANAGER}
    return {*node.roles, *(found[daemon] for daemon in daemons & found.keys())}


def permit(allow: Allow, host: HostSpec, kind: str, node: Node) -> None:
    if not (allow.hosts or allow.faults):
        raise Unsupported(f"the pool is observe-only; for {kind}, name hosts and faults under [allow]")
    if kind not in allow.faults and "all" not in allow.faults:
        raise Unsupported(f"allow.faults doesn't list '{kind}'")
    if node.name not in allow.hosts:
        raise Unsupported(f"allow.hosts doesn't list '{node.name}'")
    for role, key in ((Role.SUBMIT, "schedd"), (Role.MANAGER, "manager")):
        if kind not in ON_OUR_JOBS and role in _roles(node) and not getattr(allow, key):
            raise Unsupported(f"{node.name} runs a {key}, so {kind} there needs allow.{key} = true")


def permit_stopping(allow: Allow, node: str, processes: Sequence[Process]) -> None:
    """Setting a host up, or reverting it, ends all of its daemons."""
    for key in sorted({_GUARDED[process.name] for process in processes if process.name in _GUARDED}):
        if not getattr(allow, key):
            raise Unsupported(f"{node} runs a {key}, so stopping its HTCondor needs allow.{key} = true")


def identified_processes(host: Host) -> Sequence[Process]:
    """Waits a moment for starters that are just coming or going, since whose they are can't be told."""
    seen: list[Process] = []

    def all_identified() -> bool:
        seen[:] = host.processes()
        return all(process.job for process in seen if process.name == "condor_starter")

    holds_within(_STARTER_SECONDS, all_identified, step=0.5)
    return seen


def shadows(processes: Sequence[Process]) -> list[str]:
    return [p.job or f"of shadow {p.pid}" for p in processes if p.name == "condor_shadow"]


def others_jobs(processes: Sequence[Process], tag: str) -> list[str]:
    """A starter counts as someone else's unless it, or a child of it, is known to be ours."""
    ours = {pid for process in processes if process.tag == tag for pid in (process.pid, process.ppid)}
    starters = [p for p in processes if p.name == "condor_starter" and p.pid not in ours]
    return sorted({p.job or f"of starter {p.pid}" for p in starters})


def occupied(node: str, jobs: Sequence[str]) -> str:
    more = f" and {len(jobs) - 3} more" if jobs[3:] else ""
    return f"{node} is refused: it runs other people's jobs ({', '.join(jobs[:3])}{more})"
