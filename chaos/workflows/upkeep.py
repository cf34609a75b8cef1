"""Pools outside a run: bringing one up by hand, finding kept ones, and removing what a dead harness left."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from chaos.engine.runner import new_tag
from chaos.engine.session import Session
from chaos.model.case import CaseRecord
from chaos.model.errors import InputError, PoolError, nearest
from chaos.pool.live import Pool
from chaos.providers import provider_for
from chaos.providers.docker import labels
from chaos.providers.existing.cleanup import adopt, foreign_locks, leave
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.visits import Visit, visits
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import NoEngine

Progress = Callable[[str], None]


def bring_up(spec: PoolSpec, progress: Progress) -> tuple[Pool, float]:
    """A pool that has run its canary and stays up, and the wall seconds that this took."""
    tag = new_tag()
    pool = provider_for(spec, progress).pool(tag, PoolChange(), keep=True)
    with tempfile.TemporaryDirectory() as folder:
        session = Session(pool, Path(folder), CaseRecord("up", tag))
        ready = False
        try:
            with session.guarded():
                session.begin()
                ready = True
        finally:
            session.observer.close()
            if not ready:
                pool.teardown()
    record = session.recorder.record
    if not ready:
        failed = record.opening_canary.detail if record.opening_canary else ""
        raise PoolError("\n".join(record.problems) or f"The pool doesn't run a simple job: {failed}")
    pool.disconnect()
    return pool, session.recorder.wall_seconds


def _labelled() -> list[labels.Labelled]:
    try:
        return labels.labelled()
    except NoEngine:
        if shutil.which("docker") or os.environ.get("DOCKER_HOST"):
            raise
        return []  # a machine that only ever reaches existing hosts


def _is_called(name: str, tag: str, pool: str) -> bool:
    return name in (tag, pool) or Path(name).stem == pool


def kept_pools(name: str | None = None) -> list[labels.Labelled]:
    """All of them, or those with this tag or pool name."""
    kept = [pool for pool in _labelled() if pool.kept]
    chosen = [pool for pool in kept if name is None or _is_called(name, pool.tag, pool.pool)]
    if name and not chosen:
        raise InputError(f"No kept pool is called '{name}'. {nearest(name, [pool.tag for pool in kept])}")
    return chosen


def _leave(visit: Visit) -> list[str]:
    try:
        left = leave(visit, [Remote(host) for host in visit.spec.hosts])
    except InputError as error:  # a missing secret mustn't keep other pools from being healed
        visit.let_go()
        return [f"whatever run {visit.tag} put on its hosts: {error}"]
    return left + (labels.remove(visit.tag) if visit.spec.join else [])


def down(name: str | None, progress: Progress) -> list[str]:
    """Returns what couldn't be removed."""
    chosen = [
        visit
        for visit in visits()
        if visit.kept and (name is None or _is_called(name, visit.tag, visit.spec.name)) and visit.take()
    ]
    left = []
    for visit in chosen:
        progress(f"Cleaning up after {visit.tag} ({visit.spec.name}).")
        left += _leave(visit)
    if chosen and name:
        return left
    in_use = {visit.tag for visit in visits()}
    pools = [pool for pool in kept_pools(name) if pool.tag not in in_use]
    for pool in pools:
        progress(f"Removing {pool.tag} ({pool.pool}).")
        left += labels.remove(pool.tag)
    if not (chosen or pools):
        progress("No pool is kept.")
    return left


def heal_hosts(spec: PoolSpec, dead_run: str | None, progress: Progress) -> list[str]:
    """One pool's hosts. `dead_run` is a run from another machine, whose journal is lost."""
    if not spec.hosts:
        raise InputError(f"Pool {spec.name} has no [[hosts]]. For Docker pools, run heal without --pool.")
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
    return _heal_visits(found, progress) or foreign_locks(spec)


def _heal_visits(found: list[Visit], progress: Progress) -> list[str]:
    left = []
    for visit in found:
        if visit.kept or not visit.take():
            progress(f"Sparing {visit.tag}: {'it was kept' if visit.kept else 'its harness is running'}.")
        else:
            progress(f"Undoing what {visit.tag} left on the hosts of {visit.spec.name}.")
            left += _leave(visit)
    return left


def heal(progress: Progress) -> list[str]:
    """Spares live and kept pools. Returns what couldn't be removed."""
    left = _heal_visits(visits(), progress)
    for pool in _labelled():
        if pool.abandoned:
            progress(f"Removing {pool.tag}, whose harness is gone.")
            left += labels.remove(pool.tag)
        else:
            progress(f"Sparing {pool.tag}: {'it was kept' if pool.kept else 'its harness may be running'}.")
    return left
