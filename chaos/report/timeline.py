"""Lays a case out in lanes: one for each node's faults, restarts and findings, and one for each slot."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from chaos.checks.rules.run_logs import RunLogs
from chaos.logs import stamps
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence, log_folder
from chaos.model.findings import Finding, Severity
from chaos.report.attempts import Stay, stays
from chaos.report.text import one_line, weight

MOST_BARS = 10_000
_MOST_RESTARTS = 200
_MOST_SLOTS = 16
"""Some versions never reuse a dynamic slot's number, so beyond this many the slots share lanes."""
_LOGS = re.compile(r"(Master|Sched|Start|Collector|Negotiator|SharedPort|Proc)Log(\..*)?")
_BANNER = re.compile(rb"\* condor_(\w+)(?:\.exe)?(?: \(\w+\))? STARTING UP")
_STAMP = re.compile(stamps.PATTERN)
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400)


@dataclass(frozen=True)
class Mark:
    """`left` and `width` are percentages of the case's length."""

    kind: str
    left: float
    width: float = 0
    label: str = ""
    title: str = ""
    job: str = ""
    finding: int | None = None
    """Its place among the case's findings."""


@dataclass
class NodeLanes:
    name: str
    faults: list[Mark] = field(default_factory=list)
    restarts: list[Mark] = field(default_factory=list)
    findings: list[Mark] = field(default_factory=list)
    slots: dict[str, list[Mark]] = field(default_factory=dict)


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _natural(name: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _lanes(on_node: Sequence[Stay]) -> dict[str, list[Stay]]:
    lanes: dict[str, list[Stay]] = defaultdict(list)
    for stay in on_node:
        lanes[stay.slot].append(stay)
    if "" not in lanes and len(lanes) <= _MOST_SLOTS:
        return {slot: lanes[slot] for slot in sorted(lanes, key=_natural)}
    packed: list[list[Stay]] = []
    for stay in sorted(on_node, key=lambda stay: stay.start):
        free = next((lane for lane in packed if (lane[-1].end or float("inf")) <= stay.start), None)
        if free is None:
            packed.append(free := [])
        free.append(stay)
    return {f"lane {number}": lane for number, lane in enumerate(packed, 1)}


class Timeline:
    def __init__(self, evidence: Evidence, findings: Sequence[Finding]) -> None:
        self._run, case = RunLogs(evidence), evidence.case
        everything = list(stays(self._run))
        self.start = evidence.before.time if evidence.before else case.started
        times = [*(stay.end or stay.start for stay in everything), *(f.end or 0 for f in case.faults)]
        self.end = max(case.ended, self.start + 1, *times)
        self.attempts, self.jobs = len(everything), len({stay.job for stay in everything})
        # What went wrong is what a reader looks for, so completed attempts are the first to go.
        drawn = sorted(everything, key=lambda stay: stay.outcome == "completed")[:MOST_BARS]
        self.left_out = len(everything) - len(drawn)
        self._nodes = {node.name: NodeLanes(node.name) for node in case.nodes}
        self._add_stays(drawn)
        self._add_faults()
        self._add_findings(findings, {stay.job: stay.node for stay in everything})
        for node in case.nodes:
            self._nodes[node.name].restarts = list(self._restarts(node))[:_MOST_RESTARTS]

    @property
    def nodes(self) -> list[NodeLanes]:
        return list(self._nodes.values())

    @property
    def ticks(self) -> list[Mark]:
        length = self.end - self.start
        step = next((step for step in _TICKS if length / step <= 10), int(length / 10))
        times = range(0, int(length * 0.97) + 1, step)
        return [Mark("tick", self._at(self.start + time), label=duration(time)) for time in times]

    def told(self, time: float) -> str:
        return duration(time - self.start)

    def _at(self, time: float) -> float:
        return round(min(100, max(0, 100 * (time - self.start) / (self.end - self.start))), 3)

    def _span(
        self, kind: str, start: float, end: float | None, label: str, title: str, job: str = ""
    ) -> Mark:
        left, right = self._at(start), self._at(end or self.end)
        when = f"{self.told(start)} to {self.told(end) if end else 'the end'}"
        return Mark(kind, left, round(max(0, right - left), 3), label, f"{when}  {title}", job)

    def _node(self, name: str) -> NodeLanes:
        return self._nodes.setdefault(name, NodeLanes(name))

    def _add_stays(self, drawn: Sequence[Stay]) -> None:
        by_node = defaultdict(list)
        for stay in drawn:
            by_node[stay.node].append(stay)
        for node, on_node in by_node.items():
            for lane, in_lane in _lanes(on_node).items():
                self._node(node).slots[lane] = [mark for stay in in_lane for mark in self._bars(stay)]

    def _bars(self, stay: Stay) -> Iterator[Mark]:
        name = f"{stay.job} {stay.name}".strip()
        ending = {"completed": "completed", "unended": "no event ends it"}.get(stay.outcome, stay.said)
        title = f"job {name} on {stay.node} {stay.slot}: {ending}"
        yield self._span(stay.outcome, stay.start, stay.end, name, title, stay.job)
        for pause in stay.pauses:
            yield self._span(
                "paused", pause.start, pause.end or stay.end, "", f"job {name} {pause.kind}", stay.job
            )

    def _add_faults(self) -> None:
        for fault in self._run.evidence.case.faults:
            if fault.start is not None and fault.node:
                title = f"step {fault.step}, {fault.description}: {fault.effect}"
                self._node(fault.node).faults.append(
                    self._span("fault", fault.start, fault.end, fault.kind, title)
                )

    def _add_findings(self, findings: Sequence[Finding], last_node: dict[str, str]) -> None:
        """One without a time of its own is drawn at its proof's, or else at the last snapshot."""
        evidence = self._run.evidence
        for index, finding in enumerate(findings):
            if finding.severity is Severity.NOTE:
                continue
            node = finding.node or last_node.get(finding.job or "") or self._run.access_point.name
            record = next((one for one in evidence.case.nodes if one.name == finding.node), None)
            proven = (
                self._time_in(finding.proofs[0].text.encode(errors="replace"), record)
                if finding.proofs
                else None
            )
            time = finding.time or proven or (evidence.after.time if evidence.after else self.end)
            title = f"{self.told(time)}  {one_line(finding)}"
            self._node(node).findings.append(
                Mark(weight(finding), self._at(time), title=title, finding=index)
            )

    def _time_in(self, line: bytes, node: NodeRecord | None) -> float | None:
        found = _STAMP.search(line, 0, 80)
        return self._run.time(stamps.parse(found[0] if found else line), node)

    def _restarts(self, node: NodeRecord) -> Iterator[Mark]:
        for path in sorted(log_folder(self._run.evidence.folder, node.name).glob("*")):
            if not (_LOGS.fullmatch(path.name) and path.is_file()):
                continue
            with path.open("rb") as file:
                banners = [
                    (line, found)
                    for line in file
                    if b"STARTING UP" in line and (found := _BANNER.search(line))
                ]
            for line, found in banners:
                time = self._time_in(line, node)
                if time is not None and time >= int(self.start):
                    yield Mark(
                        "restart", self._at(time), title=f"{self.told(time)}  the {found[1].decode()} started"
                    )
