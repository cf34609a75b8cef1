"""An upgrade's answer in words: go ahead, or what breaks and what to do about it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from chaos.checks import codes
from chaos.checks.guarantees.replacements import REPLACE_NODE
from chaos.model.findings import Finding, Severity, Verdict
from chaos.model.results import CaseResult
from chaos.report.page import versions_of
from chaos.report.text import causes
from chaos.workflows.compare import Change, Difference
from chaos.workflows.sameness import identity_of
from chaos.workflows.upgrade.result import UpgradeResult
from chaos.workflows.upgrade.rolling import BACK, FORWARD
from chaos.workflows.upgrade.upstream_check import TOOL

_MOST_NAMED = 3
_TO_DO = {
    codes.CANARY_FAILED.signature: "Mend the setting or script that this names, and run the upgrade again.",
    codes.SUBMIT_REJECTED.signature: "Change the file so that the new version takes it, and tell its users.",
}


@dataclass(frozen=True)
class Point:
    words: str
    finding: Finding | None = None
    """What the words are about."""
    case: str = ""
    """The case that has the evidence."""


@dataclass(frozen=True)
class Decision:
    answer: str
    reasons: Sequence[Point]
    cautions: Sequence[Point]
    """What deserves a look, and has no part in the verdict."""


def _named(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _grouped(found: Iterable[tuple[str, Finding]]) -> Iterator[tuple[Finding, list[str]]]:
    """Each failure once, with its cases. Each file is rejected for a reason of its own."""
    groups: dict[str, tuple[Finding, dict[str, None]]] = {}
    for case, finding in found:
        key = case if finding.signature == codes.SUBMIT_REJECTED.signature else identity_of(finding)
        groups.setdefault(key, (finding, {}))[1][case] = None
    return ((finding, list(cases)) for finding, cases in groups.values())


def _news(one: Difference) -> Sequence[Finding]:
    rejections = [
        f for run in one.new.runs for f in run.findings if f.signature == codes.SUBMIT_REJECTED.signature
    ]
    return rejections[-1:] or one.findings or one.new.failures


def _regressions(result: UpgradeResult) -> Iterator[Point]:
    regressed = result.comparison.having(Change.REGRESSED)
    for finding, cases in _grouped((one.id, finding) for one in regressed for finding in _news(one)):
        words = f"Only the new version does this, in {_named(cases)}. {_TO_DO.get(finding.signature, '')}"
        # What is a doubt about one run is an error here, since the old pool didn't have it.
        yield Point(words.strip(), replace(finding, severity=Severity.ERROR), cases[0])


def _unknowns(result: UpgradeResult) -> Iterator[Point]:
    unknown = [one for one in result.comparison.having(Change.NOT_COMPARABLE) if not one.untested]
    told: dict[tuple[str, str], list[tuple[Difference, Finding | None]]] = {}
    for one in unknown:
        # Trouble that the old pool has too comes first, since it isn't the upgrade's.
        sides = [
            (name, side)
            for name, side in (("old", one.old), ("new", one.new))
            if side.runs and not side.conclusive
        ]
        finding = next((found for _, side in sides for found in causes(side.runs[-1])), None)
        where = "both pools" if sides[1:] else f"the {sides[0][0]} pool" if sides else ""
        told.setdefault((where, finding.signature if finding else one.why), []).append((one, finding))
    for (where, _), group in told.items():
        (first, finding), names = group[0], _named([one.id for one, _ in group])
        why = f"That kept {names} from a verdict on {where}." if finding else f"{names}: {first.why}"
        yield Point(why, finding, first.id)


def _pass_points(case: CaseResult, what: str) -> Iterator[Point]:
    if case.verdict is Verdict.PASS:
        return
    # A pass that was cut short leaves doubts about its jobs, which only follow from the first.
    found = [finding for finding, _ in _grouped((case.id, finding) for finding in causes(case))]
    if not found:
        yield Point(f"{what} couldn't be tried: {case.reason}", case=case.id)
        return
    replaced = ", ".join(fault.node for fault in case.faults if fault.kind == REPLACE_NODE and fault.node)
    how = "failed" if case.verdict is Verdict.FAIL else "ended without a verdict"
    yield Point(f"{what} {how}, with {replaced or 'no node'} replaced:", case=case.id)
    yield from (Point("", finding) for finding in (found if case.verdict is Verdict.FAIL else found[:1]))


def _direction(result: UpgradeResult, name: str) -> list[Point]:
    what = "The rolling upgrade" if name == FORWARD else "The way back to the old version"
    return [point for case in result.directions if case.id == name for point in _pass_points(case, what)]


def _cautions(result: UpgradeResult) -> Iterator[Point]:
    if (version := versions_of(result.old.cases)) == versions_of(result.new.cases) != "unknown":
        yield Point(f"Both pools ran HTCondor {version}. If you meant another release, check --to.")
    for one in (one for one in result.remarks if one.yours):
        text = "".join(f"\n    {line}" for line in one.text.splitlines() if line.strip())
        yield Point(f"{TOOL} of {one.version} finds on {', '.join(one.nodes)}: {one.title}.{text}")
    for setting in result.settings.retired:
        yield Point(
            f"The new version no longer knows {setting.name} ({setting.where}). Replace or remove it."
        )
    for slow in result.comparison.slower:
        yield Point(f"{slow.id}: {slow.slower}", case=slow.id)
    if not result.way_back_required:
        yield from _direction(result, BACK)


def _reasons(result: UpgradeResult) -> Iterator[Point]:
    yield from _regressions(result)
    yield from _direction(result, FORWARD)
    if result.way_back_required:
        yield from _direction(result, BACK)
    if result.interrupted:
        yield Point("The run was interrupted. Run it again.")
        return
    yield from _unknowns(result)
    if all(one.untested for one in result.comparison.differences):
        yield Point("The pools can host none of the cases. Choose other experiments.")
    if result.settings.unread:
        yield Point(f"The defaults couldn't be compared: {result.settings.unread}.")


def decide(result: UpgradeResult) -> Decision:
    old, new = versions_of(result.old.cases), versions_of(result.new.cases)
    step = f"from HTCondor {old} to {new if new != 'unknown' else f'pool {result.new.pool}'}"
    reasons, cautions = list(_reasons(result)), list(_cautions(result))
    if result.verdict is Verdict.FAIL:
        dead = any(one.new.runs_no_job for one in result.comparison.having(Change.REGRESSED))
        answer = f"Don't upgrade {step} yet: {'no job runs afterwards' if dead else 'something breaks'}."
    elif result.verdict is Verdict.PASS:
        answer = f"Go ahead {step}{', once you have read the points below' if cautions else ''}."
        rolled = ", and a live pool was upgraded under running jobs" if result.rolling else ""
        reasons = [Point(f"No case got worse{rolled}.")]
    else:
        answer = f"This run can't tell whether to upgrade {step}."
    return Decision(answer, reasons, cautions)
