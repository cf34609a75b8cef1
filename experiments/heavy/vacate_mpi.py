"""An Open MPI job is evicted. No rank or launcher is left behind, and the next ranks find each other."""

from chaos import Experiment, PoolChange, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Mpi(ranks=2)],
    steps=[faults.Vacate(nodes.of_rank(1), until=when.victims_rerun())],
    # With one core a node, the messages are sure to cross the network.
    pool=PoolChange(cpus=1, execute_nodes=2),
)
