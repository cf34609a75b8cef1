"""What any dagman.out is held to, whether it comes from a run or from an administrator."""

from collections.abc import Collection, Iterator

from chaos.checks import codes
from chaos.checks.rules.proofs import proof, shown
from chaos.logs.dagman import DagmanLog
from chaos.logs.messages import Message
from chaos.logs.witness import Witness
from chaos.model.findings import Finding, Proof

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
    return codes.WAITS_FOR_GONE_JOB(
        f"DAGMan waits for node {shown(node.encode())}, but {witness.source} says that job {job} is gone.",
        job=job,
        proofs=proofs_of(dagman, message) + said,
    )


def unended(dagman: DagmanLog, because: str, *, certain: bool) -> Finding:
    nodes = sorted({waited.node for waited in dagman.waiting.values()})
    waiting = f" It waits for {shown(', '.join(nodes[:5]).encode())}." if nodes else ""
    code = codes.DAG_NO_END if certain else codes.DAG_NO_END.in_doubt
    summary = f"{dagman.file} shows no end of DAGMan, {because}.{waiting}"
    return code(summary, job=dagman.job, proofs=proofs_of(dagman, dagman.last))


def ending(dagman: DagmanLog, excused: Collection[str] = ()) -> Iterator[Finding]:
    """What is to be said of a DAGMan that has exited. A fault explains the failure of the nodes `excused`."""
    if dagman.stuck:
        summary = f"{dagman.file}: DAGMan stopped with nodes that neither ran nor failed."
        advice = "This is a bug in DAGMan. The lines that follow list each node's state."
        yield codes.NODE_FORGOTTEN(
            summary, job=dagman.job, proofs=proofs_of(dagman, dagman.stuck), advice=advice
        )
    elif dagman.status:
        summary = f"{dagman.file}: DAGMan exited with status {dagman.status}."
        yield codes.DAG_FAILED(summary, job=dagman.job, proofs=proofs_of(dagman, dagman.failure, dagman.exit))
    elif dagman.tally and dagman.tally[0] > len(excused) and not dagman.aborted:
        failed, row = dagman.tally
        names = shown(", ".join(name for name in dagman.failed_nodes[:10] if name not in excused).encode())
        summary = f"{dagman.file}: DAGMan reported success, but {failed} of its nodes failed"
        summary += f": {names}." if names else "."
        yield codes.NODES_FAILED(summary, job=dagman.job, proofs=proofs_of(dagman, row, dagman.failure))
