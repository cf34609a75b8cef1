"""The promises that take an argument: how soon the pool recovers, and which folders stay clean."""

from collections.abc import Iterator

from chaos.checks import codes
from chaos.checks.account import Account
from chaos.checks.rules.proofs import shown
from chaos.model.case import Ending
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding

CHECK = "promises"


def recovery(evidence: Evidence) -> Iterator[Finding]:
    if (limit := evidence.case.recovers_within) is None:
        return
    for one in Account.of(evidence).recoveries:
        step, node = f"step {one.fault.step}, {one.fault.kind}", one.fault.node
        if one.seconds is not None and one.seconds > limit:
            summary = (
                f"the pool took {one.seconds:g} s to recover from {step}, and {limit:g} s were promised."
            )
            yield codes.SLOW_RECOVERY(summary, node=node, time=(one.fault.start or 0) + one.seconds)
        elif one.seconds is None:
            waited = evidence.case.ended - (one.fault.start or 0)
            certain = waited > limit and evidence.case.ending in (Ending.DRAINED, Ending.TIMERS_EXPIRED)
            code = codes.SLOW_RECOVERY if certain else codes.SLOW_RECOVERY.in_doubt
            yield code(f"the pool hadn't recovered from {step}, after {waited:.0f} s.", node=node)


def clean_folders(evidence: Evidence) -> Iterator[Finding]:
    before, after = (snapshot.watched if snapshot else {} for snapshot in (evidence.before, evidence.after))
    for folder in evidence.case.watched:
        was, now = before.get(folder, {}), after.get(folder, {})
        if not was or was.keys() != now.keys():
            yield codes.PROBE_FAILED[CHECK](f"{folder} wasn't listed on every node.")
        for node, entries in now.items():
            if entries is None or (old := was.get(node)) is None:
                failures = (
                    one.failures.get(f"folder {folder}") for one in (evidence.after, evidence.before) if one
                )
                yield codes.PROBE_FAILED[CHECK](
                    f"{folder} couldn't be listed: {next(filter(None, failures), '')}", node=node
                )
            elif left := sorted(set(entries) - set(old) - {folder}):
                more = f" and {len(left) - 5} more" if left[5:] else ""
                # Other people's jobs may write there too.
                code = codes.LEFT_IN_FOLDER.in_doubt if evidence.case.shared else codes.LEFT_IN_FOLDER
                yield code(
                    f"left behind: {shown(', '.join(left[:5]).encode())}{more}.", node=node, count=len(left)
                )


def watched_exist(evidence: Evidence) -> Iterator[Finding]:
    for folder, nodes in (evidence.after.watched if evidence.after else {}).items():
        if all(entries == () for entries in nodes.values()):
            yield codes.NO_SUCH_FOLDER(f"{folder} is on no node, so nothing could be left in it.")


def assertions(evidence: Evidence) -> Iterator[Finding]:
    yield from map(codes.ASSERTION_FAILED, evidence.case.assertions)
