"""`report.html`: one file that loads nothing."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from chaos.model.case import Override
from chaos.model.findings import GUARANTEES
from chaos.model.results import CaseResult, RunResult
from chaos.report import text
from chaos.report.case_view import CaseView, views_of
from chaos.workflows.compare import Change

_TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class OverrideRow:
    override: Override
    roles: str


def override_rows(overrides: Iterable[Override]) -> list[OverrideRow]:
    """One row for all the roles that have a setting. Those that replace the user's own come first."""
    same: dict[object, list[Override]] = defaultdict(list)
    for one in overrides:
        same[one.name, one.value, one.reason, one.replaced].append(one)
    rows = [OverrideRow(group[0], ", ".join(one.role for one in group)) for group in same.values()]
    return sorted(
        rows, key=lambda row: (row.override.replaced is None, row.override.reason, row.override.name)
    )


def common_overrides(views: Sequence[CaseView]) -> dict[Override, None]:
    """Those that every case has, in order."""
    sets = [view.record.overrides for view in views if view.record and view.record.overrides]
    counts = Counter(override for overrides in sets for override in overrides)
    return dict.fromkeys(override for override, count in counts.items() if count == len(sets))


def versions_of(cases: Iterable[CaseResult]) -> str:
    return ", ".join(sorted({version for case in cases for version in case.condor_versions})) or "unknown"


def _finalize(value: Any) -> Any:
    return text.legible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    environment.globals |= {
        "style": Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8")),
        "script": Markup(script),
        # The browser runs this script and no other, whatever a log may hold.
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "guarantees": GUARANTEES,
        "changes": list(Change),
    }
    for function in (
        text.case_name,
        text.gist,
        text.known_bug_words,
        text.not_tested,
        text.tally,
        text.what_broke,
        text.weight,
        text.rolling_words,
        override_rows,
        versions_of,
    ):
        environment.filters[function.__name__] = function
    return environment


def render(template: str, views: Sequence[CaseView], **values: Any) -> bytes:
    page = _environment().get_template(template)
    anchors = {view.result.id: view.anchor for view in reversed(views)}
    return page.render(views=views, anchors=anchors, common=common_overrides(views), **values).encode()


def run_page(folder: Path, result: RunResult, template: str = "run.html", **values: Any) -> bytes:
    return render(template, views_of(result.cases, folder, folder), result=result, **values)
