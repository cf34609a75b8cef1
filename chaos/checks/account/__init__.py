"""One account of a case: each job, DAG node and daemon from all its witnesses, and each line's cause."""

from dataclasses import dataclass, fields
from functools import cached_property

from chaos.checks.account import causes, daemons, dags, recovery, trouble
from chaos.checks.account.daemons import DaemonStart
from chaos.checks.account.dags import DagNode
from chaos.checks.account.job import Cause, Job, Why
from chaos.checks.account.recovery import Recovery
from chaos.checks.account.witnesses import gather_jobs
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.daemon import Hit
from chaos.logs.job_life import Run, Stay
from chaos.model.case import Submission
from chaos.model.evidence import Evidence

__all__ = ["Account", "Cause", "DaemonStart", "DagNode", "Job", "Recovery", "Run", "Stay", "Why"]


class Account:
    """What happened in one case. Get it with `Account.of(evidence)`. All times are pool time."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.logs = RunLogs(evidence)

    @classmethod
    def of(cls, evidence: Evidence) -> "Account":
        """The account that all checks of this evidence share."""
        return evidence.account if isinstance(evidence, Accounted) else cls(evidence)

    @cached_property
    def _jobs(self) -> list[Job]:
        return gather_jobs(self.logs)

    @cached_property
    def jobs(self) -> list[Job]:
        """Every job of the case's workloads, DAGMan's own included, with its runs and their causes."""
        causes.explain(self.logs, self._jobs, self.trouble)
        return self._jobs

    def jobs_of(self, submission: Submission) -> list[Job]:
        """The jobs of one workload."""
        return [job for job in self.jobs if job.submission == submission]

    @cached_property
    def trouble(self) -> dict[str, list[Hit]]:
        """By node, the lines of its daemons' logs that mean trouble and that no fault explains."""
        return trouble.unexcused(self.logs, self._jobs)

    @cached_property
    def dag_nodes(self) -> list[DagNode]:
        """Every node of every DAG that has been submitted, with all of its tries."""
        return dags.nodes(self.logs, self.jobs)

    @cached_property
    def daemon_starts(self) -> list[DaemonStart]:
        """Every start of a daemon since the jobs were submitted. A master's is a boot of its node."""
        return daemons.starts(self.logs)

    @cached_property
    def gate_opened(self) -> float | None:
        """When the first of the harness's own jobs was let finish."""
        opened = (entry.time for entry in self.evidence.history() if entry.kind == "gate")
        return next(opened, None)

    @cached_property
    def recoveries(self) -> list[Recovery]:
        """How long the pool took to get over each fault."""
        return recovery.recoveries(self.logs, self.jobs)


@dataclass(frozen=True)
class Accounted(Evidence):
    """Evidence whose files are taken not to change, so that its account is drawn up once."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Accounted":
        if isinstance(evidence, cls):
            return evidence
        return cls(*(getattr(evidence, item.name) for item in fields(Evidence)))

    @cached_property
    def account(self) -> Account:
        return Account(self)
