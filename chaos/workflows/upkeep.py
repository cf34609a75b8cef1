"""Pools outside a run: bringing one up by hand, finding kept ones, and removing what a dead harness left."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from chaos.engine.runner import new_tag
from chaos.engine.session import Session
from chaos.model.case import CaseRecord
from chaos.model.errors import InputError, PoolError, nearest
from chaos.pool import pace
from chaos.pool.live import Pool
from chaos.pool.provider import KeptPool, Progress
from chaos.providers import provider_for, provider_of, providers
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange


def bring_up(spec: PoolSpec, progress: Progress) -> tuple[Pool, float]:
    """A pool that has run its canary and stays up, and the wall seconds that this took."""
    tag = new_tag()
    spec = spec.model_copy(update={"clock": pace.fallen_back(spec.clock)})  # the timekeeper ends with us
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


def kept_pools(name: str | None = None) -> list[KeptPool]:
    """All of them, or those with this tag or pool name."""
    kept: dict[str, KeptPool] = {}
    for provider in providers():
        for pool in provider.kept():
            kept.setdefault(pool.tag, pool)
        # The other providers may be out of order, and needn't be asked.
        if name and (chosen := [pool for pool in kept.values() if pool.is_called(name)]):
            return chosen
    if name:
        raise InputError(f"No kept pool is called '{name}'. {nearest(name, kept)}")
    return list(kept.values())


def shell_command(
    name: str | None, node: str, command: Sequence[str], *, root: bool, terminal: bool
) -> list[str]:
    kept = kept_pools(name)
    open_ = [pool for pool in kept if pool.shells]
    if not kept:
        raise InputError("No pool is kept. Start one with: htcondor-chaos up")
    if not open_:
        raise InputError(f"Pool {kept[0].pool} has no node that the harness made. Log in as you usually do.")
    if len(open_) > 1:
        tags = ", ".join(pool.tag for pool in open_)
        raise InputError(f"Several pools are kept. Choose one with --pool: {tags}")
    (pool,) = open_
    if node not in pool.shells:
        raise InputError(f"The pool has no node '{node}'. {nearest(node, pool.shells)}")
    return pool.provider.shell(pool.tag, node, command, root=root, terminal=terminal)


def down(name: str | None, progress: Progress) -> list[str]:
    """Returns what couldn't be removed."""
    # One provider at a time, so that one that is out of order doesn't keep the pools of those before it up.
    due = kept_pools(name) if name else (pool for provider in providers() for pool in provider.kept())
    left: dict[str, list[str]] = {}
    for pool in due:
        if pool.tag not in left:
            left[pool.tag] = pool.provider.down(pool.tag, progress)
    if not left:
        progress("No pool is kept.")
    return [item for items in left.values() for item in items]


def heal_hosts(spec: PoolSpec, dead_run: str | None, progress: Progress) -> list[str]:
    """One pool's hosts. `dead_run` is a run from another machine, whose journal is lost."""
    return provider_of(spec, progress).heal_pool(dead_run)


def heal(progress: Progress) -> list[str]:
    """Spares live and kept pools. Returns what couldn't be removed."""
    return [item for provider in providers() for item in provider.heal(progress)]
