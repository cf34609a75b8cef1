"""Findings, and the verdict that follows from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    SKIPPED = "skipped"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


GUARANTEES = {
    "jobs": "Each job completes once, with the expected result.",
    "processes": "No job process, starter or shadow outlives its job.",
    "profiles": "Run accounts leave nothing behind.",
    "allocations": "Every claim is released and all slots are back.",
    "events": "Each job's events are legal and end.",
    "dag": "Parents finish before children, no node is forgotten, and DAGMan ends.",
    "daemons": "No daemon crashes or errs beyond what was injected, and all are back.",
    "scratch": "Execute and spool folders are back to the baseline.",
    "accounting": "Durations and counters in the history are possible.",
    "promises": "What the experiment promises, and its own checks, hold.",
    "evidence": "The verdict rests on proof.",
}


@dataclass(frozen=True)
class Proof:
    """A line of a log. In a run, `file` is relative to the case's evidence folder."""

    file: str
    line: int
    text: str


@dataclass(frozen=True)
class Finding:
    check: str
    severity: Severity
    code: str
    """Names the kind of finding, free of ids and times, so that runs can be compared."""
    summary: str
    node: str | None = None
    job: str | None = None
    time: float | None = None
    count: int = 1
    proofs: tuple[Proof, ...] = ()
    advice: str = ""
    """What it means and what to try."""
    known_bug: str | None = None
    """The experiment that reproduces it, such as `known_bugs/escaped_child`, or else `races/NAME`."""
    inconclusive: bool = False
    """Evidence is missing, so the case can't pass."""
    timing: bool = True
    """A lagging clock could have caused it."""
    identity: str = ""
    """Tells it from other failures: `check/code`, or `check/code: which`. Free of ids and times."""
    daemon: str | None = None
    """The daemon that it is about, such as `schedd`."""

    @property
    def signature(self) -> str:
        return f"{self.check}/{self.code}"

    @property
    def race(self) -> str | None:
        """The name in the track record of a known bug that no experiment reproduces."""
        folder, _, name = (self.known_bug or "").partition("/")
        return name if folder == "races" else None


def doubt(check: str, code: str, summary: str, *, node: str | None = None, job: str | None = None) -> Finding:
    """A finding that says why the run can't tell."""
    return Finding(check, Severity.WARNING, code, summary, node=node, job=job, inconclusive=True)


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    verdict = Verdict.PASS
    for finding in findings:
        if finding.severity is Severity.ERROR:
            return Verdict.FAIL
        if finding.inconclusive:
            verdict = Verdict.INCONCLUSIVE
    return verdict


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Fail outranks inconclusive, which outranks pass. With nothing executed, nothing is known."""
    seen = set(verdicts)
    ranking = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS)
    return next((verdict for verdict in ranking if verdict in seen), Verdict.INCONCLUSIVE)
