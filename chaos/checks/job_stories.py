"""Each job's life as its event log tells it, for the `jobs` check."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from chaos.checks.rules.proofs import proof
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.events import read_events
from chaos.logs.ledger import NOOP_PROC
from chaos.model.case import Submission
from chaos.model.events import Code, Event
from chaos.model.findings import Proof

_KEPT = {Code.SUBMIT, Code.EXECUTE, Code.TERMINATED, Code.ABORTED, Code.HELD, Code.RECONNECTED}


@dataclass
class Story:
    job: str
    file: str
    events: list[Event] = field(default_factory=list)

    def of(self, code: Code) -> list[Event]:
        return [event for event in self.events if event.code == code]

    def proof(self, event: Event) -> Proof:
        return proof(
            self.file, event.line, f"{event.code:03} ({event.job}) {' '.join(event.text.split())}".encode()
        )

    @property
    def parallel(self) -> bool:
        return any("MPI_job" in event.text for event in self.of(Code.EXECUTE))

    @property
    def dag_node(self) -> str | None:
        return next(filter(None, (event.dag_node for event in self.of(Code.SUBMIT))), None)

    @property
    def failure(self) -> tuple[Event, str] | None:
        """The event that shows a status other than 0, and that status in words."""
        for event in self.of(Code.TERMINATED)[-1:]:
            match = re.search(r"\((return value|signal) (-?\d+)\)", event.text)
            if match and match[0] != "(return value 0)":
                return event, f"{match[1]} {match[2]}"
        return None


def stories(run: RunLogs, submission: Submission) -> Iterator[Story]:
    logs = run.event_logs(submission)
    if submission.dag and submission.dag.jobs_log:
        logs = [submission.event_log, submission.dag.jobs_log]
    for name in logs:
        found: dict[str, Story] = {}
        path, parallel = run.evidence.folder / name, run.read(name).ledger.parallel
        for event in read_events(path) if path.is_file() else ():
            if event.code in _KEPT and 0 <= event.proc != NOOP_PROC:
                # A parallel job is its whole cluster, and its removal may be logged under any proc.
                whole = submission.kind == "parallel" or event.cluster in parallel
                job = f"{event.cluster}.0" if whole else event.job
                found.setdefault(job, Story(job, name)).events.append(event)
        yield from found.values()
