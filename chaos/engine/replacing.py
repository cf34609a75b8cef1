"""Replaces a live Docker node with one of another version, on the same volumes and at the same address."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from chaos.checks.replacements import REPLACE_NODE
from chaos.faults.base import BUSY_NODE, Fault, Target, outage_excuses
from chaos.hosts.base import POWER_ON, Undo
from chaos.model.case import Role
from chaos.model.errors import PoolError
from chaos.model.events import Code
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import PARALLEL_UNIVERSE, job_id
from chaos.pool.docker.image import Image
from chaos.pool.docker.pool import DockerPool
from chaos.pool.docker.settings import FOLDERS
from chaos.pool.forming import holds_within
from chaos.pool.live import Node, Pool
from chaos.pool.spec import PoolSpec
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


def _wait_until(target: Target, condition: Callable[[], bool], failure: str) -> None:
    seconds = max(_LEAST_WALL_SECONDS, target.pool.clock.wall(target.pool.timers.patience))
    if not holds_within(seconds, condition, step=0.2):
        raise PoolError(f"after {seconds:.0f} s, {failure}")


@dataclass
class Aftermath:
    """What one replacement leaves to the rolling upgrade."""

    refusal: str | None = None
    held: list[str] = field(default_factory=list)
    """Parallel jobs to release, once the schedd is back."""


@dataclass(frozen=True)
class ReplaceNode(Fault):
    kind: ClassVar[str] = REPLACE_NODE
    node: Selector = BUSY_NODE
    drain: Draining = "none"
    release: Release = field(kw_only=True, repr=False)
    aftermath: Aftermath = field(kw_only=True, repr=False, compare=False, default_factory=Aftermath)

    def __str__(self) -> str:
        drained = "" if self.drain == "none" else f" after a {self.drain} drain"
        return f"replace {self.node}{drained}"

    def aim(self, target: Target) -> bool:
        target.notes["was"] = target.node.facts.version
        if Role.SUBMIT in target.node.roles:
            running = target.situation().running
            self.aftermath.held = [job_id(ad) for ad in running if ad["JobUniverse"] == PARALLEL_UNIVERSE]
        return True

    def undo(self, target: Target) -> Iterable[Undo]:
        return [Undo(target.node.name, POWER_ON)]

    def _hold(self, target: Target, jobs: list[str]) -> None:
        """A schedd that stops gives their claims up, and its successor strands them: parallel_fast_restart."""

        def held() -> bool:
            return all(target.situation().trace(job).since(target.start, Code.HELD) for job in jobs)

        target.pool.access_point.act("condor_hold", jobs).check(target.node.name, "condor_hold")
        _wait_until(target, held, "the parallel jobs still weren't on hold")

    def inject(self, target: Target) -> None:
        node = target.node
        if self.aftermath.held:
            self._hold(target, self.aftermath.held)
        if self.drain != "none":
            target.run("condor_drain", f"-{self.drain}", node.machine)
            _wait_until(target, lambda: not node.daemons("starter"), f"{node.name} still wasn't drained")
        self.aftermath.refusal = replace_node(target.pool, node, self.release)

    def confirm(self, target: Target) -> str | None:
        if self.aftermath.refusal:
            return "its new HTCondor refuses the configuration"
        held = f", with parallel job {', '.join(self.aftermath.held)} on hold" if self.aftermath.held else ""
        return f"{target.node.name} went from {target.notes['was']} to {target.node.facts.version}{held}"

    def excuses(self, target: Target) -> Iterable[Excuse]:
        if Role.EXECUTE in target.node.roles:
            return target.for_victims(Effect.RERUN)
        held = [
            Excuse(effect, job=job, start=target.start)
            for job in self.aftermath.held
            for effect in (Effect.HOLD, Effect.RERUN)
        ]
        return [*held, *outage_excuses(target)]
