"""A parallel job's connections are reset for a moment. Its shadow asserts instead of reconnecting, and all ranks restart.

In the control a vanilla job meets the same outage, and reconnects.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

outage = [faults.Partition(how="reject", until=when.victims_disconnected())]
pool, promises = PoolChange(lease=300), [Promise.NO_RERUN]

experiment = Experiment(
    cases={
        "trigger": Case([workloads.Parallel(ranks=2)], outage, pool, promises),
        "control": Case([workloads.Vanilla(jobs=1)], outage, pool, promises),
    }
)
