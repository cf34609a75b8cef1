"""The starters on one node are killed.

HTCondor promises that the startd ends their jobs' processes and removes their scratch, and that
the jobs run again.
"""

from chaos import Experiment, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond()],
    steps=[faults.KillDaemon("starter", until=when.victims_rerun())],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
