"""A restarted schedd fails to look up a parallel job's node. The job is removed, and the next try crashes.

In the control the job stays, and that try reconnects it.
"""

from chaos import Case, Experiment, PoolChange, faults, when, workloads

job = [workloads.Parallel(ranks=1)]
pool = PoolChange(lease=200)  # the next try comes after a minute
query = "send from CondorQuery::processAds under DedicatedScheduler::checkReconnectQueue"
steps = [faults.CrashAt("schedd", query, action="EIO"), faults.KillDaemon("schedd", when=when.jobs_settled())]
remove = faults.Remove(when=when.step_undone(1))

experiment = Experiment(
    cases={"trigger": Case(job, [*steps, remove], pool), "control": Case(job, steps, pool)}
)
