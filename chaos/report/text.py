"""Makes text from logs and users fit for a report."""

from collections import Counter
from collections.abc import Iterable

from chaos.logs.secrets import redact_text
from chaos.model.findings import Finding, Severity, Verdict
from chaos.model.results import CaseResult


def legible(text: str) -> str:
    """Without secrets, and with control characters spelt out: XML can't hold them, and HTML hides them."""
    text = redact_text(text)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def tally(cases: Iterable[CaseResult]) -> str:
    counts = Counter(case.verdict for case in cases)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]) or "no case"


def case_name(case: CaseResult) -> str:
    return case.id if case.repetition == 1 else f"{case.id} #{case.repetition}"


def weight(finding: Finding) -> str:
    return "unknown" if finding.inconclusive and finding.severity is not Severity.ERROR else finding.severity


def one_line(finding: Finding) -> str:
    return f"{finding.signature}: {f'{finding.node}: ' if finding.node else ''}{finding.summary}"


def gist(case: CaseResult) -> str:
    """Why the case didn't pass."""
    for wanted in (Severity.ERROR, "unknown"):
        if found := next((finding for finding in case.findings if weight(finding) == wanted), None):
            return one_line(found)
    return case.reason


def rolling_words(verdict: Verdict) -> str:
    return {Verdict.PASS: "passed", Verdict.FAIL: "failed", Verdict.SKIPPED: "not run"}.get(verdict, verdict)
