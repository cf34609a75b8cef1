"""A DAG is put on hold, and released once its running nodes have finished.

HTCondor promises that their jobs go on undisturbed, and that DAGMan then recovers from its log.
"""

from chaos import Experiment, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Dag.diamond()],
    steps=[faults.HoldDag(until=when.victims_gone())],
    promises=[Promise.NO_RERUN],
)
