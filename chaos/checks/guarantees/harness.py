"""No pass without proof: whether the harness did its own part."""

from collections.abc import Iterator

from chaos.checks import codes
from chaos.model.case import Ending, FaultRecord
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding

CHECK = "evidence"


def _ending(name: str) -> Finding:
    return codes.ENDINGS[name](codes.ENDINGS[name].meaning)


def check(evidence: Evidence) -> Iterator[Finding]:
    case = evidence.case
    yield from map(codes.HARNESS_PROBLEM, case.problems)
    if case.rejected:
        yield codes.SUBMIT_REJECTED(case.rejected)
    elif case.opening_canary and not case.opening_canary.finished:
        lead = "The pool doesn't run a simple job: " if case.opening_canary.submitted else ""
        yield codes.CANARY_FAILED(lead + case.opening_canary.detail)
    elif case.ending is not Ending.DRAINED:
        if not ((case.problems or case.assertions) and case.ending is Ending.UNFINISHED):
            yield _ending(case.ending)
    elif not (case.settled and case.opening_canary):
        yield _ending("unsettled")
    for fault in case.faults if case.submissions else ():
        yield from _fault(fault)
    if case.submissions and (unrecorded := len(case.plan.get("steps", ())) - len(case.faults)) > 0:
        yield codes.FAULT_MISSED(f"The plan has {unrecorded} more steps than were recorded.")
    # Copies by way of Windows grow, so only a file that is gone or shorter is suspect.
    lost = [name for name, size in case.files.items() if _size(evidence, name) < size]
    if lost:
        more = f" and {len(lost) - 3} more" if lost[3:] else ""
        yield codes.FILE_LOST(f"Missing or cut short since the run: {', '.join(lost[:3])}{more}.")


def _fault(fault: FaultRecord) -> Iterator[Finding]:
    what = f"Step {fault.step}, {fault.description},"
    if not fault.confirmed or fault.start is None:
        verb = "was never injected" if fault.start is None else "wasn't seen to take effect"
        yield codes.FAULT_MISSED(f"{what} {verb}: {fault.effect or 'the case ended first'}.", node=fault.node)
    elif not fault.undone:
        yield codes.FAULT_NOT_UNDONE(f"{what} wasn't seen to be undone.", node=fault.node)


def _size(evidence: Evidence, name: str) -> int:
    path = evidence.folder / name
    return path.stat().st_size if path.is_file() else -1
