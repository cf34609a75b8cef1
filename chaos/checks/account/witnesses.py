"""Puts each job together from its witnesses: event log, history, queue, its own records and its starters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from chaos.checks.account.job import STARTING, Job
from chaos.checks.rules.run_logs import RunLogs
from chaos.logs.job_life import JobLife, Run, Stay, lives
from chaos.model.case import Attempt, Submission
from chaos.model.job_id import JobId
from chaos.model.snapshot import PARALLEL_UNIVERSE, Ad

_SAME_START = 5
"""A witness may see a start so many seconds before the shadow logs it."""
_RANKS_APART = 30


class _Sighting(NamedTuple):
    """A witness other than the event log saw the job start."""

    time: float
    node: str
    record: Attempt | None = None


def job_logs(logs: RunLogs, submission: Submission) -> list[str]:
    """DAGMan's own log leaves out disconnections, so the log of its nodes' jobs is better."""
    if submission.dag and submission.dag.jobs_log:
        return [submission.event_log, submission.dag.jobs_log]
    return logs.event_logs(submission)


def gather_jobs(logs: RunLogs) -> list[Job]:
    records, spawns = defaultdict(list), _spawns(logs)
    for record in logs.evidence.case.attempts:
        if record.alive:
            records[record.job].append(_Sighting(record.alive[0][0], record.node, record))
    jobs = [job for submission in logs.evidence.case.submissions for job in _jobs(logs, submission)]
    ranks: dict[int, list[str]] = defaultdict(list)
    for name in {*records, *spawns}:
        ranks[JobId.parse(name).cluster].append(name)
    for job in jobs:
        for seen in (records, spawns):
            names = ranks[job.id.cluster] if job.life.parallel else [job.name]
            _match(
                job, sorted((one for name in names for one in seen.get(name, ())), key=lambda one: one.time)
            )
        _drop_echoes(job)
    _add_activations(logs, {job.name: job for job in jobs if job.life.parallel})
    return jobs


def _add_activations(logs: RunLogs, jobs: Mapping[str, Job]) -> None:
    machines = {node.machine.lower(): node.name for node in logs.evidence.case.nodes}
    for node in logs.evidence.case.nodes if jobs else ():
        for log in logs.daemon_logs(node):
            for name, machine, message in log.activity.activations if log.activity else ():
                job, time = jobs.get(name), logs.time(message.stamp, node)
                if job and job.runs and time is not None and machine in machines:
                    run = min(job.runs, key=lambda one: abs(one.start - time))
                    if abs(run.start - time) <= STARTING:
                        job.asked.setdefault(run, set()).add(machines[machine])


def _spawns(logs: RunLogs) -> dict[str, list[_Sighting]]:
    found = defaultdict(list)
    for node in logs.evidence.case.nodes:
        for log in logs.daemon_logs(node):
            for spawn in log.activity.spawns if log.activity else ():
                if (time := logs.time(spawn.message.stamp, node)) is not None and logs.in_case(time):
                    found[spawn.job].append(_Sighting(time, node.name))
    return found


def _ads(logs: RunLogs, submission: Submission) -> dict[str, Ad]:
    """Those of its clusters, and of all that descends from its DAGMan."""
    ads = {**logs.history, **(logs.queue or {})}
    clusters = {submission.cluster, *(cluster for cluster, _ in submission.clusters)}
    for ad in sorted(ads.values(), key=JobId.of):
        if ad.get("DAGManJobId") in clusters:
            clusters.add(ad["ClusterId"])
    return {job: ad for job, ad in ads.items() if ad["ClusterId"] in clusters}


def _jobs(logs: RunLogs, submission: Submission) -> Iterator[Job]:
    machines = {node.machine.lower(): node.name for node in logs.evidence.case.nodes}
    schedd = submission.schedd or logs.access_point.name
    found: dict[str, JobLife] = {}

    def parallel(cluster: int) -> bool:
        first = logs.history.get(f"{cluster}.0") or (logs.queue or {}).get(f"{cluster}.0", {})
        own = submission.kind == "parallel" and cluster == submission.cluster
        return own or cluster in ranked or first.get("JobUniverse") == PARALLEL_UNIVERSE

    names = job_logs(logs, submission)
    ranked = {cluster for name in names for cluster in logs.read(name).ledger.parallel}
    for name in names:
        for life in lives(logs.events(name), name, parallel, lambda machine: machines.get(machine, machine)):
            found.setdefault(life.job, life)
    for name, ad in _ads(logs, submission).items():
        if not (ad["ProcId"] and parallel(ad["ClusterId"])):
            found.setdefault(name, JobLife(name, parallel=parallel(ad["ClusterId"])))
    for name in sorted(found, key=JobId.parse):
        ad = (logs.queue or {}).get(name) or logs.history.get(name, {})
        job = Job(JobId.parse(name, schedd), submission, found[name], ad, logs.queued(name))
        for stay in (stay for run in job.runs for stay in run.stays.values() if job.under_the_schedd):
            stay.node, stay.slot = schedd, "DAGMan" if job.is_dagman else "schedd"
        yield job


def _match(job: Job, sightings: list[_Sighting]) -> None:
    """Each sighting takes one stay on its node. One that finds none is a run that the event log lacks."""
    taken: set[tuple[Run, int]] = set()
    for time, node, record in sightings:
        free = [
            (run, rank)
            for run in job.runs
            for rank, stay in run.stays.items()
            if stay.node in (node, "") and (run, rank) not in taken
        ]
        begun = [(run, rank) for run, rank in free if run.stays[rank].start <= time + _SAME_START]
        # The latest run that had begun, unless another has taken over since: then its shadow was slow to log.
        latest = max((run.start for run in job.runs if run.start <= time - _SAME_START), default=0)
        begun = [(run, rank) for run, rank in begun if run.start >= latest]
        later = [(run, rank) for run, rank in free if run.stays[rank].start > time]
        coming = [one.time for one in sightings if one.node == node and one.time > time]
        # If not every sighting was logged, a start goes to the one that is nearest to it.
        if 0 < len(free) <= len(coming):
            begun = [(run, rank) for run, rank in begun if run.stays[rank].start <= (time + coming[0]) / 2]
        if begun:
            run, rank = min(begun, key=lambda one: abs(one[0].stays[one[1]].start - time))
        elif len(later) > len(coming):
            run, rank = later[0]
        elif earlier := [one for one in free if one not in later]:
            run, rank = earlier[-1]
        else:
            run, rank = _unlogged(job, time, node, record)
        taken.add((run, rank))
        if record:
            job.records.setdefault(run, []).append(record)
        else:
            job.spawned.add(run)


def _unlogged(job: Job, time: float, node: str, record: Attempt | None) -> tuple[Run, int]:
    def has_room(run: Run) -> bool:
        repeated = record and any(other.task == record.task for other in job.records.get(run, ()))
        full = 0 < len(job.submission.tasks) <= len(run.stays)
        return job.life.parallel and abs(run.start - time) < _RANKS_APART and not (repeated or full)

    run = next(filter(has_room, job.runs), None)
    if run is None:
        run = Run(time, end=record.alive[-1][1] if record else None)
        run.outcome = "completed" if record and record.completed else "lost"
        job.runs.append(run)
        job.runs.sort(key=lambda one: one.start)
    rank = max(run.stays, default=-1) + 1
    said = "Its event log doesn't show this run."
    run.stays[rank] = Stay(job.name, job.dag_node or "", node, "", time, run.end, run.outcome, said)
    return run, rank


def _drop_echoes(job: Job) -> None:
    """DAGMan's log has no reconnect events, so there a repeated execute event looks like a new run."""
    for before, run in list(zip(job.runs, job.runs[1:], strict=False)):
        places = [[(stay.node, stay.slot) for stay in one.stays.values()] for one in (before, run)]
        unseen = before in job.spawned and run not in job.spawned and run not in job.records
        counted = job.ad.get("NumJobStarts", 0) >= len(job.runs)
        silent = before.closing is None and before.events and job.life.file.endswith(".nodes.log")
        if silent and places[0] == places[1] and unseen and not counted:
            run.start, run.events = before.start, before.events + run.events
            job.spawned.add(run)
            job.runs.remove(before)
