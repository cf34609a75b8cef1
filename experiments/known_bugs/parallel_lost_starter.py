"""A parallel job's connections are reset. Its shadow asserts instead of reconnecting, and all ranks restart.

In the control the outage is silent, so the connections outlast it.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

job, pool, promises = [workloads.Parallel(ranks=2)], PoolChange(lease=300), [Promise.NO_RERUN]

experiment = Experiment(
    cases={
        "trigger": Case(job, [faults.Partition(how="reject", until=when.after(25))], pool, promises),
        "control": Case(job, [faults.Partition(how="drop", until=when.after(10))], pool, promises),
    }
)
