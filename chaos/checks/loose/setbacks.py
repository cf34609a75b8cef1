"""Why jobs were held or lost a run, and which of them go round in circles."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from chaos.checks import codes
from chaos.checks.rules.event_rules import reason
from chaos.checks.rules.identity import cause, identity
from chaos.checks.rules.proofs import MOST_PROOFS, proof
from chaos.logs.daemon import Hit
from chaos.logs.ledger import Setback
from chaos.logs.reader import Log
from chaos.model.findings import Finding

LOOP = 5
"""A job that has had so many setbacks is in a loop."""
_MOST_REASONS = 10
_HELD, _EXCEPTION = b"012", b"007"
_QUOTED = {
    _HELD: (codes.JOB_WAS_HELD, "was held"),
    _EXCEPTION: (codes.SHADOW_EXCEPTIONS, "had a shadow exception"),
}
_WORDS = {_HELD: "held", _EXCEPTION: "shadow exception", b"004": "evicted", b"024": "no reconnection"}
_FAILED_STARTS = ("job_start_failed", "starter_error", "shadow_exception")


def findings(logs: Sequence[Log]) -> Iterator[Finding]:
    for code in _QUOTED:
        yield from _reasons(logs, code)
    yield from list(_event_loops(logs)) or _daemon_loops(logs)


def _reasons(logs: Sequence[Log], code: bytes) -> Iterator[Finding]:
    """One finding for each reason, the commonest first. The rarest share the last."""
    kinds: dict[str, list[tuple[str, Setback]]] = defaultdict(list)
    for log in logs:
        for one in log.ledger.setbacks.values():
            if one.code == code:
                kinds[cause("", reason(one.event))].append((log.file, one))
    ranked = sorted(kinds.items(), key=lambda kind: -sum(one.count for _, one in kind[1]))
    finding, what = _QUOTED[code]
    for gist, group in ranked[:_MOST_REASONS]:
        first, jobs = group[0][1], len({one.job.key for _, one in group})
        count = sum(one.count for _, one in group)
        more = f", as were {jobs - 1:,} more" if code == _HELD else f", as did {jobs - 1:,} more"
        summary = f"Job {first.job.id} {what}" + (more if jobs > 1 else "")
        summary += f", {count:,} times in all" if count > jobs else ""
        yield finding(
            f"{summary}: {reason(first.event) or 'no reason is given'}.",
            job=first.job.id,
            count=count,
            proofs=[proof(file, one.line, one.event) for file, one in group[:MOST_PROOFS]],
            identity=identity(finding.signature, None, gist),
        )
    if rest := sum(one.count for _, group in ranked[_MOST_REASONS:] for _, one in group):
        yield finding(f"A job {what} {rest:,} more times, for other reasons.", count=rest)


def _event_loops(logs: Sequence[Log]) -> Iterator[Finding]:
    for log in logs:
        jobs: dict[object, list[Setback]] = defaultdict(list)
        for one in log.ledger.setbacks.values():
            jobs[one.job].append(one)
        loops = [group for group in jobs.values() if sum(one.count for one in group) >= LOOP]
        if loops:
            worst = max(loops, key=lambda group: sum(one.count for one in group))
            counts: Counter[bytes] = Counter()
            for one in worst:
                counts[one.code] += one.count
            told = ", ".join(f"{_WORDS[code]}: {count:,}" for code, count in counts.most_common())
            commonest = max(worst, key=lambda one: (one.code in _QUOTED, one.count))
            why = f" The reason: {reason(commonest.event)}." if commonest.code in _QUOTED else ""
            summary = f"Job {commonest.job.id} was set back {counts.total():,} times ({told}).{why}"
            yield codes.RESTART_LOOP(
                summary + _also(len(loops)),
                job=commonest.job.id,
                count=len(loops),
                proofs=[proof(log.file, one.line, one.event) for one in worst[:MOST_PROOFS]],
            )


def _daemon_loops(logs: Sequence[Log]) -> Iterator[Finding]:
    """Where no event log tells of them."""
    jobs: dict[tuple[str, str], list[Hit]] = defaultdict(list)
    for hit in (hit for log in logs for hit in log.daemon.hits):
        if hit.job and hit.entry.code in _FAILED_STARTS:
            jobs[hit.job, hit.entry.code].append(hit)
    if loops := {job for (job, _), hits in jobs.items() if len(hits) >= LOOP}:
        hits = max(jobs.values(), key=len)
        yield codes.RESTART_LOOP(
            f"Job {hits[0].job} failed to run {len(hits):,} times.{_also(len(loops))}",
            job=hits[0].job,
            count=len(loops),
            proofs=[proof(hit.file, hit.line, hit.text) for hit in hits[:MOST_PROOFS]],
        )


def _also(jobs: int) -> str:
    return f" {jobs:,} jobs are in such a loop." if jobs > 1 else ""
