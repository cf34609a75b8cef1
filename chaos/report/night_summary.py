"""`summary.md`, which reads as plain mail and as Markdown alike.

Only the headings stand at the margin. All else is indented, and so Markdown shows it as it is, unescaped.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from chaos.model.findings import Verdict
from chaos.model.results import CaseResult
from chaos.report.files import PAGE_FILE
from chaos.report.page import versions_of
from chaos.report.text import causes, known_bug_words, legible, not_tested, tally, what_broke
from chaos.workflows.compare import Change
from chaos.workflows.nightly.history import Onset
from chaos.workflows.nightly.run import Night

_WIDTH = 76
# GitHub takes a summary of up to 1 MiB.
_MOST_ENTRIES, _MOST_FINDINGS, _LONGEST = 40, 3, 600


def _night(name: str) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)\d\d(-\d+)?$", r"\1-\2-\3 \4:\5 UTC", name)


def _onset_words(onset: Onset) -> str:
    if onset.before is None:
        return f"It has failed since {_night(onset.night)}, its first run on record."
    how, before = ("", "last passed") if onset.passed_before else (" like this", "failed in another way")
    if onset.changes_known:
        changes = "; ".join(onset.changes) or "no version, setting or experiment changed"
    else:
        changes = "; ".join([*onset.changes, "the settings may have changed, since they weren't recorded"])
    return (
        f"It has failed{how} since {_night(onset.night)}, and {before} on {_night(onset.before)}. "
        f"Between the two, {changes}."
    )


def failing_since(night: Night) -> dict[str, str]:
    """For each case that fails tonight, unless that is accepted."""
    failing = (case.id for case in night.by_case.cases if case.verdict is Verdict.FAIL)
    return {name: _onset_words(night.failing_since[name]) for name in failing if name in night.failing_since}


def _lines(text: str, indent: int = 4) -> Iterator[str]:
    margin = " " * indent
    for line in legible(text)[:_LONGEST].split("\n"):
        yield from textwrap.wrap(
            line.strip(), _WIDTH, initial_indent=margin, subsequent_indent=margin,
            break_long_words=False, break_on_hyphens=False,
        )  # fmt: skip


def _entry(title: str, details: Iterable[str] = ()) -> list[str]:
    return [*_lines(title), *(line for detail in details for line in _lines(detail, 6))]


def _section(heading: str, entries: Sequence[list[str]]) -> Iterator[str]:
    if entries:
        yield from ("", f"### {heading}")
    for entry in entries[:_MOST_ENTRIES]:
        yield from ("", *entry)
    if more := len(entries[_MOST_ENTRIES:]):
        yield from ("", f"The report has {more} more.")


def _trouble(case: CaseResult, since: str) -> list[str]:
    details = []
    for found in causes(case)[:_MOST_FINDINGS]:
        details += [f"{what_broke(found)} [{found.signature}]", found.advice, known_bug_words(found)]
    if more := len(causes(case)[_MOST_FINDINGS:]):
        details.append(f"The report has {more} more.")
    return _entry(case.id, [*dict.fromkeys(details), case.reason, since])


def summary(night: Night, folder: Path | None = None) -> str:
    result, comparison, since = night.by_case, night.comparison, failing_since(night)
    compared = (
        f"Since {_night(night.baseline)}: {comparison.tally}."
        if night.baseline
        else "There is no baseline yet."
    )
    spent = " The budget ran out." if night.out_of_budget else ""
    failed, untold = (
        [c for c in result.cases if c.verdict is v] for v in (Verdict.FAIL, Verdict.INCONCLUSIVE)
    )
    lived_with = [case for case in result.cases if case.id in night.accepted and case.verdict is Verdict.PASS]
    lines = [
        f"## {result.verdict.upper()}: {tally(result.cases)}",
        "",
        *_lines(f"HTCondor {versions_of(result.cases)}, pool {result.pool}.\n{compared}{spent}"),
        *(
            textwrap.indent(legible(f"Report: {one.resolve() / PAGE_FILE}"), " " * 4)
            for one in [folder]
            if one
        ),
        *_section(
            "Left on the pool", [_entry(item, ["Run: htcondor-chaos heal"]) for item in result.left_behind]
        ),
        *_section("Failed", [_trouble(case, since.get(case.id, "")) for case in failed]),
        *_section("Inconclusive", [_trouble(case, "") for case in untold]),
        *_section("Fixed", [_entry(one.id, [one.why]) for one in comparison.having(Change.FIXED)]),
        *_section("Slower to recover", [_entry(one.id, [one.slower]) for one in comparison.slower]),
        *_section("Accepted", [_entry(case.id, [case.reason]) for case in lived_with]),
        *_section(
            "Accepted, but no longer occurring", [_entry(one.case, [one.finding]) for one in night.stale]
        ),
        *_section("Not tested", [_entry(sentence) for sentence in not_tested(result.cases)]),
    ]
    return "\n".join(lines) + "\n"
