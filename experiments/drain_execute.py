"""A busy execute node is drained, and then put back in service.

HTCondor promises that its jobs run again elsewhere, and that all of its slots come back.
"""

from chaos import Experiment, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond()],
    steps=[faults.Drain(nodes.execute(busy=True), until=when.victims_rerun())],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
