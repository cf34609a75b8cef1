"""The file of findings that a site knows of and lives with. See docs/how-to/run-every-night.md."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from chaos.model.errors import InputError, nearest
from chaos.model.findings import GUARANTEES, Finding, Severity, Verdict, verdict_of, worst
from chaos.model.results import CaseResult, RunResult
from chaos.model.text import read_text
from chaos.workflows.sameness import identity_of

ACCEPTED_FORMAT = 1
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
STALLED = "evidence/timers_expired"
"""A job that is stuck brings this with it. Any other doubt is about the harness, and can't be accepted."""


def _fits(pattern: str, text: str) -> bool:
    """Only `*` is special, since case ids hold brackets."""
    return bool(re.fullmatch(".*".join(map(re.escape, re.split(r"\*+", pattern))), text))


def _names(pattern: str, finding: Finding) -> bool:
    """`check/code` stands for all failures of that kind, and an identity for one."""
    return _fits(pattern, identity_of(finding) if ":" in pattern else finding.signature)


class Acceptance(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    case: _Text
    findings: Annotated[list[_Text], Field(min_length=1)]
    versions: Annotated[list[_Text], Field(min_length=1)]
    reason: _Text

    def covers(self, case: CaseResult) -> bool:
        return (
            _fits(self.case, case.id)
            and bool(case.condor_versions)
            and all(
                any(_fits(wanted, version) for wanted in self.versions) for version in case.condor_versions
            )
        )


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    format: Annotated[int, Field(ge=1)] = ACCEPTED_FORMAT
    accept: list[Acceptance] = Field(default=[], max_length=10_000)


@dataclass(frozen=True)
class Stale:
    """An accepted finding that its cases no longer show."""

    case: str
    finding: str
    reason: str


def _complaint(error: ValidationError) -> str:
    # A misspelt key is also a missing one, and the misspelling is the better clue.
    first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    place = first["loc"]
    entry = f"[[accept]] number {place[1] + 1}: " if len(place) > 1 and isinstance(place[1], int) else ""
    key = str(place[2] if len(place) > 2 else place[0])
    if first["type"] == "extra_forbidden":
        return f"{entry}unknown key '{key}'. {nearest(key, (Acceptance if entry else _File).model_fields)}"
    if key == "accept" and first["type"] != "too_long":
        return "start each entry with [[accept]], in double brackets."
    if first["type"] == "missing":
        return f"{entry}has no '{key}'. Each entry needs {', '.join(Acceptance.model_fields)}."
    example = {"findings": '["jobs/stuck"]', "versions": '["23.9.6", "25.*"]'}.get(key)
    return f"{entry}{key}: {first['msg']}." + (f" Write it as {example}." if example else "")


def load_accepted(path: Path) -> list[Acceptance]:
    try:
        data = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}. Correct that line.") from None
    if isinstance(data.get("format"), int) and data["format"] > ACCEPTED_FORMAT:
        raise InputError(
            f"{path}: format: this release reads up to {ACCEPTED_FORMAT}. Upgrade htcondor-chaos."
        )
    try:
        entries = _File.model_validate(data).accept
    except ValidationError as error:
        raise InputError(f"{path}: {_complaint(error)}") from None
    checks = GUARANTEES.keys() - {"evidence"}
    for number, entry in enumerate(entries, 1):
        for finding in entry.findings:
            where, (check, _, code) = f"{path}: [[accept]] number {number}: findings:", finding.partition("/")
            if check == "evidence":
                raise InputError(f"{where} '{finding}' says that a run can't tell, so it can't be accepted.")
            if not code:
                raise InputError(f"{where} write '{finding}' as check/code, such as jobs/stuck.")
            if check not in checks:
                raise InputError(f"{where} there is no check '{check}'. {nearest(check, checks)}")
    return entries


def _reason(finding: Finding, case: CaseResult, entries: Sequence[Acceptance]) -> str | None:
    fitting = (e for e in entries if e.covers(case) and any(_names(f, finding) for f in e.findings))
    return next((entry.reason for entry in fitting), None) if finding.severity is Severity.ERROR else None


def accepted_cases(result: RunResult, entries: Sequence[Acceptance]) -> list[str]:
    """The ids of the cases with an accepted error."""
    found = (case.id for case in result.cases if any(_reason(f, case, entries) for f in case.findings))
    return list(dict.fromkeys(found))


def suggestions(result: RunResult) -> Iterator[str]:
    """An entry for each failing case. It lacks its reason, so it isn't valid until someone has given one."""
    errors: dict[tuple[str, tuple[str, ...]], set[str]] = {}
    for case in result.cases:
        for finding in (finding for finding in case.findings if finding.severity is Severity.ERROR):
            errors.setdefault((case.id, case.condor_versions), set()).add(identity_of(finding))
    for (name, versions), identities in errors.items():
        values = {"case": name, "findings": sorted(identities), "versions": versions, "reason": ""}
        # TOML has JSON's escapes, but for its pairs of surrogates.
        lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
        yield "\n".join(["[[accept]]", *lines])


def accept(case: CaseResult, entries: Sequence[Acceptance]) -> CaseResult:
    reasons = [_reason(finding, case, entries) for finding in case.findings]
    if not any(reasons):
        return case

    def softened(finding: Finding, why: str | None) -> Finding:
        if why:
            return replace(finding, severity=Severity.WARNING, summary=f"{finding.summary} Accepted: {why}")
        return replace(finding, inconclusive=False) if finding.signature == STALLED else finding

    findings = tuple(map(softened, case.findings, reasons))
    said = "; ".join(dict.fromkeys(filter(None, reasons)))
    return replace(case, findings=findings, verdict=verdict_of(findings), reason=f"Accepted: {said}")


def apply(result: RunResult, entries: Sequence[Acceptance]) -> RunResult:
    """The run with its accepted errors turned into warnings."""
    cases = tuple(accept(case, entries) for case in result.cases)
    return replace(result, cases=cases, verdict=worst(case.verdict for case in cases))


def stale(result: RunResult, entries: Sequence[Acceptance]) -> Iterator[Stale]:
    """Only a case that ran to a verdict can say that a finding is gone."""
    for entry in entries:
        named = {
            case.id
            for case in result.cases
            if _fits(entry.case, case.id) and case.verdict is not Verdict.SKIPPED
        }
        told = [c for c in result.cases if entry.covers(c) and c.verdict in (Verdict.PASS, Verdict.FAIL)]
        if not told or named != {case.id for case in told}:
            continue
        seen = [f for case in told for f in case.findings if f.severity is Severity.ERROR]
        for pattern in entry.findings:
            if not any(_names(pattern, finding) for finding in seen):
                yield Stale(entry.case, pattern, entry.reason)
