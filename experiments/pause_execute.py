"""A busy execute node freezes for a minute, as a suspended VM does, and wakes.

HTCondor promises that each job completes once, on the old node or another, and that no copy is left running.
"""

from chaos import Experiment, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond()],
    steps=[faults.PauseNode(nodes.execute(busy=True), until=when.after(60))],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
