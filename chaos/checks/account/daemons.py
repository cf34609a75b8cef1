"""Each start of a daemon since the baseline, from the snapshots, its parent's log and its own."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from chaos.checks.account.job import NOTICING, Cause, Why
from chaos.checks.rules.proofs import proof
from chaos.checks.rules.run_logs import RunLogs
from chaos.checks.rules.tickets import Subject
from chaos.model import stored
from chaos.model.case import NodeRecord
from chaos.model.evidence import snapshot_file
from chaos.model.excuses import LOG_RESOLUTION, Effect
from chaos.model.findings import Proof
from chaos.model.snapshot import Process, Snapshot

LASTING = (
    "master",
    "collector",
    "negotiator",
    "schedd",
    "startd",
    "shared_port",
    "procd",
    "had",
    "replication",
)
_OF_ONE_JOB = ("shadow", "starter", "dagman", "preen")
_SAME_START = 20
"""A daemon writes its banner within so many seconds of its parent's line."""
_ENDS = ("procd_died", "daemon_retired", "log_write_failed", "job_queue_write_failed")


@dataclass(frozen=True)
class DaemonStart:
    node: str
    daemon: str
    pid: int | None
    time: float | None
    """None if only the last snapshot shows it, and no log does."""
    proof: Proof | None = None
    cause: Cause | None = None
    between: tuple[float, float] = (-math.inf, math.inf)
    """For one with no time, the earliest and the latest that it can have been."""


def lasting(processes: Sequence[Process]) -> dict[str, list[Process]]:
    """The processes of each daemon that is meant to stay, without the workers that it forks."""
    names = {process.pid: process.name for process in processes}
    found = defaultdict(list)
    for process in processes:
        daemon = process.name.removeprefix("condor_")
        if daemon in LASTING and daemon != process.name != names.get(process.ppid):
            found[daemon].append(process)
    return found


def seen(snapshot: Snapshot | None, node: str) -> dict[str, list[Process]]:
    state = snapshot.nodes.get(node) if snapshot else None
    return lasting(state.processes or () if state else ())


def starts(logs: RunLogs) -> list[DaemonStart]:
    found = []
    for node in logs.evidence.case.nodes if logs.evidence.before else ():
        logged = _logged(logs, node) if logs.tells_time(node) else []
        before: dict[str, float] = defaultdict(lambda: -math.inf)
        for start in (*logged, *_unlogged(logs, node, logged)):
            found.append(replace(start, cause=_cause(logs, node, start, before[start.daemon])))
            before[start.daemon] = start.time or -math.inf
    return found


def _logged(logs: RunLogs, node: NodeRecord) -> list[DaemonStart]:
    assert logs.evidence.before
    lines = [
        DaemonStart(node.name, daemon, pid, time, proof(log.file, message.line, message.text))
        for log in logs.daemon_logs(node)
        for daemon, pid, message in (log.activity.starts if log.activity else ())
        if daemon not in _OF_ONE_JOB
        and (daemon in LASTING or "MasterLog" in log.file)
        and (time := logs.time(message.stamp, node)) is not None
        # All that the canary needed had started well before.
        and time > logs.evidence.before.time
    ]
    found: list[DaemonStart] = []
    for start in sorted(lines, key=lambda one: one.time or 0):
        echoes = (one for one in found if (one.daemon, one.pid) == (start.daemon, start.pid or one.pid))
        if not any(_echo(one, start) for one in echoes):
            found.append(start)
    return found


def _echo(first: DaemonStart, second: DaemonStart) -> bool:
    """Whether two files tell of the same start. Pids repeat after a boot."""
    files = {one.proof.file for one in (first, second) if one.proof}
    return len(files) > 1 and (second.time or 0) - (first.time or 0) <= _SAME_START


def _unlogged(logs: RunLogs, node: NodeRecord, logged: list[DaemonStart]) -> Iterator[DaemonStart]:
    before, after = seen(logs.evidence.before, node.name), seen(logs.evidence.after, node.name)
    for daemon, processes in after.items() if before else ():
        old = {process.identity for process in before.get(daemon, ())}
        # The procd's pid is in its own log alone, which a site may switch off.
        told = {start.pid for start in logged if start.daemon == daemon}
        for process in processes:
            if process.identity not in old and not told & {process.pid, None}:
                # Unless the node has two of them, it came after each that was logged.
                earlier = [one.time or 0 for one in logged if one.daemon == daemon and not processes[1:]]
                between = _between(logs, node, process, earlier)
                yield DaemonStart(node.name, daemon, process.pid, None, between=between)


def _between(logs: RunLogs, node: NodeRecord, process: Process, earlier: list[float]) -> tuple[float, float]:
    """From the last snapshot that lacks the process to the first that has it. Each step takes one."""
    evidence = logs.evidence
    files = (snapshot_file(evidence.folder, f"step-{fault.step}") for fault in evidence.case.faults)
    times: dict[bool, list[float]] = {False: [], True: []}
    for snapshot in (evidence.before, *(stored.load_optional(file, Snapshot) for file in files)):
        if snapshot and (state := snapshot.nodes.get(node.name)) and state.processes:
            times[any(one.identity == process.identity for one in state.processes)].append(snapshot.time)
    return max([*times[False], *earlier], default=-math.inf), min(times[True], default=math.inf)


def _cause(logs: RunLogs, node: NodeRecord, start: DaemonStart, since: float) -> Cause | None:
    evidence = logs.evidence
    assert evidence.before
    first, last = (
        (evidence.before.time, math.inf) if start.time is None else (start.time - NOTICING, start.time)
    )
    copies = max(1, len(seen(evidence.before, node.name).get(start.daemon, ())))
    subject = Subject(first, last, [node.name], daemon=start.daemon, copies=copies)
    # Each daemon that misses its procd starts one, so those can't be counted.
    ticket = (logs.tickets.find if start.daemon == "procd" else logs.tickets.use)(Effect.RESTART, subject)
    if ticket:
        return Cause(Why.FAULT, f"step {ticket.fault.step}, {ticket.fault.kind}", ticket.fault)
    # That death is judged as a line of its own.
    for hit in (hit for log in logs.daemon_logs(node) for hit in log.daemon.hits):
        time, about = logs.time(hit.stamp, node) or 0, hit.daemon or ""
        ended = hit.entry.death or hit.entry.code in _ENDS
        # A new master starts all the others, and a daemon may have a name of its own, such as STARTD2.
        same = about.startswith(start.daemon) or about == "master" or start.daemon == "procd"
        if ended and same and time and since - LOG_RESOLUTION <= time <= last + LOG_RESOLUTION:
            return Cause(
                Why.TROUBLE, f"the {about} {hit.entry.what}", proof=proof(hit.file, hit.line, hit.text)
            )
    return None
