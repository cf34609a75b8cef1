"""No pass without proof: whether the harness did its own part."""

from collections.abc import Iterator

from chaos.model.case import Ending
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, doubt

CHECK = "evidence"
_ENDINGS = {
    Ending.UNFINISHED: "The case didn't run to its end.",
    Ending.TIMEOUT: "The case reached --timeout while HTCondor was still entitled to wait.",
    Ending.INTERRUPTED: "The run was interrupted.",
    Ending.TIMERS_EXPIRED: "The jobs stopped making progress.",
}


def check(evidence: Evidence) -> Iterator[Finding]:
    case = evidence.case
    for problem in case.problems:
        yield doubt(CHECK, "harness_problem", problem)
    if case.rejected:
        yield doubt(CHECK, "submit_rejected", case.rejected)
    elif case.opening_canary and not case.opening_canary.finished:
        lead = "The pool doesn't run a simple job: " if case.opening_canary.submitted else ""
        yield doubt(CHECK, "canary_failed", lead + case.opening_canary.detail)
    elif case.ending in _ENDINGS and not (case.problems and case.ending is Ending.UNFINISHED):
        yield doubt(CHECK, case.ending.value, _ENDINGS[case.ending])
    elif case.ending is Ending.DRAINED and not (case.settled and case.opening_canary):
        yield doubt(CHECK, "unsettled", "The case ended before the pool had had time to clean up.")
    for fault in case.faults if case.submissions else ():
        what = f"Step {fault.step}, {fault.description},"
        if not fault.confirmed:
            verb = "was never injected" if fault.start is None else "wasn't seen to take effect"
            yield doubt(
                CHECK,
                "fault_missed",
                f"{what} {verb}: {fault.effect or 'the case ended first'}.",
                node=fault.node,
            )
        elif not fault.undone:
            yield doubt(CHECK, "fault_not_undone", f"{what} wasn't seen to be undone.", node=fault.node)
    # Copies by way of Windows grow, so only a file that is gone or shorter is suspect.
    lost = [name for name, size in case.files.items() if _size(evidence, name) < size]
    if lost:
        more = f" and {len(lost) - 3} more" if lost[3:] else ""
        yield doubt(CHECK, "file_lost", f"Missing or cut short since the run: {', '.join(lost[:3])}{more}.")


def _size(evidence: Evidence, name: str) -> int:
    path = evidence.folder / name
    return path.stat().st_size if path.is_file() else -1
