"""What the page shows of one case, read from its evidence folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.lines import text_of
from chaos.model.case import CaseRecord, Entry
from chaos.model.errors import InputError
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding, Proof, Verdict
from chaos.model.results import CaseResult
from chaos.report.attempts import last_events
from chaos.report.plots import Plot, plots_of
from chaos.report.timeline import Timeline

MOST_DRAWN = 200
"""Of the cases that passed. The others are all drawn."""
_BEFORE, _AFTER = 3, 6
_WIDTH = 400


@dataclass(frozen=True)
class Excerpt:
    proof: Proof
    link: str | None
    lines: Sequence[tuple[int, str]]


@dataclass
class CaseView:
    anchor: str
    result: CaseResult
    link: str | None = None
    """To its evidence folder, from the page."""
    record: CaseRecord | None = None
    timeline: Timeline | None = None
    history: Sequence[Entry] = ()
    findings: list[tuple[Finding, list[Excerpt]]] = field(default_factory=list)
    gap: str = ""
    """Why there is no timeline."""
    plots: Sequence[Plot] = ()


def _excerpt(proof: Proof, folder: Path | None, link: str | None) -> Excerpt:
    """The proof among its neighbours; or alone, where the file is gone or isn't part of the evidence."""
    alone = Excerpt(proof, None, [(proof.line, proof.text)])
    if folder is None or proof.line < 1:
        return alone
    first = max(1, proof.line - _BEFORE)
    try:
        if not (path := (folder / proof.file).resolve()).is_relative_to(folder.resolve()):
            return alone
        with path.open("rb") as file:
            raw = list(islice(file, first - 1, proof.line + _AFTER))
    except (OSError, ValueError):
        return alone
    if len(raw) <= proof.line - first:
        return alone
    lines = [(number, text_of(line).rstrip()[:_WIDTH]) for number, line in enumerate(raw, first)]
    return Excerpt(proof, f"{link}/{quote(proof.file)}", lines)


def view_of(case: CaseResult, anchor: str, run: Path, page: Path, *, draw: bool = True) -> CaseView:
    """`run` and `page` are the folders of the case's run and of the page, which holds the former."""
    view, folder = CaseView(anchor, case), None
    last: dict[str, Proof] = {}
    if case.evidence is not None and case.verdict is not Verdict.SKIPPED:
        folder = run / case.evidence
        view.link = f"./{quote(folder.relative_to(page).as_posix())}"
        try:
            if draw:
                evidence = Evidence.load(folder)
                view.record, view.history = evidence.case, evidence.history()
                view.timeline = Timeline(evidence, case.findings) if evidence.before else None
                view.plots = plots_of(evidence, case.findings)
                if any(finding.job and not finding.proofs for finding in case.findings):
                    last = last_events(RunLogs(evidence))
            else:
                view.gap = f"Only the first {MOST_DRAWN} cases that passed are drawn."
        except (InputError, OSError):
            view.gap = "Its evidence can't be read. `htcondor-chaos check` on its folder says why."
    for finding in case.findings:
        # What was seen in a snapshot is in no log. The job's last event is the next best thing.
        proofs = finding.proofs or ([last[finding.job]] if finding.job in last else [])
        view.findings.append((finding, [_excerpt(proof, folder, view.link) for proof in proofs]))
    return view


def views_of(cases: Sequence[CaseResult], run: Path, page: Path, prefix: str = "case") -> list[CaseView]:
    """The worst first."""
    order = [Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS, Verdict.SKIPPED]
    ranked = sorted(enumerate(cases, 1), key=lambda numbered: order.index(numbered[1].verdict))
    most = MOST_DRAWN + sum(case.verdict in order[:2] for case in cases)
    return [
        view_of(case, f"{prefix}-{number}", run, page, draw=place < most)
        for place, (number, case) in enumerate(ranked)
    ]
