"""What any event log is held to, whether it comes from a run or from an administrator."""

from collections.abc import Iterable, Iterator

from chaos.checks import codes
from chaos.checks.rules.proofs import proof, shown
from chaos.logs.batch import Damage
from chaos.logs.ledger import CLUSTER, Job, Oddity
from chaos.logs.reader import Log
from chaos.logs.witness import Witness
from chaos.model.findings import Finding

CHECK = "events"
LOST_EVENT_BUG = "known_bugs/dag_lost_event"

_DAMAGE = {
    "stray": (codes.UNEXPLAINED_BYTES, "text that belongs to no event"),
    "nul": (codes.UNEXPLAINED_BYTES, "a run of NUL bytes"),
    "torn": (codes.TORN_EVENT, "an event that breaks off where another begins"),
    "unclosed": (codes.TORN_EVENT, "an event with no closing '...'"),
    "cut": (codes.CUT_EVENT, "a last event that is cut short"),
}


def oddities(log: Log, found: Iterable[Oddity]) -> Iterator[Finding]:
    for odd in found:
        code = codes.CODES.get(f"{CHECK}/{odd.kind}")
        if code and not (odd.kind == "no_submit" and log.ledger.sequence is not None):
            summary = _name(odd.job) + code.meaning.removeprefix("A job")
            yield code(summary, job=odd.job.id, proofs=[proof(log.file, odd.line, odd.event)])


def damaged(log: Log, damage: Damage) -> Finding:
    code, what = _DAMAGE[damage.kind]
    line, offset, text = damage.start
    return code(
        f"{log.file} has {what} at offset {offset} (line {line}).", proofs=[proof(log.file, line, text)]
    )


def lost(log: Log, job: Job, witness: Witness) -> Finding:
    said = proof(witness.file, witness.line, witness.text) if witness.file else None
    summary = f"{_name(job)} has no end event in {log.file}, but {witness.source} says that it is gone."
    return codes.LOST_END(summary, job=job.id, proofs=[proof(log.file, job.line, job.last), said])


def reason(event: bytes) -> str:
    """The line after an event's title, which says why a job was held or its shadow gave up."""
    return shown(event.partition(b"\n")[2].strip()).rstrip(".")


def still_open(log: Log, job: Job, advice: str) -> Finding:
    state = "is held" if job.held else "is suspended" if job.last.startswith(b"010") else "has not ended"
    summary = f"{_name(job)} {state} where {log.file} ends, and nothing says that it has left the queue."
    if job.last.startswith((b"012", b"007")) and (why := reason(job.last)):
        summary += f" The reason: {why}."
        advice = "Mend that, then run condor_release." if job.held else advice
    return codes.NO_END(summary, job=job.id, proofs=[proof(log.file, job.line, job.last)], advice=advice)


def unmaterialized(log: Log) -> Iterator[Finding]:
    for cluster, missing in log.ledger.unmaterialized():
        summary = f"{_name(cluster)} made {missing} more jobs than {log.file} knows of."
        yield codes.NO_EVENTS(summary, proofs=[proof(log.file, cluster.line, cluster.last)])


def _name(job: Job) -> str:
    cluster, proc = job.ids
    node = f" (node {shown(job.node.encode())})" if job.node else ""
    return f"Cluster {cluster}{node}" if proc == CLUSTER else f"Job {job.id}{node}"
