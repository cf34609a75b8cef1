"""A draft bug report for HTCondor's developers, who have no harness: plain commands and log lines."""

import re
from collections.abc import Iterator
from typing import cast

from chaos.faults.base import Fault
from chaos.model.evidence import Evidence
from chaos.model.results import CaseResult
from chaos.scenario import when
from chaos.scenario.experiment import Case
from chaos.workflows.explore.signatures import errors_of
from chaos.workloads.base import Site, Workload

_OURS = re.compile(r"(My\.Chaos|requirements|arguments|executable|transfer_|request_)")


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


def bug_report(case: Case, signature: str, result: CaseResult, evidence: Evidence, standing: str) -> str:
    """`result` and `evidence` are those of a run of `case` that showed `signature`."""
    errors, record = errors_of(result), evidence.case
    main = errors[signature]
    settings = {f"{item.name} = {item.value}" for item in record.overrides if item.reason == "the experiment"}
    nodes = ", ".join(f"{node.name} ({'/'.join(node.roles)})" for node in record.nodes)
    lines = [
        f"# Draft: {main.summary}",
        "",
        standing + (f" It matches {main.known_bug}." if main.known_bug else ""),
        "",
        "## Versions and pool",
        "",
        f"HTCondor {', '.join(result.condor_versions)} on {nodes}, with {record.timers} timers.",
        "Each node's whole configuration is in the evidence folder, under `nodes/`.",
        *([_block("\n".join(sorted(settings)))] if settings else [""]),
        "## Steps",
        "",
        *_submissions(case),
        *_steps(case, evidence),
        "Let the jobs end, and wait for longer than the job lease.",
        "",
        "## What happens",
        "",
    ]
    for finding in [main, *(other for other in errors.values() if other is not main)]:
        lines.append(f"{finding.node + ': ' if finding.node else ''}{finding.summary}")
        lines.append(_block("\n".join(f"{p.file}:{p.line}  {p.text}" for p in finding.proofs)))
    return re.sub(r"\n\s*\n(\s*\n)+", "\n\n", "\n".join(lines)).rstrip() + "\n"
