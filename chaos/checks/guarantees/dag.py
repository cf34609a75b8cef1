"""Parents finish before children, no node runs twice or is forgotten, and DAGMan ends."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from chaos.checks import codes
from chaos.checks.account import Account, DagNode, Job
from chaos.checks.account.dags import dagman_logs
from chaos.checks.guarantees import dag_order
from chaos.checks.rules import dag_rules
from chaos.checks.rules.proofs import folded, shown
from chaos.checks.rules.run_logs import RunLogs
from chaos.checks.rules.tickets import Subject
from chaos.logs.dagman import DagmanLog
from chaos.logs.job_life import failure_of
from chaos.logs.ledger import key_of
from chaos.model.case import DagRecord, Ending, Submission
from chaos.model.events import Code
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect
from chaos.model.findings import Finding

CHECK = "dag"


def check(evidence: Evidence) -> Iterator[Finding]:
    account = Account.of(evidence)
    for submission in evidence.case.submissions:
        if submission.dag:
            yield from folded(_dag(account, submission, submission.dag))


def _dag(account: Account, submission: Submission, dag: DagRecord) -> Iterator[Finding]:
    run, nodes = account.logs, [node for node in account.dag_nodes if node.submission == submission]
    jobs = {job.name: job for job in account.jobs_of(submission)}
    for name in run.dagman_outs(submission):
        log = run.read(name)
        job = run.dagman_job(name) or f"{submission.cluster}.0"
        if log.unread or not log.dagman.seen:
            why = f"can't be read ({log.unread})" if log.unread else "shows no run of DAGMan"
            yield codes.NO_DAGMAN_OUT(f"{name} {why}.")
        elif log.dagman.ended:
            own = submission.cluster if name == dag.dagman_out else int(job.partition(".")[0])
            yield from _ended(
                log.dagman, jobs.get(f"{own}.0"), [node for node in nodes if node.dagman == own], nodes
            )
        else:
            yield from _unended(run, submission, job, log.dagman, _disturbed(run, jobs, job))
    dagmans = dagman_logs(run, submission)
    told = {cluster for dagman in dagmans.values() for cluster in dagman.clusters}
    for inner in sorted({node.dagman for node in nodes if node.dagman > submission.cluster}):
        if inner not in dagmans and not any(
            one[0].id.cluster in told for node in nodes if node.dagman == inner for one in node.tries
        ):
            yield codes.NO_DAGMAN_OUT(
                f"No dagman.out tells of the sub-DAG of job {inner}.0.", job=f"{inner}.0"
            )
    for node in nodes:
        yield from _once(node, dagmans.get(node.dagman))
    if dag.nodes and (unread := run.read(dag.nodes_log).unread):
        yield codes.NO_NODES_LOG(f"{dag.nodes_log} can't be read ({unread}).")
    elif dag.nodes:
        named = {node.name: node for node in nodes if node.dagman == submission.cluster}
        yield from dag_order.findings(run, dag, named)
        yield from _all_ran(run, submission, dag, named, jobs)


def _disturbed(run: RunLogs, jobs: Mapping[str, Job], name: str) -> bool:
    """Whether a fault ended that job."""
    if job := jobs.get(name):
        return job.stopped_by_a_fault
    named = run.tickets.of(Effect.REMOVAL, Effect.JOB_FAILURE)  # it has no events to place them by
    return any(ticket.excuse.job == name for ticket in named)


def _stopped_by_a_fault(node: DagNode, nodes: list[DagNode]) -> bool:
    """Its last try, or a node of the DAG that it stands for."""
    last = node.tries[-1] if node.tries else []
    inner = (
        other for job in last if job.under_the_schedd for other in nodes if other.dagman == job.id.cluster
    )
    hit = node.lost_script or any(job.stopped_by_a_fault for job in last)
    return hit or any(_stopped_by_a_fault(other, nodes) for other in inner)


def _ended(dagman: DagmanLog, job: Job | None, own: list[DagNode], nodes: list[DagNode]) -> Iterator[Finding]:
    stopped = {node.name for node in own if _stopped_by_a_fault(node, nodes)}
    yield from dag_rules.ending(dagman, excused=stopped)
    if job is None:
        return
    others = [name for name in dagman.failed_nodes if name not in stopped]
    if dagman.status and stopped and others and job.is_root and not job.submission.tasks:
        summary = (
            f"Beside the nodes that a fault stopped, these failed: {shown(', '.join(others[:10]).encode())}."
        )
        yield codes.DAG_INCOMPLETE(summary, job=job.name, proofs=dag_rules.proofs_of(dagman, dagman.failure))
    for event, _ in job.life.of(Code.TERMINATED)[-1:]:
        logged = failure_of(event) or "return value 0"
        if logged.startswith("return") and logged != f"return value {dagman.status}":
            summary = f"{dagman.file} ends with status {dagman.status}, and job {job.name} with {logged}."
            proofs = [job.proof(event), *dag_rules.proofs_of(dagman, dagman.exit)]
            yield codes.DAGMAN_DISAGREES(summary, job=job.name, proofs=proofs)


def _unended(
    run: RunLogs, submission: Submission, job: str, dagman: DagmanLog, disturbed: bool
) -> Iterator[Finding]:
    ledgers = [run.read(name).ledger for name in run.event_logs(submission)]
    if not run.queued(job) and (gone := run.gone(submission, job, None)):
        if not disturbed:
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


def _once(node: DagNode, dagman: DagmanLog | None) -> Iterator[Finding]:
    """A try may be followed by another only once it has failed."""
    for number, (earlier, later) in enumerate(pairwise(node.tries), 1):
        first, second = earlier[0], later[0]
        # After a rescue, DAGMan's log no longer has the POST script that may have failed a user's node.
        retried = not node.submission.tasks and bool(dagman and dagman.retries[node.name] >= number)
        done = node.try_succeeded(earlier) and not (retried and first.id.cluster not in node.scripts)
        ends, submits = first.life.of(Code.TERMINATED)[:1], second.life.of(Code.SUBMIT)[:1]
        if done or any(end.event.line > submit.event.line for end in ends for submit in submits):
            name, how = shown(node.name.encode()), "succeeded" if done else "hadn't ended"
            summary = f"Node {name} ran again as job {second.name}, though job {first.name} {how}."
            proofs = [
                *(first.proof(one.event) for one in ends),
                *(second.proof(one.event) for one in submits),
            ]
            yield codes.NODE_RAN_TWICE(summary, job=second.name, proofs=proofs)
            return


def _all_ran(
    run: RunLogs,
    submission: Submission,
    dag: DagRecord,
    nodes: Mapping[str, DagNode],
    jobs: Mapping[str, Job],
) -> Iterator[Finding]:
    dagman, job = run.read(dag.dagman_out).dagman, f"{submission.cluster}.0"
    missing = [
        name
        for name in dag.nodes
        if not nodes[name].succeeded and not dag_order.end_may_be_lost(run, nodes[name])
    ]
    if not dagman.ended:
        return
    life = [one.time for one in jobs[job].life.events] if job in jobs else []
    # A disk that was full while DAGMan ran loses the lines of its scripts as well as events.
    blind = life and run.tickets.find(Effect.LOST_EVENT, Subject(life[0], life[-1], None))
    if dagman.status == 0:
        yield from () if blind else _scripts(run, dag, nodes, job)
        code, what = codes.NODE_FORGOTTEN, "reported success"
    else:
        code, what = codes.DAG_INCOMPLETE, f"exited with status {dagman.status}"
        excused = [
            node.lost_script or bool(node.end and _disturbed(run, jobs, node.end.job))
            for node in map(nodes.__getitem__, missing)
            if node.end or node.lost_script
        ]
        if blind or _disturbed(run, jobs, job) or (excused and all(excused)):
            return
    if missing:
        summary = f"DAGMan {what}, but these nodes never succeeded: {', '.join(missing[:10])}."
        yield code(summary, job=job, proofs=dag_rules.proofs_of(dagman, dagman.failure, dagman.exit))


def _scripts(run: RunLogs, dag: DagRecord, nodes: Mapping[str, DagNode], job: str) -> Iterator[Finding]:
    """Each script of a built-in DAG adds a line to a file of their own."""
    if dag.scripts_log is None:
        return
    path = run.evidence.folder / dag.scripts_log
    ran = set(path.read_bytes().splitlines()) if path.is_file() else set()
    missing = [
        f"{kind} {name}" for name in nodes for kind in ("pre", "post") if f"{kind} {name}".encode() not in ran
    ]
    if missing and (path.is_file() or dag.scripts_log not in run.evidence.case.files):
        yield codes.SCRIPT_NOT_RUN(
            f"DAGMan reported success, but these never ran: {', '.join(missing[:10])}.", job=job
        )
