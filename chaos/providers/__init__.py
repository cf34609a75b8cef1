"""Chooses who brings a pool up."""

from collections.abc import Callable
from typing import Protocol

from chaos.pool.live import Pool
from chaos.providers.docker.pool import DockerProvider
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange


class Provider(Protocol):
    shared: bool

    def side_by_side(self, wanted: int | None) -> int:
        """How many cases run at once, given --jobs."""

    def pool(self, tag: str, change: PoolChange, *, keep: bool = False) -> Pool:
        """A pool for one case. Raises Unsupported if the change can't be made."""


def provider_for(spec: PoolSpec, progress: Callable[[str], None]) -> Provider:
    """Does what all cases share, such as building the image. Bad input raises before any pool starts."""
    if spec.hosts:
        from chaos.providers.existing.provider import ExistingProvider

        return ExistingProvider(spec, progress)
    return DockerProvider(spec, progress)
