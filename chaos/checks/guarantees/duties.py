"""One negotiator and one schedd for each spool are active, priorities survive, and every schedd was read."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from chaos.checks import codes
from chaos.checks.account.daemons import seen
from chaos.model.case import FaultRecord
from chaos.model.duties import (
    MARKED_FACTOR,
    MARKED_USER,
    TIME_TO_ASK,
    Standing,
    Turn,
    longest_overlap,
    longest_vacancy,
    still_active,
)
from chaos.model.evidence import Evidence
from chaos.model.excuses import LOG_RESOLUTION, Effect
from chaos.model.findings import Finding
from chaos.model.topology import Group
from chaos.model.traits import Trait

_PARENT_CHECK = 120 + LOG_RESOLUTION
"""A daemon looks for its parent this often. In 23.9.6 no setting shortens that."""


@dataclass(frozen=True)
class _Moment:
    first: float
    last: float
    standings: Mapping[str, Standing]
    faults: Sequence[FaultRecord]
    """Those in force on the group's nodes."""

    def nodes(self, *standings: Standing) -> list[str]:
        return [node for node, standing in self.standings.items() if standing in standings]

    def is_hit(self, node: str) -> bool:
        return any(fault.node == node for fault in self.faults)

    def is_orphaned(self, node: str) -> bool:
        """Whether a fault has killed its master, and its daemons may have yet to notice."""
        return any(
            (one.effect, one.node, one.daemon) == (Effect.SIGNAL, node, "master")
            and self.last <= (fault.start or 0) + _PARENT_CHECK
            for fault in self.faults
            for one in fault.excuses
        )


def _moments(evidence: Evidence, group: Group) -> Iterator[_Moment]:
    """Cuts the case wherever something changed. Between two looks, the earlier one holds."""
    case = evidence.case
    assert evidence.before
    turns = sorted((turn for turn in case.turns if turn.node in group.nodes), key=lambda turn: turn.first)
    faults = [fault for fault in case.faults if fault.node in group.nodes and fault.start]
    edges = {evidence.before.time, case.ended, *(time for one in turns for time in (one.first, one.last))}
    edges |= {time for fault in faults for time in (fault.start, fault.lifted, fault.end) if time}
    for first, last in pairwise(sorted(time for time in edges if time >= evidence.before.time)):
        now = [fault for fault in faults if (fault.start or 0) <= first < (fault.end or math.inf)]
        standings = dict.fromkeys(group.nodes, Standing.UNSEEN)
        standings |= {turn.node: turn.standing for turn in turns if turn.first <= first}
        for node in group.nodes:
            frozen = (one for one in now if one.node == node and Trait.FREEZES_NODE in one.traits)
            watched = any(turn.node == node and turn.last > first for turn in turns)
            if not watched or any(first < (fault.lifted or math.inf) for fault in frozen):
                standings[node] = Standing.UNSEEN
        yield _Moment(first, last, standings, now)


def _longest(moments: Sequence[_Moment], test: Callable[[_Moment], bool]) -> tuple[float, _Moment | None]:
    """The length of the longest stretch for which `test` holds, and its first moment."""
    stretches = (list(stretch) for holds, stretch in groupby(moments, test) if holds)
    lengths = ((stretch[-1].last - stretch[0].first, stretch[0]) for stretch in stretches)
    return max(lengths, key=lambda pair: pair[0], default=(0, None))


def _doubled(daemon: str, moment: _Moment) -> bool:
    """Managers that can't hear each other must each elect themselves. A spool has its lock."""
    silencing = {Trait.SPARES_DAEMONS, Trait.STALLS_TIMERS}
    cut_off = daemon == "negotiator" and any(silencing.intersection(one.traits) for one in moment.faults)
    active = [node for node in moment.nodes(Standing.ACTIVE) if not moment.is_orphaned(node)]
    return len(active) > 1 and not cut_off


def _vacant(moment: _Moment) -> bool:
    """A fault on a node that still answers may keep the daemon down without giving up its turn."""
    able = moment.nodes(Standing.ABSENT)
    lost = all(map(moment.is_hit, moment.nodes(Standing.UNSEEN)))
    held = moment.nodes(Standing.ACTIVE, Standing.STOPPED) or any(map(moment.is_hit, able))
    return bool(able) and lost and not held


def _unwatched(moment: _Moment) -> bool:
    return not all(map(moment.is_hit, moment.nodes(Standing.UNSEEN)))


def _one_active(evidence: Evidence, group: Group) -> Iterator[Finding]:
    daemon, config = group.daemon, evidence.config(group.nodes[0])
    moments, names = list(_moments(evidence, group)), " and ".join(group.nodes)
    overlap, vacancy = longest_overlap(daemon, config), longest_vacancy(daemon, config)
    seconds, start = _longest(moments, lambda moment: _doubled(daemon, moment))
    if start and seconds > overlap:
        both = " and ".join(start.nodes(Standing.ACTIVE))
        summary = f"{both} each ran the {daemon} for {seconds:.0f} s. A handover may take {overlap:g} s."
        yield codes.TWO_ACTIVE(summary, daemon=daemon, time=start.first)
    seconds, start = _longest(moments, _vacant)
    if start and seconds > vacancy:
        summary = f"none of {names} ran the {daemon} for {seconds:.0f} s. A handover may take {vacancy:g} s."
        yield codes.NONE_ACTIVE(summary, daemon=daemon, time=start.first)
    watched = {turn.node for turn in evidence.case.turns} >= set(group.nodes)
    if not watched or _longest(moments, _unwatched)[0] > overlap:
        yield codes.DUTY_UNSEEN(
            f"{names} weren't watched throughout, so nobody knows which ran the {daemon}."
        )


def _priorities(evidence: Evidence, group: Group) -> Iterator[Finding]:
    case = evidence.case
    turns = [turn for turn in case.turns if turn.node in group.nodes and turn.standing is Standing.ACTIVE]
    if case.marked is None:
        yield codes.DUTY_UNSEEN("No priority was marked, so a lost one would go unseen.")
        return

    def had_time(turn: Turn) -> bool:
        first = max(turn.first, case.marked or 0)
        faults = (one for one in case.faults if one.node == turn.node and one.start)
        hit = any((one.start or 0) <= turn.last and first <= (one.end or math.inf) for one in faults)
        return turn.last - first > TIME_TO_ASK and not hit

    # A loss is inherited, so whichever runs at the end has to tell, however young it is.
    at_the_end = still_active(case.turns) if case.settled else []
    for turn in sorted(turns, key=lambda one: one.first):
        who = f"the negotiator with pid {turn.pid}"
        if turn.factor is None and (had_time(turn) or turn in at_the_end):
            yield codes.DUTY_UNSEEN(f"{who} never told its priorities.", node=turn.node)
        elif turn.factor is not None and round(turn.factor) != MARKED_FACTOR:  # it is stored rounded
            has = f"the factor {turn.factor:g}" if turn.factor else "no record"
            summary = (
                f"{who} has {has} for {MARKED_USER}, whose priority factor was set to {MARKED_FACTOR:g}."
            )
            yield codes.PRIORITY_LOST(summary, node=turn.node, time=turn.first)
            return  # its successors inherit the loss


def check(evidence: Evidence) -> Iterator[Finding]:
    topology = evidence.case.topology
    for group in topology.groups if evidence.before else ():
        yield from _one_active(evidence, group)
        if group.daemon == "negotiator":
            yield from _priorities(evidence, group)
    histories = evidence.histories
    for schedd in topology.schedds if histories and topology.schedds[1:] else ():
        if histories and not histories.get(schedd):
            summary = "its history is empty, though it must hold at least the canary."
            yield codes.PROBE_FAILED["jobs"](summary, node=schedd)


def one_at_the_end(evidence: Evidence) -> Iterator[Finding]:
    states = evidence.after.nodes if evidence.after else {}
    for group in evidence.case.topology.groups:
        if any(node not in states or states[node].processes is None for node in group.nodes):
            continue  # `processes` reports it
        daemon = group.daemon
        homes = [node for node in group.nodes for _ in seen(evidence.after, node).get(daemon, ())]
        if not homes:
            summary = f"at the end, none of {' and '.join(group.nodes)} runs the {daemon}."
            yield codes.NONE_ACTIVE(summary, daemon=daemon)
        elif homes[1:]:
            yield codes.TWO_ACTIVE(f"at the end, {' and '.join(homes)} each run the {daemon}.", daemon=daemon)
