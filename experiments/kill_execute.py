"""An execute node dies under running jobs. They run again elsewhere and complete once."""

from chaos import Experiment, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(jobs=4), workloads.Parallel(ranks=2), workloads.Dag.diamond()],
    steps=[
        faults.KillNode(nodes.execute(busy=True), when=when.jobs_running(), until=when.victims_rerun()),
    ],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
