"""A busy execute node is drained, and then put back in service.

HTCondor promises that its jobs run again elsewhere, and that all of its slots come back.
"""

from chaos import Experiment, Promise, faults, nodes, when, workloads

experiment = Experiment(
    # One rank, since a job that loses only some goes on without them: see known_bugs/parallel_evicted_rank.
    workloads=[workloads.Vanilla(), workloads.Parallel(ranks=1), workloads.Dag.diamond()],
    steps=[faults.Drain(nodes.execute(busy=True), until=when.victims_rerun())],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
