"""The tickets of any fault on a node that takes turns with others to run a negotiator or a schedd."""

from collections.abc import Iterator

from chaos.faults.base import Fault, Target
from chaos.model.duties import election_round, longest_vacancy
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait


def handovers(fault: Fault, target: Target) -> Iterator[Excuse]:
    """Another node may start the daemon once, and the first manager may then take it back."""
    name, config = target.node.name, target.node.facts.config
    for group in (group for group in target.pool.topology.groups if name in group.nodes):
        end = target.end and target.end + longest_vacancy(group.daemon, config)
        spared = Trait.SPARES_DAEMONS in fault.traits
        daemon = getattr(fault, "daemon", None)
        if group.daemon == "negotiator":
            # Over a bad network, each election may be undone by the next.
            elections = int(((target.end or target.start) - target.start) / election_round(config) / 3)
            times = 1 + elections * (spared and Trait.FREEZES_NODE not in fault.traits)
            times += Trait.STALLS_TIMERS in fault.traits
            for node in group.nodes:
                yield target.excuse(Effect.RESTART, node=node, daemon="negotiator", end=end, times=times)
            if daemon == "negotiator" and not spared:  # the master stops and starts it through HAD
                yield target.excuse(Effect.RESTART, daemon="had", end=end)
        elif daemon == "master" or Trait.FREEZES_NODE in fault.traits or not spared:
            for node in (node for node in group.nodes if node != name):
                yield target.excuse(Effect.RESTART, node=node, daemon="schedd", end=end)
            yield target.excuse(Effect.RESTART, daemon="dagman", end=end)
