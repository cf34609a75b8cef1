"""Parents finish before children, no node is forgotten, and DAGMan ends."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from chaos.checks.rules import dag_rules
from chaos.checks.rules.dag_rules import CHECK
from chaos.checks.rules.proofs import folded, proof
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.dagman import DagmanLog
from chaos.logs.events import read_events
from chaos.logs.ledger import key_of
from chaos.model.case import DagRecord, Ending, Submission
from chaos.model.events import Code, Event
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect
from chaos.model.findings import Finding, Severity, doubt
from chaos.model.snapshot import JobStatus

_STARTS = (Code.SUBMIT, Code.CLUSTER_SUBMIT, Code.PRE_SKIP)
_SUCCESS = "(return value 0)"


@dataclass
class _Node:
    """A node's events, over all of its retries."""

    start: Event | None = None
    latest: int = 0
    """The cluster of its last try."""
    end: Event | None = None
    """The event that decided its last try: a POST script's if it has one."""
    unended: set[str] = field(default_factory=set)
    rescued: bool = False
    """It succeeded in an earlier run of DAGMan, and has no events in this one."""

    @property
    def succeeded(self) -> bool:
        end = self.end
        ended_well = bool(end and (end.code == Code.PRE_SKIP or _SUCCESS in end.text))
        return self.rescued or (ended_well and not self.unended)


def check(evidence: Evidence) -> Iterator[Finding]:
    run = RunLogs(evidence)
    for submission in evidence.case.submissions:
        if submission.dag:
            yield from folded(_dag(run, submission, submission.dag))


def _dag(run: RunLogs, submission: Submission, dag: DagRecord) -> Iterator[Finding]:
    for name in run.dagman_outs(submission):
        log = run.read(name)
        if log.unread or not log.dagman.seen:
            why = f"can't be read ({log.unread})" if log.unread else "shows no run of DAGMan"
            yield doubt(CHECK, "no_dagman_out", f"{name} {why}.")
        elif log.dagman.ended:
            yield from dag_rules.ending(log.dagman)
        else:
            yield from _unended(run, submission, log.dagman)
    nodes_log = run.read(dag.nodes_log)
    if not dag.nodes:
        return
    if nodes_log.unread:
        yield doubt(CHECK, "no_nodes_log", f"{dag.nodes_log} can't be read ({nodes_log.unread}).")
        return
    nodes = _nodes(run, submission, dag)
    yield from _order(run, dag, nodes)
    if dag.jobs_log and run.before_rescue(submission):
        yield from _order_across_rescue(run, dag, dag.jobs_log, nodes)
    yield from _all_ran(run, submission, dag, nodes)


def _unended(run: RunLogs, submission: Submission, dagman: DagmanLog) -> Iterator[Finding]:
    job = dagman.job or f"{submission.cluster}.0"
    ledgers = [run.read(name).ledger for name in run.event_logs(submission)]
    if not run.queued(job) and (gone := run.gone(submission, job, None)):
        if not _disturbed(run, job):
            yield dag_rules.unended(dagman, f"but {gone.source} says that its job is gone", certain=True)
        return
    expired = run.evidence.case.ending is Ending.TIMERS_EXPIRED
    for waited, (_, _, seen) in dagman.waiting.items():
        witness = run.gone(submission, waited, seen)
        logged = any(found.end for ledger in ledgers if (found := ledger.jobs.get(key_of(waited))))
        # An end that was written a moment ago is no sign of a hang.
        if witness and (not logged or expired or dag_rules.overdue(dagman, witness)):
            yield dag_rules.waits_in_vain(dagman, waited, witness)
    because = "though all of the pool's timers ran out" if expired else "and the harness stopped waiting"
    yield dag_rules.unended(dagman, because, certain=expired)


def _disturbed(run: RunLogs, job: str) -> bool:
    return run.evidence.excused(Effect.REMOVAL, job) or run.evidence.excused(Effect.JOB_FAILURE, job)


def _nodes(run: RunLogs, submission: Submission, dag: DagRecord) -> dict[str, _Node]:
    nodes: dict[str, _Node] = defaultdict(_Node)
    names = {ad["ClusterId"]: ad["DAGNodeName"] for ad in run.history.values() if "DAGNodeName" in ad}
    earlier = run.before_rescue(submission)
    for event in read_events(run.evidence.folder / dag.nodes_log):
        if event.job in earlier:
            continue
        if name := event.dag_node:
            names[event.cluster] = name
        if event.cluster not in names:
            continue
        node = nodes[names[event.cluster]]
        node.start = node.start or event
        if event.code in _STARTS and event.cluster != node.latest:
            node.latest, node.end, node.unended = event.cluster, None, set()
        if event.cluster != node.latest and node.latest and event.cluster > 0:
            continue
        if event.code == Code.SUBMIT and not (
            event.proc and node.latest in run.read(dag.nodes_log).ledger.parallel
        ):
            node.unended.add(event.job)
        elif event.code in (Code.TERMINATED, Code.ABORTED) and (event.job in node.unended or not node.end):
            failed = node.end and _SUCCESS not in node.end.text
            node.unended.discard(event.job)
            node.end = node.end if failed else event
        elif event.code in (Code.POST_SCRIPT_TERMINATED, Code.PRE_SKIP):
            node.end = event
    for ad in earlier.values():
        node = nodes[ad["DAGNodeName"]]
        node.rescued |= not node.start and ad["JobStatus"] == JobStatus.COMPLETED and ad.get("ExitCode") == 0
    return nodes


def _too_early(log: str, parent: str, child: str, start: Event, end: Event | None) -> Finding:
    shown = (event for event in (start, end) if event)
    return Finding(
        CHECK,
        Severity.ERROR,
        "child_before_parent",
        f"Node {child} was submitted before its parent {parent} had succeeded.",
        job=start.job,
        proofs=tuple(proof(log, one.line, f"{one.code:03} ({one.job}) {one.text}".encode()) for one in shown),
        advice="The child may have read missing or partial input. Keep the dagman.out and report it.",
        timing=False,
    )


def _order(run: RunLogs, dag: DagRecord, nodes: dict[str, _Node]) -> Iterator[Finding]:
    for parent, child in dag.edges:
        start, before = nodes[child].start, nodes[parent]
        in_time = before.succeeded and before.end and start and before.end.line < start.line
        if start is None or in_time or before.rescued:
            continue
        if not before.end and run.may_lose_events(None, None, None):
            continue
        yield _too_early(dag.nodes_log, parent, child, start, before.end)


def _order_across_rescue(
    run: RunLogs, dag: DagRecord, log: str, nodes: dict[str, _Node]
) -> Iterator[Finding]:
    """DAGMan has erased the events of rescued nodes from its own log, but the jobs' log keeps them."""
    if run.read(log).unread or run.may_lose_events(None, None, None):
        return  # `events` reports a log that can't be read
    names: dict[int, str] = {}
    starts: dict[str, Event] = {}
    successes: dict[str, Event] = {}
    for event in read_events(run.evidence.folder / log):
        if name := event.dag_node:
            names[event.cluster] = name
            starts.setdefault(name, event)
        elif event.code == Code.TERMINATED and _SUCCESS in event.text and event.cluster in names:
            successes.setdefault(names[event.cluster], event)
    for parent, child in dag.edges:
        start, end = starts.get(child), successes.get(parent)
        if (nodes[parent].rescued or nodes[child].rescued) and start and not (end and end.line < start.line):
            yield _too_early(log, parent, child, start, end)


def _all_ran(
    run: RunLogs, submission: Submission, dag: DagRecord, nodes: dict[str, _Node]
) -> Iterator[Finding]:
    dagman, job = run.read(dag.dagman_out).dagman, f"{submission.cluster}.0"
    missing = [name for name in dag.nodes if not nodes[name].succeeded]
    if not dagman.ended or not missing or run.may_lose_events(None, None, None):
        return
    if dagman.status == 0:
        code, what = "node_forgotten", "reported success"
    else:
        code, what = "dag_incomplete", f"exited with status {dagman.status}"
        failed = [end.job for name in missing if (end := nodes[name].end)]
        if _disturbed(run, job) or (failed and all(_disturbed(run, one) for one in failed)):
            return
    yield Finding(
        CHECK,
        Severity.ERROR,
        code,
        f"DAGMan {what}, but these nodes never succeeded: {', '.join(missing[:10])}.",
        job=job,
        proofs=dag_rules.proofs_of(dagman, dagman.failure, dagman.exit),
        advice="No fault removed or failed them. Search the dagman.out for their names.",
        timing=dagman.status != 0,
    )
