"""A busy execute node is cut off from the pool for longer than the lease.

HTCondor promises that both sides give the jobs up, that they run again elsewhere, and that the node
cleans up.
"""

from chaos import Experiment, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond()],
    steps=[
        faults.Partition(
            nodes.execute(busy=True), how="reject", until=when.lease_expired() & when.victims_rerun()
        )
    ],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
