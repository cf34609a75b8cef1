"""The schedd is killed under spooled jobs. They reconnect, and their output can be fetched from it."""

from chaos import Experiment, PoolChange, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Spooled(jobs=2)],
    steps=[faults.KillDaemon("schedd", when=when.jobs_settled(), until=when.victims_reconnected())],
    pool=PoolChange(lease=300),
    promises=[Promise.RECONNECT, Promise.NO_RERUN],
)
