"""No fault. Every job runs once and the pool ends clean; if this fails, mend the pool first."""

from chaos import Experiment, Promise, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(jobs=4), workloads.Parallel(ranks=2), workloads.Dag.diamond()],
    promises=[Promise.NO_RERUN],
)
