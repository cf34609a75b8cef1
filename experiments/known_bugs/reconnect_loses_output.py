"""A job's connection is reset. Its shadow reconnects, but refuses the output, and the job starts again.

The shadow forgets the job's file transfer key when it loses the starter. In the control the outage is
silent, so the connection outlasts it.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

job, pool, promises = [workloads.Vanilla(jobs=1)], PoolChange(lease=300), [Promise.NO_RERUN]
reset = faults.Partition(how="reject", until=when.victims_disconnected())

experiment = Experiment(
    cases={
        "trigger": Case(job, [reset], pool, promises),
        "control": Case(job, [faults.Partition(how="drop", until=when.after(10))], pool, promises),
    }
)
