"""What any dagman.out is held to, whether it comes from a run or from an administrator."""

from collections.abc import Iterator

from chaos.checks.rules.event_rules import LOST_EVENT_BUG
from chaos.checks.rules.proofs import proof, shown
from chaos.logs.dagman import DagmanLog
from chaos.logs.messages import Message
from chaos.logs.witness import Witness
from chaos.model.findings import Finding, Proof, Severity

CHECK = "dag"
READING_TIME = 60
"""How long DAGMan may take to read an event that has been written."""


def proofs_of(dagman: DagmanLog, *messages: Message | None) -> tuple[Proof, ...]:
    return tuple(proof(dagman.file, message.line, message.text) for message in messages if message)


def overdue(dagman: DagmanLog, witness: Witness) -> bool:
    """Whether the file goes on for longer after a job's end than DAGMan needs to read of it."""
    last, gone = dagman.last.stamp if dagman.last else None, witness.stamp
    return bool(last and gone and last.utc == gone.utc and last.since(gone) > READING_TIME)


def waits_in_vain(dagman: DagmanLog, job: str, witness: Witness) -> Finding:
    node, message, _ = dagman.waiting[job]
    said = (proof(witness.file, witness.line, witness.text),) if witness.file else ()
    return Finding(
        CHECK,
        Severity.ERROR,
        "waits_for_gone_job",
        f"DAGMan waits for node {shown(node.encode())}, but {witness.source} says that job {job} is gone.",
        job=job,
        proofs=proofs_of(dagman, message) + said,
        advice="It will wait for ever. Remove the DAGMan job, mark the node DONE in the rescue file if its "
        "work is there, and submit the DAG again.",
        known_bug=LOST_EVENT_BUG,
    )


def unended(dagman: DagmanLog, because: str, *, certain: bool) -> Finding:
    nodes = sorted({waited.node for waited in dagman.waiting.values()})
    waiting = f" It waits for {shown(', '.join(nodes[:5]).encode())}." if nodes else ""
    return Finding(
        CHECK,
        Severity.ERROR if certain else Severity.WARNING,
        "no_end",
        f"{dagman.file} shows no end of DAGMan, {because}.{waiting}",
        job=dagman.job,
        proofs=proofs_of(dagman, dagman.last),
        advice="condor_q -dag shows whether it and its nodes are still in the queue.",
        inconclusive=not certain,
    )


def ending(dagman: DagmanLog) -> Iterator[Finding]:
    """What is to be said of a DAGMan that has exited."""
    if dagman.stuck:
        yield Finding(
            CHECK,
            Severity.ERROR,
            "node_forgotten",
            f"{dagman.file}: DAGMan stopped with nodes that neither ran nor failed.",
            job=dagman.job,
            proofs=proofs_of(dagman, dagman.stuck),
            advice="This is a bug in DAGMan. The lines that follow list each node's state.",
            timing=False,
        )
    elif dagman.status:
        cause = "Its nodes failed or it was told to stop" if dagman.failure else "The lines before say why"
        yield Finding(
            CHECK,
            Severity.NOTE,
            "dag_failed",
            f"{dagman.file}: DAGMan exited with status {dagman.status}.",
            job=dagman.job,
            proofs=proofs_of(dagman, dagman.failure, dagman.exit),
            advice=f"{cause}. Mend that and submit the DAG again; its rescue file skips what is done.",
        )
