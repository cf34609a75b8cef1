"""Each DAG node by its name, across the clusters of its tries and the rescues of its DAG."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from chaos.checks.account.job import Job
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.dagman import DagmanLog
from chaos.logs.job_life import failure_of
from chaos.model.case import Submission
from chaos.model.events import Code, Event
from chaos.model.excuses import Effect
from chaos.model.snapshot import JobStatus

_STARTS = (Code.SUBMIT, Code.CLUSTER_SUBMIT, Code.PRE_SKIP)


@dataclass(eq=False)
class DagNode:
    name: str
    submission: Submission
    dagman: int
    """The cluster of the DAGMan that runs it."""
    tries: list[list[Job]] = field(default_factory=list)
    """The jobs of each cluster that was submitted for it, in order."""
    scripts: dict[int, Event] = field(default_factory=dict)
    """By cluster, the end of its POST script."""
    start: Event | None = None
    """Its first event in DAGMan's own log, since the last rescue."""
    end: Event | None = None
    """The event there that decided its last try: a POST script's if it has one."""
    unended: set[str] = field(default_factory=set)
    rescued: bool = False
    """It succeeded in an earlier run of DAGMan, and has no events in this one."""
    lost_script: bool = False
    """A fault killed a script of its last try."""

    @property
    def succeeded(self) -> bool:
        """By DAGMan's own log."""
        end = self.end
        ended_well = bool(end and end.code != Code.ABORTED and not failure_of(end))
        return self.rescued or (ended_well and not self.unended)

    def try_succeeded(self, jobs: Sequence[Job]) -> bool:
        script = self.scripts.get(jobs[0].id.cluster)
        return not failure_of(script) if script else all(job.succeeded for job in jobs)


def dagman_logs(logs: RunLogs, submission: Submission) -> dict[int, DagmanLog]:
    """By the cluster of each DAGMan's last run."""
    found = {}
    for name in logs.dagman_outs(submission):
        dagman = logs.read(name).dagman
        outer = submission.dag and name == submission.dag.dagman_out
        found[submission.cluster if outer else int((logs.dagman_job(name) or "0").partition(".")[0])] = dagman
    return found


def nodes(logs: RunLogs, jobs: Sequence[Job]) -> list[DagNode]:
    found: list[DagNode] = []
    for submission in (one for one in logs.evidence.case.submissions if one.dag):
        assert submission.dag
        root = submission.cluster
        named = {(root, name): DagNode(name, submission, root) for name in submission.dag.nodes}
        clusters = defaultdict(list)
        for job in jobs:
            if job.submission == submission and job.dag_node:
                clusters[job.id.cluster].append(job)
        by_cluster = {}
        for cluster, procs in sorted(clusters.items()):
            first = procs[0]
            outer = first.life.file in (submission.dag.nodes_log, submission.dag.jobs_log)
            key = first.ad.get("DAGManJobId", root if outer else -cluster), str(first.dag_node)
            by_cluster[cluster] = named.setdefault(key, DagNode(key[1], submission, key[0]))
            by_cluster[cluster].tries.append(procs)
        for name in logs.event_logs(submission)[1:]:
            _follow(logs, submission, name, by_cluster, named)
        for ad in logs.before_rescue(submission).values():
            if (node := named.get((root, ad["DAGNodeName"]))) and not node.start:
                node.rescued |= ad["JobStatus"] == JobStatus.COMPLETED and ad.get("ExitCode") == 0
        killed = {ticket.excuse.message for ticket in logs.tickets.of(Effect.SCRIPT_FAILURE)}
        for node in named.values():
            node.lost_script = node.name in killed and not node.succeeded
        found += named.values()
    return found


def _follow(
    logs: RunLogs,
    submission: Submission,
    log: str,
    by_cluster: dict[int, DagNode],
    named: dict[tuple[int, str], DagNode],
) -> None:
    """Reads what DAGMan itself has read."""
    earlier, parallel = logs.before_rescue(submission), logs.read(log).ledger.parallel
    outer = submission.dag is not None and log == submission.dag.nodes_log
    latest: dict[DagNode, int] = {}
    for event, _ in logs.events(log):
        if outer and (known := named.get((submission.cluster, event.dag_node or ""))):
            by_cluster.setdefault(event.cluster, known)
            node: DagNode | None = known
        else:
            node = by_cluster.get(event.cluster)
        if node is None or event.job in earlier:
            continue
        node.start = node.start or event
        if event.code == Code.POST_SCRIPT_TERMINATED:
            node.scripts[event.cluster] = event
        if event.code in _STARTS and event.cluster != latest.get(node):
            latest[node], node.end, node.unended = event.cluster, None, set()
        if event.cluster > 0 and event.cluster != latest.get(node, event.cluster):
            continue
        if event.code == Code.SUBMIT and not (event.proc and event.cluster in parallel):
            node.unended.add(event.job)
        elif event.code in (Code.TERMINATED, Code.ABORTED) and (event.job in node.unended or not node.end):
            failed = node.end and (node.end.code == Code.ABORTED or failure_of(node.end))
            node.unended.discard(event.job)
            node.end = node.end if failed else event
        elif event.code in (Code.POST_SCRIPT_TERMINATED, Code.PRE_SKIP):
            node.end = event
