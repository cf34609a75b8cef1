"""A startd is killed under running jobs.

HTCondor promises that the master clears away its jobs and restarts it, and that the jobs run again.
"""

from chaos import Experiment, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond()],
    steps=[faults.KillDaemon("startd", until=when.victims_rerun())],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
