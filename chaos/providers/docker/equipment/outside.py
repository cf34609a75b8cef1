"""Skips a case whose jobs need what lies outside the pool. They would only be held, or stay idle."""

from typing import TYPE_CHECKING

from chaos.model.errors import Unsupported
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool


class Outside(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        raise Unsupported(pool.change.outside[0])

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        # A site or a configuration of the user's own may bring a plugin, or rewrite such jobs.
        own = (
            spec.site or any(folder for _, folder in spec.config_dirs) or any(text for _, text in spec.config)
        )
        return bool(change.outside) and not own
