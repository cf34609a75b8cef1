"""A schedd rewrites its queue as it starts, and the last flush finds SPOOL full. It keeps the short copy.

The schedd after it lacks what was cut off. In the control it is the copy's renaming that fails, and the
whole file stays.
"""

from chaos import Case, Experiment, faults, when, workloads

jobs = [workloads.Vanilla(jobs=12)]  # the last of them are idle, and have the shortest records
restarts = [
    faults.KillDaemon("schedd", when=when.jobs_settled()),
    faults.KillDaemon("schedd", when=when.step_undone(1).then(when.jobs_settled())),
]


def full_at(call: str) -> Case:
    full = faults.CrashAt("schedd", f"{call} of job_queue.log.tmp under main_init", action="ENOSPC")
    return Case(jobs, [full, *restarts])


experiment = Experiment(cases={"trigger": full_at("flush"), "control": full_at("rename")})
