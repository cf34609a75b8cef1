"""What any event log is held to, whether it comes from a run or from an administrator."""

from collections.abc import Iterable, Iterator

from chaos.checks.rules.proofs import proof, shown
from chaos.logs.batch import Damage
from chaos.logs.ledger import CLUSTER, Job, Oddity
from chaos.logs.reader import Log
from chaos.logs.witness import Witness
from chaos.model.findings import Finding, Severity

CHECK = "events"
LOST_EVENT_BUG = "known_bugs/dag_lost_event"
_KNOWN_BUGS = {"output_refused": "known_bugs/reconnect_loses_output"}

_ODDITIES = {
    "ran_after_end": (
        Severity.ERROR,
        "ran again after it had ended",
        "Its output may be overwritten, and DAGMan aborts on this. SchedLog shows why it was started again.",
    ),
    "ends_differ": (
        Severity.ERROR,
        "ended twice, with different results",
        "It ran twice, or two schedds write to this log. ShadowLog has both runs.",
    ),
    "output_refused": (
        Severity.ERROR,
        "reconnected, and then couldn't deliver its output",
        "Its work is lost, and it starts again. A shadow that has lost its starter once refuses its files.",
    ),
    "wrong_title": (
        Severity.WARNING,
        "has an end event whose text doesn't fit its number",
        "The log is damaged here, so the event wasn't counted.",
    ),
    "ran_while_held": (
        Severity.WARNING,
        "ran after a hold, with no release",
        "The release event was lost, or the job ran while it was held.",
    ),
    "no_submit": (
        Severity.WARNING,
        "has events with no submit event before them",
        "This is normal in an excerpt or a rotated log, and when the schedd is slow to write.",
    ),
    "id_reused": (
        Severity.WARNING,
        "was submitted twice, and is read as two jobs",
        "Two schedds write to this log, or a new spool hands out old ids.",
    ),
    "repeated_submit": (
        Severity.NOTE,
        "has the same submit event twice",
        "Events are written at least once.",
    ),
    "repeated_end": (
        Severity.NOTE,
        "has a second end event",
        "This is legal: a removal raced the exit, or a restarted daemon wrote the end again.",
    ),
    "held_after_end": (
        Severity.NOTE,
        "was held after it had ended",
        "A hold raced the exit. The job stays in the queue until it is released or removed.",
    ),
    "released_unheld": (
        Severity.NOTE,
        "was released with no hold before it",
        "A job that is spooled or submitted on hold starts that way.",
    ),
}
_DAMAGE = {
    "stray": ("unexplained_bytes", "text that belongs to no event"),
    "nul": ("unexplained_bytes", "a run of NUL bytes"),
    "torn": ("torn_event", "an event that breaks off where another begins"),
    "unclosed": ("torn_event", "an event with no closing '...'"),
    "cut": ("cut_event", "a last event that is cut short"),
}


def oddities(log: Log, found: Iterable[Oddity]) -> Iterator[Finding]:
    for odd in found:
        if odd.kind not in _ODDITIES or (odd.kind == "no_submit" and log.ledger.sequence is not None):
            continue
        severity, what, advice = _ODDITIES[odd.kind]
        yield Finding(
            CHECK,
            severity,
            odd.kind,
            f"{_name(odd.job)} {what}.",
            job=odd.job.id,
            proofs=(proof(log.file, odd.line, odd.event),),
            advice=advice,
            known_bug=_KNOWN_BUGS.get(odd.kind),
            inconclusive=odd.kind == "wrong_title",
            timing=severity is not Severity.ERROR,
        )


def damaged(log: Log, damage: Damage) -> Finding:
    code, what = _DAMAGE[damage.kind]
    line, offset, text = damage.start
    return Finding(
        CHECK,
        Severity.WARNING,
        code,
        f"{log.file} has {what} at offset {offset} (line {line}).",
        proofs=(proof(log.file, line, text),),
        advice="Events may be missing there. A full disk, a crash, NFS or a copy made during a write does "
        "this. If it is only prose around an excerpt, take it out.",
        inconclusive=True,
    )


def lost(log: Log, job: Job, witness: Witness) -> Finding:
    proofs = [proof(log.file, job.line, job.last)]
    if witness.file:
        proofs.append(proof(witness.file, witness.line, witness.text))
    return Finding(
        CHECK,
        Severity.ERROR,
        "lost_end",
        f"{_name(job)} has no end event in {log.file}, but {witness.source} says that it is gone.",
        job=job.id,
        proofs=tuple(proofs),
        advice="Whatever waits on this log, such as DAGMan, waits for ever. Look in ShadowLog for a failed "
        "write, and keep event logs on a local disk that has room.",
        known_bug=LOST_EVENT_BUG,
        timing=False,
    )


def still_open(log: Log, job: Job, advice: str) -> Finding:
    suspended = job.last.startswith(b"010")
    state = "is held" if job.held else "is suspended" if suspended else "has not ended"
    return Finding(
        CHECK,
        Severity.WARNING,
        "no_end",
        f"{_name(job)} {state} where {log.file} ends, and nothing says that it has left the queue.",
        job=job.id,
        proofs=(proof(log.file, job.line, job.last),),
        advice=advice,
        known_bug="known_bugs/suspended_without_shadow" if suspended else None,
        inconclusive=True,
    )


def unmaterialized(log: Log) -> Iterator[Finding]:
    for cluster, missing in log.ledger.unmaterialized():
        yield Finding(
            CHECK,
            Severity.ERROR,
            "no_events",
            f"{_name(cluster)} made {missing} more jobs than {log.file} knows of.",
            proofs=(proof(log.file, cluster.line, cluster.last),),
            advice="All events of those jobs were lost. Look in SchedLog for a failed write.",
            timing=False,
        )


def _name(job: Job) -> str:
    cluster, proc = job.ids
    node = f" (node {shown(job.node.encode())})" if job.node else ""
    return f"Cluster {cluster}{node}" if proc == CLUSTER else f"Job {job.id}{node}"
