"""A schedd that stops fast releases the claims of its parallel jobs, and the next one can't reconnect.

In the control it is killed instead, so that it can't release anything.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

job, pool, promises = [workloads.Parallel(ranks=1)], PoolChange(lease=120), [Promise.NO_RERUN]
timing = {"when": when.jobs_settled(), "until": when.after(20)}

experiment = Experiment(
    cases={
        "trigger": Case(job, [faults.RestartDaemon("schedd", fast=True, **timing)], pool, promises),
        "control": Case(job, [faults.KillDaemon("schedd", **timing)], pool, promises),
    }
)
