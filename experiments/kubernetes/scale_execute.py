"""Three execute nodes are scaled down to one under running jobs, and up again."""

from chaos import Experiment, PoolChange, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(jobs=6)],
    steps=[faults.ScaleExecute(by=2, until=when.victims_requeued())],
    pool=PoolChange(cpus=2),
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
