"""Joins the witnesses: a job with no end is lost if anyone says that it is gone, and otherwise still open."""

import re
from collections.abc import Iterator
from dataclasses import replace

from chaos.checks import codes
from chaos.checks.loose.rotation import Rotation
from chaos.checks.rules import dag_rules, event_rules
from chaos.checks.rules.proofs import MOST_PROOFS, proof
from chaos.checks.rules.witnesses import Witnesses, follows
from chaos.logs.dagman import DagmanLog
from chaos.logs.ledger import SUCCESS, Job, key_of, stamp_of
from chaos.logs.reader import Log
from chaos.logs.stamps import Stamp
from chaos.logs.witness import Witness
from chaos.model.findings import Finding

_USER = "--finished"
_ASK = "Add SchedLog, ShadowLog or the history to find out, or --finished if it is known to have left."


def _dag_of(file: str, suffix: str) -> str | None:
    found = re.match(rf"(.*)\.{suffix}(?:\.\w+)?$", file)
    return found[1] if found else None


class Jobs:
    def __init__(self, logs: list[Log], *, finished: bool) -> None:
        self._finished = finished
        self._event_logs = [log for log in logs if log.ledger.events]
        self._dagmans = [log.dagman for log in logs if log.dagman.seen]
        self._rotation = Rotation(self._event_logs)
        self._witnesses = Witnesses(witness for log in logs for witness in log.gone)
        self._dagman_logs = {_dag_of(log.file, r"dagman\.log"): log for log in self._event_logs}
        self._ends = self._ends_of_open_jobs()

    def findings(self) -> Iterator[Finding]:
        yield from self._rotation.gaps
        for log in self._event_logs:
            yield from (event_rules.damaged(log, damage) for damage in log.damage)
            yield from event_rules.oddities(log, log.ledger.oddities)
            yield from event_rules.unmaterialized(log)
            yield from self._unended(log)
            yield from _failed(log)
        for dagman in self._dagmans:
            yield from self._dag(dagman)
        if self._event_logs and not self._dagmans and not any(map(_has_substance, self._event_logs)):
            yield codes.NO_JOBS(f"{self._event_logs[0].file} has no event of any job.")

    def _ends_of_open_jobs(self) -> dict[bytes, list[tuple[Log, Job]]]:
        """Where each job that is open in one file has ended in another."""
        ends: dict[bytes, list[tuple[Log, Job]]] = {}
        if len(self._event_logs) + len(self._dagmans) > 1:
            ends = {job.key: [] for log in self._event_logs for job in log.ledger.unended()}
            for dagman in self._dagmans:
                ends |= {key_of(job): [] for job in (*dagman.waiting, dagman.job) if job}
            for log in self._event_logs:
                for key in ends.keys() & log.ledger.jobs.keys():
                    if log.ledger.jobs[key].end:
                        ends[key].append((log, log.ledger.jobs[key]))
        return ends

    def _logged_end(self, key: bytes, seen: Stamp | None) -> Witness | None:
        for log, job in self._ends.get(key, ()):
            if follows(stamp := stamp_of(job.last), seen):
                return Witness(job.id, "another event log", stamp, log.file, job.line, job.last)
        return None

    def _unended(self, log: Log) -> Iterator[Finding]:
        """Past the first few of a kind, jobs are only counted: a busy log has a great many open ones."""
        shown: dict[tuple[bool, bool], list[Finding]] = {}
        counts: dict[tuple[bool, bool], int] = {}
        for job in log.ledger.unended():
            witness = self._gone(log, job)
            kind = witness is None, witness is None and job.last.startswith(b"010")
            counts[kind] = counts.get(kind, 0) + 1
            if counts[kind] <= MOST_PROOFS:
                found = (
                    event_rules.lost(log, job, witness) if witness else event_rules.still_open(log, job, _ASK)
                )
                shown.setdefault(kind, []).append(found)
        for kind, findings in shown.items():
            yield from findings
            if counts[kind] > MOST_PROOFS:
                yield replace(findings[0], count=counts[kind] - MOST_PROOFS)

    def _gone(self, log: Log, job: Job) -> Witness | None:
        seen = stamp_of(job.last)
        witness = self._witnesses.of(job.id, seen) or self._dagman_exit(log, job, seen)
        if log in self._rotation.unfinished:
            # Its end may be in the file that is missing.
            return witness if witness and _outlasts(log, witness) else None
        if witness is None and (other := self._logged_end(job.key, seen)):
            # Otherwise this file may just be an earlier copy of the other.
            filtered = _dag_of(log.file, r"nodes\.log") and not _dag_of(other.file, r"nodes\.log")
            witness = other if filtered or _outlasts(self._rotation.newest[log], other) else None
        return witness or (Witness(job.id, _USER) if self._finished else None)

    def _dagman_exit(self, log: Log, job: Job, seen: Stamp | None) -> Witness | None:
        for dagman in self._dagmans:
            said = dagman.clusters.get(job.ids[0])
            if said and follows(said.stamp, seen):
                return Witness(job.id, "DAGMan's exit", said.stamp, dagman.file, said.line, said.text)
        dag = _dag_of(log.file, r"nodes\.log")
        if dag and (own := self._dagman_logs.get(dag)):
            last = max(own.ledger.jobs.values(), key=lambda run: run.line, default=None)
            if last and last.end and follows(stamp := stamp_of(last.last), seen):
                return Witness(job.id, "DAGMan's exit", stamp, own.file, last.line, last.last)
        return None

    def _dag(self, dagman: DagmanLog) -> Iterator[Finding]:
        if dagman.ended:
            yield from dag_rules.ending(dagman)
            return
        for job, (_, _, seen) in dagman.waiting.items():
            logged = self._logged_end(key_of(job), seen)
            witness = self._witnesses.of(job, seen) or logged
            # An end that DAGMan's own log has, and that it had no time to read, is no sign of a hang.
            readable = any(_dag_of(log.file, r"nodes\.log") for log, _ in self._ends.get(key_of(job), ()))
            if witness and (dag_rules.overdue(dagman, witness) or not (readable or witness is logged)):
                yield dag_rules.waits_in_vain(dagman, job, witness)
        last = dagman.last.stamp if dagman.last else None
        own = dagman.job and (
            self._witnesses.of(dagman.job, last) or self._logged_end(key_of(dagman.job), last)
        )
        if own or self._finished:
            because = f"but {own.source if own else _USER} says that its job is gone"
            yield dag_rules.unended(dagman, because, certain=True)
        else:
            yield dag_rules.unended(dagman, "so it may still be running", certain=False)


def _outlasts(log: Log, witness: Witness) -> bool:
    """Whether the log was still being written well after the witness spoke."""
    last, said = stamp_of(log.ledger.last), witness.stamp
    return bool(last and said and last.utc == said.utc and last.since(said) > dag_rules.READING_TIME)


def _has_substance(log: Log) -> bool:
    return bool(log.ledger.jobs or log.ledger.sequence is not None or log.daemon.recognised)


def _failed(log: Log) -> Iterator[Finding]:
    failed = [job for job in log.ledger.jobs.values() if job.outcome not in (b"", SUCCESS)]
    if failed:
        first = failed[0]
        found = codes.JOB_FAILED(
            f"Job {first.id} ended with {first.outcome.decode().strip('()')}.",
            job=first.id,
            proofs=tuple(proof(log.file, job.line, job.last) for job in failed[:MOST_PROOFS]),
        )
        yield found
        if len(failed) > 1:
            yield replace(found, count=len(failed) - 1)
