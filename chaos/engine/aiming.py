"""Chooses the node and the jobs that a fault hits."""

import random
from collections.abc import Callable, Collection

from chaos.engine.recorder import Recorder
from chaos.engine.work import Work
from chaos.faults.base import Fault, Target
from chaos.model.case import Role
from chaos.model.errors import PoolError, Unsupported
from chaos.model.job_id import SCHEDD
from chaos.pool.live import Node, Pool
from chaos.scenario.situation import Situation


def eligible(pool: Pool, fault: Fault) -> list[str]:
    """The nodes that the fault could ever hit. Raises Unsupported if there are none."""
    selector, names = fault.selector, []
    reason = Unsupported(f"the pool has no node for {fault}")
    for node in pool.nodes:
        takes_turns = pool.topology.group_of(node.name)[1:]
        if selector.standby and not takes_turns:
            continue
        if selector.role in (None, *node.roles) and selector.name in (None, node.name):
            try:
                fault.for_node(node).require(node)
                pool.permit(fault.kind, node)
                node.grant(fault.kind, fault.for_node(node).needs)
            except Unsupported as error:
                reason = error
            else:
                names.append(node.name)
    if not names:
        raise reason
    return names


class Aiming:
    def __init__(
        self, pool: Pool, recorder: Recorder, work: Work, situation: Callable[[], Situation], seed: str
    ) -> None:
        self._pool, self._recorder, self._work = pool, recorder, work
        self._situation, self._seed = situation, seed

    def target(self, step: int, fault: Fault, away: Collection[str]) -> Target | None:
        """None while the fault has no live work to hit."""
        situation = self._situation()
        possible = set(eligible(self._pool, fault)).difference(away)
        candidates = [
            self._pool.node(name) for name in fault.selector.candidates(situation) if name in possible
        ]
        random.Random(f"{self._seed}/{step}").shuffle(candidates)
        allowed = (node for node in candidates if not self._refused(step, fault, node))
        return next(filter(None, (self._aim_at(node, step, fault, situation) for node in allowed)), None)

    def _aim_at(self, node: Node, step: int, fault: Fault, situation: Situation) -> Target | None:
        if Role.EXECUTE in node.roles and Role.SUBMIT not in node.roles:
            victims = self._work.on_node(node.name, situation, any_state=fault.selector.claimed)
        elif Role.SUBMIT in node.roles:
            schedd = situation.topology.primary_of(node.name)
            victims = [] if situation.stands_by(node.name) else self._work.live(situation, schedd)
        else:
            victims = self._work.live(situation)
        # A fault aimed at an idle node on purpose still needs work to be going on elsewhere.
        selector, submits = fault.selector, Role.SUBMIT in node.roles
        idle = selector.busy is False or (submits and (selector.standby or selector.name or selector.step))
        elsewhere = idle and self._work.live(situation)
        # Between its nodes' jobs, a DAGMan and its scripts are all the work that there is.
        own = situation.topology.primary_of(node.name)
        if not (
            victims or elsewhere or (submits and any(ad.get(SCHEDD, own) == own for ad in situation.dagmans))
        ):
            return None
        name = f"chaos_{self._pool.tag}_{step}"
        target = Target(self._pool, node, name, victims, self._situation, self._work.job_logs_on(node.name))
        try:
            if not (fault.selector.claimed or self._work.profiles_marked(node, victims)):
                return None
            return (
                target
                if target.take_aim(fault.for_node(node)) and not self._refused(step, fault, node)
                else None
            )
        except PoolError as error:
            self._recorder.fault(step, effect=str(error))
            return None

    def _refused(self, step: int, fault: Fault, node: Node) -> bool:
        if reason := self._pool.refusal(fault.kind, node):
            self._recorder.fault(step, effect=reason)
        return bool(reason)
