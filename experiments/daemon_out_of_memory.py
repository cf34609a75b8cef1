"""The kernel kills the schedd for lack of memory.

HTCondor promises that the master starts another, which reconnects to the running jobs.
"""

from chaos import Experiment, PoolChange, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla()],
    steps=[faults.DaemonOutOfMemory("schedd", when=when.jobs_settled(), until=when.after(20))],
    pool=PoolChange(lease=90),
    promises=[Promise.NO_RERUN],
)
