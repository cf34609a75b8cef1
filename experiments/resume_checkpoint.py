"""An execute node dies under jobs that have saved checkpoints. They go on from there on another node."""

from chaos import Experiment, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Checkpointing(jobs=2)],
    steps=[faults.KillNode(nodes.execute(busy=True), until=when.victims_rerun())],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
