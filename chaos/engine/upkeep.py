"""Pools outside a run: bringing one up by hand, finding kept ones, and removing what a dead harness left."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from chaos.engine.runner import new_tag
from chaos.engine.session import Session
from chaos.model.case import CaseRecord
from chaos.model.errors import InputError, PoolError, nearest
from chaos.pool.docker import labels
from chaos.pool.live import Pool
from chaos.pool.providers import provider_for
from chaos.pool.spec import PoolSpec
from chaos.scenario.changes import PoolChange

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


def kept_pools(name: str | None = None) -> list[labels.Labelled]:
    """All of them, or those with this tag or pool name."""
    kept = [pool for pool in labels.labelled() if pool.kept]
    chosen = [
        pool for pool in kept if name is None or name in (pool.tag, pool.pool) or Path(name).stem == pool.pool
    ]
    if name and not chosen:
        raise InputError(f"No kept pool is called '{name}'. {nearest(name, [pool.tag for pool in kept])}")
    return chosen


def heal(progress: Progress) -> list[str]:
    """Spares live and kept pools. Returns what couldn't be removed."""
    left = []
    for pool in labels.labelled():
        if pool.abandoned:
            progress(f"Removing {pool.tag}, whose harness is gone.")
            left += labels.remove(pool.tag)
        else:
            progress(f"Sparing {pool.tag}: {'it was kept' if pool.kept else 'its harness may be running'}.")
    return left
