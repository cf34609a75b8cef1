"""Nodes whose master is run as the packaged systemd unit runs it."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from chaos.model.errors import Unsupported
from chaos.pool.live import Node
from chaos.pool.settings import OWN_FOLDER
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.image import Image
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange

if TYPE_CHECKING:
    from chaos.providers.docker.pool import DockerPool

_PROGRAM = f"{OWN_FOLDER}/unit.py"
"""hosts/remote/service.py looks for it there."""
NO_SYSTEMD = "A stand-in for systemd ran each master, by the unit's rules for killing and restarting alone."


def _source() -> bytes:
    return files("chaos.hosts.remote").joinpath("unit.py").read_bytes()


@cache
def _refusal(image: str) -> str:
    with Image(image).idle() as shell:
        told = shell.run(["python3", "-I", "-", "check"], stdin=_source(), timeout=60)
    return told.stderr.decode(errors="replace").strip() if told.status else ""


class PackagedUnit(Equipment):
    def __init__(self, pool: "DockerPool") -> None:
        super().__init__(pool)
        if refusal := _refusal(pool.image.name):
            raise Unsupported(f"it needs the packaged unit, and {refusal}")

    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return change.packaged_unit or spec.docker.packaged_unit

    def files(self, node: Node) -> Mapping[str, bytes]:
        return {_PROGRAM: _source()}

    def boot(self, node: Node) -> str:
        """The function takes the place of the program with which the boot script starts HTCondor."""
        run = f"python3 -I -S {_PROGRAM}"
        return f"{run} serve || exit 1\ncondor_master() {{ {run} start; }}"

    def not_tested(self, sentences: Sequence[str]) -> Sequence[str]:
        return [*sentences, NO_SYSTEMD]
