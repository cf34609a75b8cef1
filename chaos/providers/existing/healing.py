"""Takes dead and kept runs off their hosts."""

import re
from collections.abc import Sequence

from chaos.model.errors import InputError
from chaos.pool.provider import Progress
from chaos.providers.docker import labels
from chaos.providers.existing.cleanup import adopt, foreign_locks, leave
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.visits import Visit, visits
from chaos.providers.spec import PoolSpec


def end_visit(visit: Visit) -> list[str]:
    try:
        left = leave(visit, [Remote(host) for host in visit.spec.hosts])
    except InputError as error:  # a missing secret mustn't keep other pools from being healed
        visit.let_go()
        return [f"whatever run {visit.tag} put on its hosts: {error}"]
    return left + (labels.remove(visit.tag) if visit.spec.join else [])


def heal_visits(found: Sequence[Visit], progress: Progress) -> list[str]:
    left = []
    for visit in found:
        if visit.kept or not visit.take():
            progress(f"Sparing {visit.tag}: {'it was kept' if visit.kept else 'its harness is running'}.")
        else:
            progress(f"Undoing what {visit.tag} left on the hosts of {visit.spec.name}.")
            left += end_visit(visit)
    return left


def heal_hosts(spec: PoolSpec, dead_run: str | None, progress: Progress) -> list[str]:
    if dead_run and not re.fullmatch(r"r[0-9a-f]{8}", dead_run):
        raise InputError(f"--run {dead_run}: isn't a run's tag, such as r0123abcd. Copy it from the message.")
    if dead_run and all(visit.tag != dead_run for visit in visits()):
        adopt(spec, dead_run)
    # The file may have been corrected since, and then it is the better guide to the same hosts.
    current = {host.name: host for host in spec.hosts}
    found = [visit for visit in visits() if visit.overlaps(spec)]
    for visit in found:
        hosts = [
            current[host.name] if host.name in current and current[host.name].place == host.place else host
            for host in visit.spec.hosts
        ]
        visit.spec = visit.spec.model_copy(update={"hosts": hosts})
    return heal_visits(found, progress) or foreign_locks(spec)
