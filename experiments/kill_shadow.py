"""The shadows of running jobs are killed.

HTCondor promises that the orphaned starters stop their jobs, and that the jobs run again and complete once.
"""

from chaos import Experiment, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond()],
    steps=[faults.KillDaemon("shadow", until=when.victims_rerun())],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
