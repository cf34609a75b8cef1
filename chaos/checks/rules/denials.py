"""Names the hosts whose commands a daemon refuses, for runs and loose files alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from chaos.checks import codes
from chaos.checks.rules.identity import identity
from chaos.checks.rules.proofs import MOST_PROOFS, proof, shown
from chaos.logs.daemon import DaemonLog, daemon_of_file
from chaos.logs.denials import Denial
from chaos.model.findings import Finding

_MOST_NAMED = 3


def _some(names: Iterable[bytes]) -> str:
    known = list(dict.fromkeys(names))
    more = f" and {len(known) - _MOST_NAMED} more" if known[_MOST_NAMED:] else ""
    return ", ".join(map(shown, known[:_MOST_NAMED])) + more


def _span(denials: list[Denial]) -> str:
    ends = ((one.first[0].stamp, one.last.stamp) for one in denials)
    seconds = max(
        (last.since(first) for first, last in ends if first and last and first.utc == last.utc), default=0
    )
    return f" over {seconds / 60:,.0f} minutes" if seconds >= 120 else ""


def findings(logs: Iterable[DaemonLog], node: str | None = None) -> Iterator[Finding]:
    """One for each command that each daemon refused."""
    kinds: dict[tuple[str | None, bytes, bytes], list[tuple[str, Denial]]] = defaultdict(list)
    for log in logs:
        for denial in log.denials.kinds.values():
            kinds[daemon_of_file(log.file), denial.command, denial.level].append((log.file, denial))
    for (daemon, command, level), group in kinds.items():
        group.sort(key=lambda one: -one[1].count)
        denials = [denial for _, denial in group]
        count, hosts = sum(one.count for one in denials), _some(one.host for one in denials)
        what = f"{hosts}, which couldn't authenticate"
        if command:
            users = _some(one.user for one in denials)
            what = f"{shown(command)} from {hosts}, as {users} at level {shown(level)}"
        times = f", {count:,} times{_span(denials)}" if count > 1 else ""
        lines = [(file, message) for file, denial in group for message in denial.first][:MOST_PROOFS]
        yield codes.DENIALS(
            f"{f'The {daemon}' if daemon else 'A daemon'} refused {what}{times}.",
            node=node,
            proofs=[proof(file, message.line, message.text) for file, message in lines],
            count=count,
            daemon=daemon,
            identity=identity(codes.DENIALS.signature, daemon, shown(command)),
        )
