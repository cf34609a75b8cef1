"""Runs every check over one case's evidence. A new check is one function, added to a list here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from chaos.checks import codes, own
from chaos.checks.account import Account, Accounted
from chaos.checks.guarantees import (
    accounting,
    agreement,
    allocations,
    checkpoints,
    daemon_logs,
    daemons,
    dag,
    durability,
    duties,
    events,
    gpus,
    growth,
    harness,
    holdings,
    jobs,
    processes,
    profiles,
    promises,
    replacements,
    scratch,
)
from chaos.checks.known_bugs import recognise
from chaos.checks.rules.identity import identified
from chaos.checks.rules.lag import allow_for_lag
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Severity

Check = Callable[[Evidence], Iterable[Finding]]

CLEANUP_CHECKS: tuple[Check, ...] = (
    processes.check,
    profiles.check,
    allocations.check,
    gpus.released,
    holdings.check,
    scratch.check,
    daemons.all_back,
    duties.one_at_the_end,
    promises.clean_folders,
)
"""They read only the snapshots, and HTCondor is given time to satisfy them."""
RECORD_CHECKS: tuple[Check, ...] = (
    jobs.check,
    durability.check,
    events.check,
    agreement.check,
    checkpoints.check,
    gpus.exclusive,
    dag.check,
    daemon_logs.check,
    daemons.starts,
    daemons.closing_canary,
    duties.check,
    growth.check,
    profiles.history,
    accounting.check,
    replacements.check,
    promises.recovery,
    promises.watched_exist,
)


def _run(checks: Iterable[Check], evidence: Evidence) -> Iterator[Finding]:
    for check in checks:
        try:
            yield from check(evidence)
        except Exception as error:  # a check that crashes has proved nothing, and the others still count
            name = check.__module__.rpartition(".")[2]
            yield codes.CHECK_CRASHED(f"The check {name} crashed: {error!r}. Please report this.")


def leftovers(evidence: Evidence) -> list[Finding]:
    """What keeps the pool from being clean at the `after` snapshot."""
    return list(_run(CLEANUP_CHECKS, evidence))


def recovery_seconds(evidence: Evidence) -> float | None:
    """The longest recovery from any of the case's faults. None if it had none, or didn't recover."""
    try:
        times = [one.seconds for one in Account.of(evidence).recoveries]
    except Exception:  # the checks have met the same error, and reported it
        return None
    return None if None in times else max(filter(None, times), default=None)


def judge(evidence: Evidence, checks: Sequence[own.OwnCheck] = ()) -> list[Finding]:
    """`checks` are the user's own, of which those that the case names are run."""
    evidence = Accounted.of(evidence)
    case = evidence.case
    findings = list(_run([harness.check, promises.assertions], evidence))
    if case.submissions:
        # What HTCondor wasn't given the time to clean up is no leak.
        findings += [
            replace(found, severity=Severity.WARNING, inconclusive=True) if not case.settled else found
            for found in leftovers(evidence)
        ]
        findings += _run(RECORD_CHECKS, evidence)
        findings += own.findings(evidence, checks)
    elif not findings:
        findings.append(codes.NOTHING_SUBMITTED("No job was submitted."))
    order = list(Severity)
    return sorted(
        map(identified, recognise(allow_for_lag(findings, evidence), evidence)),
        key=lambda found: (order.index(found.severity), not found.inconclusive),
    )
