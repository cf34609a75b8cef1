"""Replaces a live Docker node with one of another version, on the same volumes and at the same address."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from chaos.checks.guarantees.replacements import REPLACE_NODE
from chaos.faults.base import BUSY_NODE, Fault, Target, outage_excuses
from chaos.hosts.base import POWER_ON, Undo
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.model.excuses import Effect, Excuse
from chaos.pool.forming import holds_within
from chaos.pool.live import Node, Pool
from chaos.pool.settings import FOLDERS
from chaos.providers.docker.image import Image
from chaos.providers.docker.pool import DockerPool
from chaos.providers.spec import PoolSpec
from chaos.scenario.nodes import Selector
from chaos.transports.docker import ENGINE_ERRORS, explain

Draining = Literal["graceful", "fast", "none"]
_LEAST_WALL_SECONDS = 20
_LAG_SAMPLES = "/run/htcondor-chaos/lag"


@dataclass(frozen=True)
class Release:
    """What a node is replaced with."""

    spec: PoolSpec
    image: Image


def _condor_uid(node: Node) -> str:
    return node.host.run(["id", "-u", "condor"]).check(node.name, "id").text.strip()


def replace_node(pool: Pool, node: Node, release: Release) -> str | None:
    """Returns HTCondor's complaint if it refuses the node's configuration, and so can't be started."""
    assert isinstance(pool, DockerPool)
    old_uid, lag_samples = _condor_uid(node), node.host.read(_LAG_SAMPLES)
    try:
        pool.discard_node(node, release.spec)
        pool.start_node(node, release.image)
    except ENGINE_ERRORS as error:
        raise PoolError(f"Docker couldn't replace {node.name}: {explain(error)}") from None
    except PoolError:
        # Blame HTCondor only if the node itself answers.
        refusal = node.host.run(["condor_config_val", "LOG"])
        if refusal.status == 0:
            raise
        return " ".join((refusal.stderr + refusal.stdout).decode().split())[:400]
    node.host.write(_LAG_SAMPLES, lag_samples or b"")
    # A package upgrade keeps the account. Two images of the user's own may number it differently.
    if _condor_uid(node) != old_uid:
        chown = ["chown", "-R", f"--from={old_uid}", "condor:", *FOLDERS.values()]
        node.host.run(chown).check(node.name, "chown")
    node.host.perform(node.host.start_condor())
    return None


@dataclass(frozen=True)
class _Version:
    was: str


@dataclass(frozen=True)
class ReplaceNode(Fault):
    kind: ClassVar[str] = REPLACE_NODE
    node: Selector = BUSY_NODE
    drain: Draining = "none"
    release: Release = field(kw_only=True, repr=False)
    refusals: list[str] = field(kw_only=True, repr=False, compare=False, default_factory=list)
    """Gets HTCondor's complaint, if it won't start."""

    def __str__(self) -> str:
        drained = "" if self.drain == "none" else f" after a {self.drain} drain"
        return f"replace {self.node}{drained}"

    def aim(self, target: Target) -> _Version:
        return target.keep(_Version(target.node.facts.version))

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, POWER_ON)]

    def _empty(self, target: Target) -> None:
        pool, node = target.pool, target.node
        target.run("condor_drain", f"-{self.drain}", node.machine)
        seconds = max(_LEAST_WALL_SECONDS, pool.clock.wall(pool.timers.patience))
        if not holds_within(seconds, lambda: not node.daemons("starter"), step=0.2):
            raise PoolError(f"{node.name} still ran jobs {seconds:.0f} s after condor_drain")

    def inject(self, target: Target) -> None:
        if self.drain != "none":
            self._empty(target)
        if refusal := replace_node(target.pool, target.node, self.release):
            self.refusals.append(refusal)

    def confirm(self, target: Target) -> str | None:
        if self.refusals:
            return "its new HTCondor refuses the configuration"
        return f"{target.node.name} went from {target.aimed(_Version).was} to {target.node.facts.version}"

    def excuses(self, target: Target) -> Iterable[Excuse]:
        if Role.EXECUTE in target.node.roles:
            return target.for_runs(Effect.RERUN)
        return outage_excuses(target)
