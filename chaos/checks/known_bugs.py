"""Names the known bug behind a finding, after the verdict, from the table in model/known_bugs.py."""

from collections.abc import Iterable
from dataclasses import replace

from chaos.checks.rules import bug_signs, failover_signs, kept_claims, slot_signs, storage_signs
from chaos.checks.rules.run_logs import RunLogs
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.known_bugs import BUGS, by_own_words

_MODULES = (bug_signs, failover_signs, slot_signs, storage_signs)
SIGNS: dict[str, bug_signs.Sign] = {
    bug.cause: next(getattr(one, bug.cause) for one in _MODULES if hasattr(one, bug.cause))
    for bug in BUGS
    if isinstance(bug.cause, str)
}


def recognise(findings: Iterable[Finding], evidence: Evidence) -> list[Finding]:
    run = RunLogs(evidence)

    def named(finding: Finding) -> Finding:
        shown = (
            bug
            for bug in BUGS
            if finding.code in bug.codes and isinstance(bug.cause, str) and SIGNS[bug.cause](run, finding)
        )
        return by_own_words(replace(finding, known_bug=next((bug.name for bug in shown), finding.known_bug)))

    found = list(map(named, findings))
    # A DAG doesn't end while one of its nodes is stuck.
    node_queued = any("DAGNodeName" in ad for ad in (run.queue or {}).values())
    stuck = (one for one in found if node_queued and one.code.endswith(("stuck", "without_shadow")))
    bug = next((one.known_bug for one in stuck), None)
    causes = {("dag/no_end", one.node): bug for one in found}
    claims = {one.node: one.known_bug for one in found if one.code == "claim_held"}
    for one in kept_claims.consequences(found, evidence) if claims else ():
        causes[one.signature, one.node] = claims.get(one.node, next(iter(claims.values())))
    return [replace(one, known_bug=one.known_bug or causes.get((one.signature, one.node))) for one in found]
