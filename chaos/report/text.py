"""Makes text from logs and users fit for a report."""

from collections import Counter
from collections.abc import Iterable, Sequence

from chaos.logs.addresses import abridged
from chaos.logs.secrets import redact_text
from chaos.model.findings import Finding, Proof, Severity, Verdict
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


def what_broke(finding: Finding) -> str:
    return abridged(f"{finding.node}: {finding.summary}" if finding.node else finding.summary)


def on_the_cluster(cases: Sequence[CaseResult]) -> list[str]:
    """What a run says of its workers and its disturbances, a line each."""
    lags: dict[str, float] = {}
    for worker, lag in (item for case in cases for item in case.worker_lag.items()):
        lags[worker] = max(lag, lags.get(worker, 0))
    worst = sorted(lags, key=lags.__getitem__, reverse=True)
    more = f", and less on {len(worst) - 5} more" if worst[5:] else ""
    said = ", ".join(f"{lags[worker]:.1f} s on {worker}" for worker in worst[:5])
    tries = sum(len(case.disturbances) for case in cases)
    thrown = f"{tries} {'try' if tries == 1 else 'tries'}, which didn't count"
    return [f"lag:    {said}{more}"] * bool(lags) + [f"disturbed: {thrown}"] * bool(tries)


def proof_line(proof: Proof) -> str:
    return f"{proof.file}:{proof.line}  {abridged(proof.text)}"


def known_bug_words(finding: Finding) -> str:
    if finding.race:
        return f"Known bug; see {finding.race} in docs/known-bugs.md."
    return f"Known bug; see it with: htcondor-chaos run {finding.known_bug}" if finding.known_bug else ""


def not_tested(cases: Iterable[CaseResult]) -> list[str]:
    return list(dict.fromkeys(sentence for case in cases for sentence in case.not_tested))


def one_line(finding: Finding) -> str:
    return f"{finding.signature}: {what_broke(finding)}"


def causes(case: CaseResult) -> list[Finding]:
    """Its errors, or else its doubts."""
    errors, doubts = (
        [f for f in case.findings if weight(f) == wanted] for wanted in (Severity.ERROR, "unknown")
    )
    return errors or doubts


def gist(case: CaseResult) -> str:
    """Why the case didn't pass."""
    return next(map(one_line, causes(case)), case.reason)


def rolling_words(verdict: Verdict) -> str:
    return {Verdict.PASS: "passed", Verdict.FAIL: "failed", Verdict.SKIPPED: "not run"}.get(verdict, verdict)
