"""The first release's view of a job's life, for the programs that use it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from chaos.checks.account.witnesses import gather_jobs
from chaos.checks.rules.proofs import proof
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.job_life import failure_of, gist
from chaos.model.case import Submission
from chaos.model.events import Code, Event
from chaos.model.findings import Proof


@dataclass
class Story:
    job: str
    file: str
    events: list[Event] = field(default_factory=list)

    def of(self, code: Code) -> list[Event]:
        return [event for event in self.events if event.code == code]

    def proof(self, event: Event) -> Proof:
        return proof(self.file, event.line, f"{event.code:03} ({event.job}) {gist(event)}".encode())

    @property
    def parallel(self) -> bool:
        return any("MPI_job" in event.text for event in self.of(Code.EXECUTE))

    @property
    def dag_node(self) -> str | None:
        return next(filter(None, (event.dag_node for event in self.of(Code.SUBMIT))), None)

    @property
    def failure(self) -> tuple[Event, str] | None:
        return next(((end, said) for end in self.of(Code.TERMINATED)[-1:] if (said := failure_of(end))), None)


def stories(run: RunLogs, submission: Submission) -> Iterator[Story]:
    for job in gather_jobs(run):
        if job.submission == submission and job.life.events:
            yield Story(job.name, job.life.file, [event for event, _ in job.life.events])
