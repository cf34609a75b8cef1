"""`junit.xml`. What can't be told is an error, never a skip: CI servers count a skip as green."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from chaos.model.findings import Verdict
from chaos.model.results import CaseResult, RunResult
from chaos.report.text import case_name, gist, legible, one_line, proof_line, weight

_ELEMENTS = {Verdict.FAIL: "failure", Verdict.INCONCLUSIVE: "error", Verdict.SKIPPED: "skipped"}


@dataclass(frozen=True)
class Row:
    name: str
    verdict: Verdict
    message: str = ""
    details: str = ""
    seconds: float = 0


def details(case: CaseResult) -> str:
    def lines() -> Iterator[str]:
        for finding in case.findings:
            yield f"{weight(finding)} {one_line(finding)}"
            yield from (f"    {proof_line(proof)}" for proof in finding.proofs)
            if finding.advice:
                yield f"    {finding.advice}"
        yield from (
            f"fault {fault.kind} on {fault.node or 'no node'}: {fault.effect}" for fault in case.faults
        )
        if case.recovery_seconds is not None:
            yield f"recovered in {case.recovery_seconds:.0f} s"
        yield from (f"not tested: {sentence}" for sentence in case.not_tested)
        if case.evidence:
            yield f"HTCondor {', '.join(case.condor_versions) or 'unknown'}; evidence in {case.evidence}"

    return "\n".join(lines())


def rows_of(result: RunResult) -> list[Row]:
    rows = [Row(case_name(c), c.verdict, gist(c), details(c), c.wall_seconds) for c in result.cases]
    if all(case.verdict is Verdict.SKIPPED for case in result.cases):
        rows.append(Row("run", Verdict.INCONCLUSIVE, "No case was executed."))
    return rows + clean_up_rows(result.left_behind)


def clean_up_rows(left: Sequence[str]) -> list[Row]:
    message = "Something was left on the pool. Run: htcondor-chaos heal"
    return [Row("clean-up", Verdict.INCONCLUSIVE, message, "\n".join(left))] if left else []


def _add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: object) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {k: legible(str(v)) for k, v in attributes.items()})
    element.text = legible(text) or None
    return element


def document(name: str, rows: Sequence[Row], started: str, properties: Mapping[str, object]) -> bytes:
    verdicts = [row.verdict for row in rows]
    totals = {
        "tests": str(len(rows)),
        "failures": str(verdicts.count(Verdict.FAIL)),
        "errors": str(verdicts.count(Verdict.INCONCLUSIVE)),
        "time": f"{sum(row.seconds for row in rows):.3f}",
    }
    root = ElementTree.Element("testsuites", totals, name="htcondor-chaos")
    # The schema's timestamp has no zone. Ours is UTC.
    stamp = {"timestamp": started[:19]} if started else {}
    suite = _add(root, "testsuite", name=name, skipped=verdicts.count(Verdict.SKIPPED), **totals, **stamp)
    listed = _add(suite, "properties")
    for key, value in properties.items():
        _add(listed, "property", name=key, value=value)
    for row in rows:
        group = f"{name}.{row.name.partition('[')[0].replace('/', '.')}"
        case = _add(suite, "testcase", classname=group, name=row.name, time=f"{row.seconds:.3f}")
        if row.verdict in _ELEMENTS:
            _add(case, _ELEMENTS[row.verdict], row.details, message=row.message, type=row.verdict)
        elif row.message or row.details:
            _add(case, "system-out", "\n".join(filter(None, [row.message, row.details])))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def run_document(result: RunResult) -> bytes:
    versions = sorted({version for case in result.cases for version in case.condor_versions})
    properties = {"condor_versions": ", ".join(versions), "seed": result.seed, "command": result.command}
    return document(result.pool or "run", rows_of(result), result.started, properties)
