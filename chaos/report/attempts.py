"""Where and when each job ran, as the account of its case has it."""

from collections.abc import Iterator
from dataclasses import replace

from chaos.checks.account import Account
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.job_life import STATE_EVENTS
from chaos.logs.job_life import Pause as Pause
from chaos.logs.job_life import Stay as Stay
from chaos.model.findings import Proof


def stays(run: RunLogs) -> Iterator[Stay]:
    for job in Account.of(run.evidence).jobs:
        for stay in (stay for one in job.runs for stay in one.stays.values()):
            yield replace(stay, node=stay.node or "unknown node")


def last_events(run: RunLogs) -> dict[str, Proof]:
    """The latest event that changed each job's state."""
    return {
        job.name: job.proof(one.event)
        for job in Account.of(run.evidence).jobs
        for one in job.life.of(*STATE_EVENTS)[-1:]
    }
