"""The files of an upgrade: a page and a JUnit file for the whole, and those of each of its runs."""

from pathlib import Path

from chaos.model.findings import Verdict, worst
from chaos.model.results import CaseResult
from chaos.report import junit
from chaos.report.case_view import CaseView, view_of
from chaos.report.decision import decide
from chaos.report.files import JUNIT_FILE, PAGE_FILE, put, write_reports
from chaos.report.page import render
from chaos.report.text import gist, rolling_words
from chaos.workflows.compare import Change, Difference
from chaos.workflows.upgrade.result import NEW, OLD, ROLLING, UpgradeResult
from chaos.workflows.upgrade.rolling import FORWARD

_VERDICTS = {Change.REGRESSED: Verdict.FAIL, Change.NOT_COMPARABLE: Verdict.INCONCLUSIVE}


def _telling(difference: Difference) -> tuple[str, CaseResult] | None:
    """The run that shows best why the case is where it is."""
    if difference.change is Change.UNCHANGED:
        return None
    sides = [(NEW, difference.new), (OLD, difference.old)]
    unknown = [(name, side.runs[-1]) for name, side in sides if side.runs and not side.conclusive]
    failed = [(name, run) for name, side in sides for run in side.having(Verdict.FAIL)]
    return next(iter(unknown + failed), None)


def _junit(result: UpgradeResult) -> bytes:
    rows = [
        junit.Row(
            one.id,
            _VERDICTS.get(one.change, Verdict.PASS),
            f"{one.change.words} ({one.old} -> {one.new}). {one.why}".strip(),
            junit.details(telling[1]) if (telling := _telling(one)) else "",
            sum(run.wall_seconds for run in (*one.old.runs, *one.new.runs)),
        )
        for one in result.comparison.differences
    ]
    for case in result.directions:
        counts = case.id == FORWARD or result.way_back_required
        verdict = worst([case.verdict]) if counts else Verdict.PASS
        said = f"{rolling_words(case.verdict)}{'' if counts else ', and not required'}. {gist(case)}".strip()
        rows.append(junit.Row(case.id, verdict, said, junit.details(case), case.wall_seconds))
    if result.settings.unread:
        rows.append(junit.Row("settings", Verdict.INCONCLUSIVE, result.settings.unread))
    if result.interrupted:
        rows.append(junit.Row("run", Verdict.INCONCLUSIVE, "It was interrupted."))
    rows += junit.clean_up_rows(result.left_behind)
    properties = {"from": result.old.pool, "to": result.new.pool, "command": result.new.command}
    return junit.document("upgrade", rows, result.old.started, properties)


def _page(folder: Path, result: UpgradeResult) -> bytes:
    shown: dict[str, tuple[CaseView, str]] = {}
    for number, one in enumerate(result.comparison.differences, 1):
        if telling := _telling(one):
            name, case = telling
            shown[one.id] = view_of(case, f"case-{number}", folder / name, folder), result.runs[name].pool
    rolls = [view_of(c, f"roll-{n}", folder / ROLLING, folder) for n, c in enumerate(result.directions, 1)]
    views = [*(view for view, _ in shown.values()), *rolls]
    return render("upgrade.html", views, result=result, decision=decide(result), shown=shown, rolls=rolls)


def write_upgrade_reports(folder: Path, result: UpgradeResult) -> None:
    for name, run in result.runs.items():
        write_reports(folder / name, run)
    put(folder / JUNIT_FILE, _junit(result))
    put(folder / PAGE_FILE, _page(folder, result))
