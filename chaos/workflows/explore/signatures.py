"""Groups the errors of many cases, and tells known bugs from new ones."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from chaos.model.findings import Finding, Severity
from chaos.model.results import CaseResult
from chaos.workflows.sameness import identity_of

SIGNATURES_FILE = "signatures.json"
SIGNATURES_FORMAT = 1


def signature_of(finding: Finding) -> str:
    """Two assertions, or the deaths of two daemons, are different failures."""
    return identity_of(finding)


def errors_of(case: CaseResult) -> dict[str, Finding]:
    """By signature. Those that name a known bug come first."""
    errors = (finding for finding in case.findings if finding.severity is Severity.ERROR)
    return {signature_of(found): found for found in sorted(errors, key=lambda found: not found.known_bug)}


def _bugs_of(case: CaseResult) -> set[str]:
    return {finding.known_bug for finding in errors_of(case).values() if finding.known_bug}


@dataclass(frozen=True)
class Group:
    signature: str
    cases: tuple[str, ...]
    example: str
    known_bugs: tuple[str, ...]
    """Named by the finding itself, or else by another in each of its cases. Empty means that it is new."""
    named: bool


def group(cases: Iterable[CaseResult]) -> list[Group]:
    """New signatures first."""
    seen: dict[str, list[tuple[CaseResult, Finding]]] = defaultdict(list)
    for case in cases:
        for signature, finding in errors_of(case).items():
            seen[signature].append((case, finding))
    groups = []
    for signature, found in seen.items():
        named = all(finding.known_bug for _, finding in found)
        beside = {case.id: _bugs_of(case) for case, _ in found}
        # The cases that no known bug explains come first.
        ids = sorted(beside, key=lambda name: bool(beside[name]))
        bugs = {f.known_bug for _, f in found if f.known_bug} if named else set().union(*beside.values())
        known = tuple(sorted(bugs)) if all(beside.values()) else ()
        groups.append(Group(signature, tuple(ids), found[0][1].summary, known, named))
    return sorted(groups, key=lambda one: (bool(one.known_bugs), not one.named, -len(one.cases)))
