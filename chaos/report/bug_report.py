"""A bug report for HTCondor's developers, who have no harness: plain commands and log lines."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import cast

from chaos.checks.rules.run_logs import RunLogs
from chaos.faults.base import Fault
from chaos.logs.lines import text_of
from chaos.model.case import Role
from chaos.model.evidence import Evidence, log_folder
from chaos.model.findings import GUARANTEES, Finding, Verdict
from chaos.model.results import CaseResult
from chaos.report import track_record
from chaos.report.attempts import last_events
from chaos.scenario import when
from chaos.scenario.experiment import Case
from chaos.workflows.explore.recorded import recorded_cases
from chaos.workflows.explore.signatures import errors_of
from chaos.workloads.base import Site, Workload

_OURS = re.compile(r"(My\.Chaos|requirements|arguments|executable|transfer_|request_)")
_SETTINGS = {
    "the experiment": "The case needs these settings:",
    "the pool's features": "The pool had these settings:",
    "short timers": "Its timers were shortened:",
}
_ROUTINE = re.compile(rb"Number of Active Workers|TransferQueueManager|Negotiat|negotiat|PrioRec|Sent ad to")
_LOG_LINES = 8


def _block(text: str) -> str:
    return "\n".join(["", *(f"    {line}".rstrip() for line in text.splitlines()), ""])


def _submissions(case: Case) -> Iterator[str]:
    for workload in cast(list[Workload], case.workloads):
        bundle = workload.bundle(Site("example", ".", ".", []))
        tool = "condor_submit_dag" if workload.kind == "dag" else "condor_submit"
        yield f"Run `{tool} {bundle.main}`."
        if not bundle.tasks:
            continue  # the user's own file
        for name in sorted(name for name in bundle.files if name.endswith((".sub", ".dag"))):
            lines = [line for line in bundle.files[name].decode().splitlines() if not _OURS.match(line)]
            program = ["executable = /bin/sleep", "arguments = 600"] if name.endswith(".sub") else []
            yield _block("\n".join([f"# {name}", *program, *lines]))


def _steps(case: Case, evidence: Evidence) -> Iterator[str]:
    """In the order in which they happened, since faults overlap."""
    acts = []
    for fault, record in zip(cast(list[Fault], case.steps), evidence.case.faults, strict=True):
        if record.start is None:
            continue
        inject, *undo = (text.replace("JOBS", " ".join(record.victims)) for text in fault.by_hand())
        moment = "at once" if fault.when == when.now() else f"when: {fault.when}"
        acts.append((record.start, f"On {record.node} ({moment}):", inject))
        acts += [
            (record.end or record.start, f"On {record.node}, to undo {fault.kind}:", text) for text in undo
        ]
    first = min((time for time, _, _ in acts), default=0)
    for time, lead, command in sorted(acts):
        yield f"At {time - first:.0f} s. {lead}{_block(chr(10) + command)}"


def _pool(case: Case, result: CaseResult, evidence: Evidence) -> Iterator[str]:
    record = evidence.case
    nodes = ", ".join(f"{node.name} ({'/'.join(node.roles)})" for node in record.nodes)
    yield f"HTCondor {', '.join(result.condor_versions)} on {nodes}. Each node is a container."
    if record.jumping or record.clock != 1:
        yield "The nodes' clocks ran faster than real time, and the times below are theirs."
    for reason, lead in _SETTINGS.items():
        made = [one for one in record.overrides if one.reason == reason]
        if lines := dict.fromkeys(f"{one.name} = {one.value}" for one in made):
            yield f"\n{lead}{_block(chr(10) + chr(10).join(lines))}"
    if case.change.dedicated:
        yield "\nThe execute nodes name the access point's schedd as their `DedicatedScheduler`."
    yield "\nEach node's whole configuration and logs can be sent on request."


def _cause(finding: Finding) -> Iterator[str]:
    known = track_record.entry(finding.known_bug)
    yield known.get("cause", "It hasn't been traced yet.")
    if known.get("where"):
        yield f"\nIn the source: {known['where']}."
    if not known.get("what you can do", "Nothing").startswith("Nothing"):
        yield f"\nA way round it: {known['what you can do']}"


def bug_report(case: Case, signature: str, result: CaseResult, evidence: Evidence, standing: str) -> str:
    """`result` and `evidence` are those of a run of `case` that showed `signature`."""
    errors = errors_of(result)
    main = errors[signature]
    lines = [
        f"# HTCondor {', '.join(result.condor_versions)}: {main.summary}",
        "",
        standing + (f" It matches {main.known_bug}." if main.known_bug else ""),
        "\n## Versions and pool\n",
        *_pool(case, result, evidence),
        "\n## Steps\n",
        *_submissions(case),
        *_steps(case, evidence),
        "Let the jobs end, and wait for longer than the job lease.",
        "\n## What should happen\n",
        *dict.fromkeys(GUARANTEES.get(finding.check, "") for finding in (main, *errors.values())),
        "\n## What happens\n",
    ]
    last = last_events(RunLogs(evidence))
    for finding in [main, *(other for other in errors.values() if other is not main)]:
        lines.append(f"{finding.node + ': ' if finding.node else ''}{finding.summary}")
        proofs = finding.proofs or ([last[finding.job]] if finding.job in last else [])
        lines.append(_block("\n".join(f"{p.file}:{p.line}  {p.text}" for p in proofs)))
    lines += [*_log_ends(main, evidence), "\n## Cause\n", *_cause(main)]
    return re.sub(r"\n\s*\n(\s*\n)+", "\n\n", "\n".join(lines)).rstrip() + "\n"


def _log_ends(finding: Finding, evidence: Evidence) -> Iterator[str]:
    """What a snapshot showed is in no one line, so the reader gets the last words of the daemons."""
    if finding.proofs:
        return
    nodes = [node for node in evidence.case.nodes if node.name == finding.node or Role.SUBMIT in node.roles]
    for node, pattern in product(nodes, ("SchedLog", "ShadowLog", "StartLog", "StarterLog.slot*")):
        for path in sorted(log_folder(evidence.folder, node.name).glob(pattern))[:2]:
            with path.open("rb") as file:
                end = deque((line for line in file if not _ROUTINE.search(line)), maxlen=_LOG_LINES)
            yield f"The end of {path.name} on {node.name}:{_block(chr(10) + text_of(b''.join(end)))}"


def write_bug_reports(run: Path, folder: Path) -> list[Path]:
    """One for each case of the run that failed. `run` may be one case's folder."""
    written = []
    for one in (one for one in recorded_cases(run, None) if one.result.verdict is Verdict.FAIL):
        # The experiment's own words say what its control, if it has one, does differently.
        standing = " ".join(one.evidence.case.description.split())
        errors = errors_of(one.result)
        first = min(errors, key=lambda signature: not errors[signature].known_bug)
        text = bug_report(one.planned().case, first, one.result, one.evidence, standing)
        written.append(folder / f"bug-{one.evidence.folder.resolve().name}.md")
        written[-1].write_text(text, encoding="utf-8")
    return written
