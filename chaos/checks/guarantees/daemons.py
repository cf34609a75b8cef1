"""All daemons are back, once each, no start lacks a cause, and a canary runs."""

from collections.abc import Iterator
from typing import Any

from chaos.checks import codes
from chaos.checks.account import Account, DaemonStart
from chaos.checks.account.daemons import lasting
from chaos.checks.rules.proofs import folded
from chaos.checks.rules.snapshots import node_probes
from chaos.model.case import Ending
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding
from chaos.model.snapshot import Process

CHECK = "daemons"


def _orphans(processes: tuple[Process, ...], daemon: str) -> int:
    parents = {process.pid for process in processes if process.name.startswith("condor_")}
    return sum(process.ppid not in parents for process in lasting(processes).get(daemon, ()))


def all_back(evidence: Evidence) -> Iterator[Finding]:
    for probe in node_probes(evidence, CHECK, "processes"):
        if isinstance(probe, Finding):
            continue  # `processes` reports it
        node, before, after = probe
        had, has = lasting(before), lasting(after)
        if not had:
            yield codes.PROBE_FAILED[CHECK]("no daemon was seen, even before the faults.", node=node.name)
        for daemon in dict.fromkeys([*had, *has]) if had else ():
            if evidence.case.topology.shares(node.name, daemon) and not _orphans(after, daemon):
                continue  # `duties` counts it over all the nodes that share it
            was, now = len(had.get(daemon, ())), has.get(daemon, [])
            pids = ", ".join(str(process.pid) for process in now)
            if len(now) < was:
                yield codes.DAEMON_DOWN(f"the {daemon} isn't running.", node=node.name, daemon=daemon)
            elif len(now) > was or _orphans(after, daemon) > _orphans(before, daemon):
                what = f"{len(now)} times, and ran {was}" if len(now) > was else "without its master"
                summary = f"the {daemon} runs {what}: pid {pids}."
                yield codes.DAEMON_DUPLICATED(summary, node=node.name, daemon=daemon)


def starts(evidence: Evidence) -> Iterator[Finding]:
    yield from folded(_starts(Account.of(evidence)))


def _starts(account: Account) -> Iterator[Finding]:
    booted = {start.node for start in account.daemon_starts if start.daemon == "master" and not start.cause}
    for start in account.daemon_starts:
        what = f"the {start.daemon} started anew as pid {start.pid or '?'}"
        where: dict[str, Any] = {
            "node": start.node,
            "daemon": start.daemon,
            "time": start.time,
            "proofs": [start.proof],
        }
        if start.cause is None and (start.daemon == "master" or start.node not in booted):
            # An administrator may restart a daemon of a pool that others use.
            code = (
                codes.UNEXPLAINED_START.in_doubt if account.evidence.case.shared else codes.UNEXPLAINED_START
            )
            yield code(f"{what}, and no fault or logged death explains it.", **where)
        elif start.cause and start.time is None and _should_be_logged(account, start):
            yield codes.START_NOT_LOGGED(f"{what}, and no log shows that.", **where)


def _should_be_logged(account: Account, start: DaemonStart) -> bool:
    node = next(node for node in account.evidence.case.nodes if node.name == start.node)
    full = account.logs.tickets.log_was_full([node.name], *start.between)
    return start.daemon != "procd" and account.logs.tells_time(node) and not full


def closing_canary(evidence: Evidence) -> Iterator[Finding]:
    canary = evidence.case.closing_canary
    if canary is None:
        if evidence.case.ending is Ending.DRAINED and evidence.case.settled:
            yield codes.NO_CLOSING_CANARY("No closing canary was run.")
    elif not canary.finished:
        # Other people may have taken the slots.
        code = codes.POOL_RUNS_NO_JOB.in_doubt if evidence.case.shared else codes.POOL_RUNS_NO_JOB
        yield code(f"The pool no longer runs a simple job: {canary.detail}")
