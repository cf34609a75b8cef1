"""The part of the `dag` check that asks each witness whether a child began before its parent had ended."""

from collections.abc import Iterator, Mapping

from chaos.checks import codes
from chaos.checks.account import DagNode
from chaos.checks.rules.proofs import proof
from chaos.checks.rules.run_logs import RunLogs
from chaos.model.case import Attempt, DagRecord
from chaos.model.events import Code, Event
from chaos.model.findings import Finding

_CLOCKS_APART = 3


def findings(run: RunLogs, dag: DagRecord, nodes: Mapping[str, DagNode]) -> Iterator[Finding]:
    for parent, child in ((nodes[parent], nodes[child]) for parent, child in dag.edges):
        found = (
            _by_dagman(run, dag, parent, child) or _by_jobs(run, parent, child) or _by_records(parent, child)
        )
        if found:
            yield found


def end_may_be_lost(run: RunLogs, node: DagNode) -> bool:
    """Whether another witness says that it succeeded, at a time when a fault could lose that event."""
    for job in node.tries[-1] if node.tries else ():
        left = job.ad.get("EnteredCurrentStatus")
        if job.succeeded and left and run.may_lose_events_between(job.name, left - _CLOCKS_APART, None):
            return True
    return False


def _too_early(log: str, parent: DagNode, child: DagNode, start: Event, end: Event | None) -> Finding:
    shown = (event for event in (start, end) if event)
    return codes.CHILD_BEFORE_PARENT(
        f"Node {child.name} was submitted before its parent {parent.name} had succeeded.",
        job=start.job,
        proofs=[proof(log, one.line, f"{one.code:03} ({one.job}) {one.text}".encode()) for one in shown],
    )


def _by_dagman(run: RunLogs, dag: DagRecord, parent: DagNode, child: DagNode) -> Finding | None:
    start = child.start
    in_time = parent.succeeded and parent.end and start and parent.end.line < start.line
    if start is None or in_time or parent.rescued or (not parent.end and end_may_be_lost(run, parent)):
        return None
    return _too_early(dag.nodes_log, parent, child, start, parent.end)


def _by_jobs(run: RunLogs, parent: DagNode, child: DagNode) -> Finding | None:
    """DAGMan erases the events of rescued nodes from its own log, but the jobs' log keeps them."""
    if not (parent.rescued or child.rescued) or not child.tries or end_may_be_lost(run, parent):
        return None
    first = child.tries[0][0]
    ends = (
        one.event
        for jobs in parent.tries
        for job in jobs
        if job.succeeded
        for one in job.life.of(Code.TERMINATED)
    )
    end = next(ends, None)
    for start, _ in first.life.of(Code.SUBMIT)[:1]:
        if not (end and end.line < start.line):
            return _too_early(first.life.file, parent, child, start, end)
    return None


def _by_records(parent: DagNode, child: DagNode) -> Finding | None:
    def records(node: DagNode) -> list[Attempt]:
        return [one for jobs in node.tries for job in jobs for some in job.records.values() for one in some]

    done = min((record.alive[-1][1] for record in records(parent) if record.completed), default=None)
    first = min(records(child), key=lambda record: record.alive, default=None)
    if done is None or first is None or first.alive[0][0] >= done - _CLOCKS_APART:
        return None
    early = done - first.alive[0][0]
    summary = (
        f"By their own records, node {child.name} began {early:.0f} s before its parent {parent.name} ended."
    )
    return codes.CHILD_BEFORE_PARENT(summary, job=first.job)
