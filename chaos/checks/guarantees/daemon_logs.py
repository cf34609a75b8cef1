"""Each daemon's log is there, and holds no crash or error beyond what was injected."""

from collections.abc import Iterator
from functools import partial

from chaos.checks import codes
from chaos.checks.account import Account
from chaos.checks.account.daemons import seen
from chaos.checks.rules import denials, trouble
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.daemon import LOG_FILES, daemon_of_file
from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence, log_folder
from chaos.model.findings import Finding

CHECK = "daemons"


def check(evidence: Evidence) -> Iterator[Finding]:
    account = Account.of(evidence)
    for node in evidence.case.nodes:
        yield from _complete(account.logs, node)
        yield from denials.findings((log.daemon for log in account.logs.daemon_logs(node)), node.name)
        yield from trouble.findings(
            account.trouble[node.name], node.name, partial(account.logs.time, node=node)
        )


def _complete(run: RunLogs, node: NodeRecord) -> Iterator[Finding]:
    evidence, logs = run.evidence, run.daemon_logs(node)
    folder = log_folder(evidence.folder, node.name).relative_to(evidence.folder).as_posix()
    daemons = {"master", *seen(evidence.before, node.name)}
    if not evidence.config(node.name).get("PROCD_LOG"):  # the log of its parent tells of its death
        daemons.discard("procd")
    for daemon in sorted(daemons):
        own = [
            log for log in logs if daemon_of_file(log.file) == daemon and "dprintf_failure" not in log.file
        ]
        # On a shared pool only new lines are collected, and a quiet daemon writes none.
        if not any(log.recognised or (evidence.case.shared and not log.size) for log in own):
            summary = f"{folder}/{LOG_FILES[daemon]} is missing or holds no log, so a crash could go unseen."
            yield codes.NO_DAEMON_LOG(summary, node=node.name, daemon=daemon)
    for log in logs:
        if log.unread:
            yield codes.NO_DAEMON_LOG(f"{log.file} can't be read: {log.unread}.", node=node.name)
    if not run.tells_time(node):
        summary = "the times in its logs can't be read, so its daemons' starts and deaths can't be placed."
        yield codes.LOG_TIMES_UNREADABLE(summary, node=node.name)
